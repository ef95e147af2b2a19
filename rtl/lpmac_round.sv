// Normalises a term and rounds it once into a floating format.
module lpmac_round #(
    parameter int FORMAT = lpmac_pkg::FP32,
    parameter int ROUNDING = lpmac_pkg::RNE,
    parameter int OVERFLOW = lpmac_pkg::SPECIAL,
    parameter int FLUSH_SUBNORMALS = 0,
    parameter int EXP_BITS = 10,  // hold the format's exponents, and the term's once normalised
    parameter int SIG_BITS = 28,
    parameter int POINT = 26
) (
    input  logic [     3+EXP_BITS+SIG_BITS-1:0] term_i,
    output logic [lpmac_pkg::width(FORMAT)-1:0] code_o
);
  localparam int ENCODING = lpmac_pkg::encoding(FORMAT);
  localparam int FRACTION_BITS = lpmac_pkg::fraction_bits(FORMAT);
  localparam int MAGNITUDE_BITS = lpmac_pkg::width(FORMAT) - 1;
  localparam int UNBOUNDED_BITS = EXP_BITS + 1 + FRACTION_BITS;
  localparam int LOWEST = lpmac_pkg::min_exponent(FORMAT);
  localparam logic signed [EXP_BITS-1:0] MIN_EXPONENT = EXP_BITS'(LOWEST);

  localparam logic [MAGNITUDE_BITS-1:0] ONES = {MAGNITUDE_BITS{1'b1}};
  localparam logic [MAGNITUDE_BITS-1:0] INFINITE = ONES << FRACTION_BITS;
  localparam logic [MAGNITUDE_BITS-1:0] LARGEST =
      ENCODING == lpmac_pkg::IEEE ? INFINITE - 1'b1 : ENCODING == lpmac_pkg::FN ? ONES - 1'b1 : ONES;
  // A format without NaN takes one as zero.
  localparam logic [MAGNITUDE_BITS:0] NAN =
      {ENCODING == lpmac_pkg::FNUZ, ENCODING < lpmac_pkg::FNUZ ? ONES : ~ONES};
  localparam logic SATURATES = OVERFLOW == lpmac_pkg::SATURATE || ENCODING == lpmac_pkg::FINITE;

  logic [3+EXP_BITS+SIG_BITS-1:0] normal;
  lpmac_normalize #(
      .EXP_BITS(EXP_BITS), .SIG_BITS(SIG_BITS), .POINT(POINT)
  ) u_normalize (.terms_i(term_i), .terms_o(normal));

  logic nan, infinite, nonzero;
  logic signed [EXP_BITS-1:0] log2, exponent;
  assign {nan, infinite} = normal[3+EXP_BITS+SIG_BITS-1-:2];
  assign {log2, nonzero} = normal[SIG_BITS-1+:EXP_BITS+1];
  assign exponent = nonzero && log2 > MIN_EXPONENT ? log2 : MIN_EXPONENT;

  logic sign;
  logic [FRACTION_BITS+1:0] significand;  // rounding may carry it to 2
  lpmac_align #(
      .EXP_BITS(EXP_BITS), .SIG_BITS(SIG_BITS), .POINT(SIG_BITS - 1), .KEEP(FRACTION_BITS),
      .MODE(ROUNDING), .MAGNITUDE_BITS(FRACTION_BITS + 2)
  ) u_cut (.terms_i(normal), .exponent_i(exponent), .aligned_o({sign, significand}));

  // The hidden bit, and any carry, add to the exponent field.
  logic [EXP_BITS-1:0] field;
  logic [UNBOUNDED_BITS-1:0] magnitude;
  assign field = exponent - MIN_EXPONENT;
  assign magnitude = (UNBOUNDED_BITS'(field) << FRACTION_BITS) + UNBOUNDED_BITS'(significand);

  logic overflows, toward_zero, clamps, vanishes;
  logic [MAGNITUDE_BITS-1:0] finite;
  assign overflows = magnitude > UNBOUNDED_BITS'(LARGEST);
  assign toward_zero = ROUNDING == lpmac_pkg::RZ || ROUNDING == (sign ? lpmac_pkg::RU : lpmac_pkg::RD);
  assign clamps = SATURATES || (OVERFLOW == lpmac_pkg::SPECIAL && toward_zero && !infinite);
  assign vanishes = magnitude >> (FLUSH_SUBNORMALS != 0 ? FRACTION_BITS : 0) == 0;
  assign finite = MAGNITUDE_BITS'(magnitude);

  always_comb begin
    if (nan) code_o = NAN;
    else if ((infinite || overflows) && clamps) code_o = {sign, LARGEST};
    else if (infinite || overflows) code_o = ENCODING == lpmac_pkg::IEEE ? {sign, INFINITE} : NAN;
    else if (vanishes) code_o = {sign && ENCODING != lpmac_pkg::FNUZ, ~ONES};
    else code_o = {sign, finite};
  end
endmodule
