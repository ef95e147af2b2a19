// Finds the largest exponent among the non-zero terms and c, at least FLOOR, and whether their sum
// is NaN or infinite.
module lpmac_max_exponent #(
    parameter int COUNT = 1,
    parameter int EXP_BITS = 8,
    parameter int SIG_BITS = 8,
    parameter int C_SIG_BITS = 14,
    parameter int FLOOR = lpmac_pkg::NONE
) (
    input  logic [COUNT*(3+EXP_BITS+SIG_BITS)-1:0] terms_i,
    input  logic [      3+EXP_BITS+C_SIG_BITS-1:0] c_i,
    output logic [                   EXP_BITS-1:0] exponent_o,
    output logic [                            2:0] special_o    // {NaN, +infinity, -infinity}
);
  localparam int TERM_BITS = 3 + EXP_BITS + SIG_BITS;
  localparam int LOWEST = -(1 << (EXP_BITS - 1));
  localparam int LEAST = FLOOR == lpmac_pkg::NONE ? LOWEST : FLOOR;

  logic c_nan, c_infinite, c_sign;
  logic signed [EXP_BITS-1:0] c_exponent, c_or_floor;
  logic [C_SIG_BITS-1:0] c_significand;
  assign {c_nan, c_infinite, c_sign, c_exponent, c_significand} = c_i;
  assign c_or_floor =
      c_significand != 0 && c_exponent > $signed(EXP_BITS'(LEAST)) ? c_exponent : EXP_BITS'(LEAST);

  // A balanced tree, stored as a heap: node n has the children 2n + 1 and 2n + 2. Its leaves are
  // the terms and then c.
  logic [(2*COUNT+1)*EXP_BITS-1:0] nodes;
  logic nan, infinite, sign;
  logic signed [EXP_BITS-1:0] exponent, left, right;
  logic [SIG_BITS-1:0] significand;

  always_comb begin
    special_o = {c_nan, c_infinite & ~c_sign, c_infinite & c_sign};
    nodes = {c_or_floor, (2 * COUNT * EXP_BITS)'(0)};
    for (int i = 0; i < COUNT; i++) begin
      {nan, infinite, sign, exponent, significand} = terms_i[i*TERM_BITS+:TERM_BITS];
      special_o = special_o | {nan, infinite & ~sign, infinite & sign};
      nodes[(COUNT+i)*EXP_BITS+:EXP_BITS] = significand == 0 ? EXP_BITS'(LOWEST) : exponent;
    end
    for (int n = COUNT - 1; n >= 0; n--) begin
      {right, left} = nodes[(2*n+1)*EXP_BITS+:2*EXP_BITS];
      exponent = left > right ? left : right;
      nodes[n*EXP_BITS+:EXP_BITS] = exponent;
    end
    exponent_o = exponent;
  end
endmodule
