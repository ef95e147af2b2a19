// The IEEE 754 sum of a term x and a code y, rounded once into FORMAT.
module lpmac_add #(
    parameter int FORMAT = lpmac_pkg::FP32,
    parameter int ROUNDING = lpmac_pkg::RNE,
    parameter int OVERFLOW = lpmac_pkg::SPECIAL,
    parameter int FLUSH_SUBNORMALS = 0,
    parameter int EXP_BITS = 10,
    parameter int X_SIG_BITS = 24,
    parameter int X_POINT = 23,
    parameter int X_IN_FORMAT = 1,  // x is a decoded code of FORMAT
    parameter int Y_FORMAT = lpmac_pkg::FP32
) (
    input  logic [     3+EXP_BITS+X_SIG_BITS-1:0] x_i,
    input  logic [lpmac_pkg::width(Y_FORMAT)-1:0] y_i,
    output logic [  lpmac_pkg::width(FORMAT)-1:0] sum_o
);
  localparam int Y_SIG_BITS = lpmac_pkg::precision(Y_FORMAT);
  localparam int SIG_BITS =
      lpmac_pkg::larger(lpmac_pkg::larger(X_SIG_BITS, Y_SIG_BITS), lpmac_pkg::precision(FORMAT));
  localparam int HEAD_BITS = 3 + EXP_BITS;
  localparam int TERM_BITS = HEAD_BITS + SIG_BITS;
  // Guard, round and sticky bits suffice if the term with the larger exponent is normal, or the
  // result has no finer unit than it. Above the top bit is room for a carry.
  localparam int KEEP = SIG_BITS + 2;
  localparam int SUM_BITS = KEEP + 2;

  logic [HEAD_BITS+Y_SIG_BITS-1:0] y_term;
  lpmac_decode #(
      .FORMAT(Y_FORMAT), .EXP_BITS(EXP_BITS)
  ) u_decode (.codes_i(y_i), .terms_o(y_term));

  logic [TERM_BITS-1:0] x, y;
  if (X_IN_FORMAT != 0 && Y_FORMAT == FORMAT) begin : g_alike
    assign {x, y} = {x_i, y_term};
  end else begin : g_normalize
    lpmac_normalize #(
        .EXP_BITS(EXP_BITS), .SIG_BITS(SIG_BITS), .POINT(X_POINT + SIG_BITS - X_SIG_BITS)
    ) u_x (.terms_i(TERM_BITS'(x_i) << (SIG_BITS - X_SIG_BITS)), .terms_o(x));
    lpmac_normalize #(
        .EXP_BITS(EXP_BITS), .SIG_BITS(SIG_BITS), .POINT(SIG_BITS - 1)
    ) u_y (.terms_i(TERM_BITS'(y_term) << (SIG_BITS - Y_SIG_BITS)), .terms_o(y));
  end

  logic x_nan, x_infinite, x_sign, y_nan, y_infinite, y_sign;
  logic signed [EXP_BITS-1:0] x_exponent, y_exponent;
  logic [SIG_BITS-1:0] x_significand, y_significand;
  assign {x_nan, x_infinite, x_sign, x_exponent, x_significand} = x;
  assign {y_nan, y_infinite, y_sign, y_exponent, y_significand} = y;

  logic x_leads, lead_sign;
  logic [EXP_BITS-1:0] exponent;
  logic [SIG_BITS-1:0] lead;
  assign x_leads = y_significand == 0 || (x_significand != 0 && x_exponent > y_exponent);
  assign {lead_sign, exponent, lead} = x_leads ? x[TERM_BITS-3:0] : y[TERM_BITS-3:0];

  logic [KEEP+1:0] trail;
  lpmac_align #(
      .EXP_BITS(EXP_BITS), .SIG_BITS(SIG_BITS), .POINT(SIG_BITS - 1), .KEEP(KEEP),
      .MODE(lpmac_pkg::STICKY), .MAGNITUDE_BITS(KEEP + 1)
  ) u_align (.terms_i(x_leads ? y : x), .exponent_i(exponent), .aligned_o(trail));

  logic negative;
  logic [SUM_BITS-1:0] magnitude;
  lpmac_adder_tree #(
      .COUNT(2), .MAGNITUDE_BITS(KEEP + 1)
  ) u_adder (.values_i({lead_sign, lead, 3'b000, trail}), .sum_o({negative, magnitude}));

  logic nan, infinite, sign;
  assign nan = x_nan || y_nan || (x_infinite && y_infinite && x_sign != y_sign);
  assign infinite = x_infinite || y_infinite;
  always_comb begin
    if (infinite) sign = x_infinite ? x_sign : y_sign;
    else if (magnitude != 0) sign = negative;
    else sign = ROUNDING == lpmac_pkg::RD ? x_sign | y_sign : x_sign & y_sign;
  end

  lpmac_round #(
      .FORMAT(FORMAT), .ROUNDING(ROUNDING), .OVERFLOW(OVERFLOW), .FLUSH_SUBNORMALS(FLUSH_SUBNORMALS),
      .EXP_BITS(EXP_BITS), .SIG_BITS(SUM_BITS), .POINT(KEEP)
  ) u_round (.term_i({nan, infinite, sign, exponent, magnitude}), .code_o(sum_o));
endmodule
