// Exact products of terms, not normalised: exponents add, and so do the buses' points.
module lpmac_multiply #(
    parameter int COUNT = 1,
    parameter int SHARE = 1,  // neighbouring x that meet the same y
    parameter int EXP_BITS = 8,
    parameter int X_SIG_BITS = 4,
    parameter int Y_SIG_BITS = 4
) (
    input  logic [           COUNT*(3+EXP_BITS+X_SIG_BITS)-1:0] x_i,
    input  logic [     COUNT/SHARE*(3+EXP_BITS+Y_SIG_BITS)-1:0] y_i,
    output logic [COUNT*(3+EXP_BITS+X_SIG_BITS+Y_SIG_BITS)-1:0] products_o
);
  localparam int X_BITS = 3 + EXP_BITS + X_SIG_BITS;
  localparam int Y_BITS = 3 + EXP_BITS + Y_SIG_BITS;
  localparam int SIG_BITS = X_SIG_BITS + Y_SIG_BITS;
  localparam int TERM_BITS = 3 + EXP_BITS + SIG_BITS;

  logic x_nan, x_infinite, x_sign, y_nan, y_infinite, y_sign, invalid;
  logic [EXP_BITS-1:0] x_exponent, y_exponent;
  logic [X_SIG_BITS-1:0] x_significand;
  logic [Y_SIG_BITS-1:0] y_significand;
  logic [SIG_BITS-1:0] significand;

  always_comb begin
    for (int i = 0; i < COUNT; i++) begin
      {x_nan, x_infinite, x_sign, x_exponent, x_significand} = x_i[i*X_BITS+:X_BITS];
      {y_nan, y_infinite, y_sign, y_exponent, y_significand} = y_i[i/SHARE*Y_BITS+:Y_BITS];
      invalid = x_infinite != y_infinite && (x_infinite ? y_significand == 0 : x_significand == 0);
      significand = x_significand * y_significand;
      products_o[i*TERM_BITS+:TERM_BITS] = {
        x_nan | y_nan | invalid,
        x_infinite | y_infinite,
        x_sign ^ y_sign,
        x_exponent + y_exponent,
        significand
      };
    end
  end
endmodule
