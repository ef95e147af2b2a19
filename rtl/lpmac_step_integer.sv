// One step of the `integer` kind: exact products into a wrapping or saturating accumulator.
`include "lpmac_parameters.svh"
module lpmac_step_integer #(
    // Each kind takes the whole list and reads its own part.
    // verilator lint_off UNUSEDPARAM
    `LPMAC_STEP_PARAMETERS
    // verilator lint_on UNUSEDPARAM
) (
    input  logic                     clk_i,
    input  logic                     advance_i,
    input  logic [`LPMAC_A_BITS-1:0] a_i,
    input  logic [`LPMAC_B_BITS-1:0] b_i,
    input  logic [ INTEGER_BITS-1:0] c_i,
    output logic [ INTEGER_BITS-1:0] d_o
);
  // The product of two unsigned operands needs a sign bit as well.
  localparam int PRODUCT_BITS = lpmac_pkg::width(A_FORMAT) + lpmac_pkg::width(B_FORMAT) + 1;
  localparam int PRODUCT_CYCLES = PIPELINE_DEPTH >= 2 ? 1 : 0;

  logic [LANES*PRODUCT_BITS-1:0] products_d, products_q;
  logic [INTEGER_BITS-1:0] c_q, sum;

  lpmac_integer_multiply #(
      .A_FORMAT(A_FORMAT), .B_FORMAT(B_FORMAT), .COUNT(LANES), .PRODUCT_BITS(PRODUCT_BITS)
  ) u_multiply (.a_i, .b_i, .products_o(products_d));

  lpmac_delay #(
      .WIDTH(LANES * PRODUCT_BITS + INTEGER_BITS), .CYCLES(PRODUCT_CYCLES)
  ) u_products (.clk_i, .advance_i, .data_i({c_i, products_d}), .data_o({c_q, products_q}));

  lpmac_integer_add #(
      .COUNT(LANES), .VALUE_BITS(PRODUCT_BITS), .SUM_BITS(INTEGER_BITS), .OVERFLOW(INTEGER_OVERFLOW)
  ) u_add (.values_i(products_q), .c_i(c_q), .sum_o(sum));

  lpmac_delay #(
      .WIDTH(INTEGER_BITS), .CYCLES(PIPELINE_DEPTH - 1 - PRODUCT_CYCLES)
  ) u_result (.clk_i, .advance_i, .data_i(sum), .data_o(d_o));
endmodule
