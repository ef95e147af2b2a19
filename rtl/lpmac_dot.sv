// The pipelined dot-product unit: one step a cycle, with valid/ready on both sides. A result and
// its tag leave PIPELINE_DEPTH cycles after their operands, and hold until they are taken.
`include "lpmac_parameters.svh"
module lpmac_dot #(
    `LPMAC_STEP_PARAMETERS,
    parameter int TAG_BITS = 1
) (
    input  logic                           clk_i,
    input  logic                           rst_ni,
    input  logic                           in_valid_i,
    output logic                           in_ready_o,
    input  logic [      `LPMAC_A_BITS-1:0] a_i,
    input  logic [      `LPMAC_B_BITS-1:0] b_i,
    input  logic [`LPMAC_A_SCALE_BITS-1:0] a_scale_i,
    input  logic [`LPMAC_B_SCALE_BITS-1:0] b_scale_i,
    input  logic [ `LPMAC_NARROW_BITS-1:0] c_i,
    input  logic [           TAG_BITS-1:0] tag_i,
    output logic                           out_valid_o,
    input  logic                           out_ready_i,
    output logic [ `LPMAC_NARROW_BITS-1:0] d_o,
    output logic [           TAG_BITS-1:0] tag_o
);
  logic advance;
  logic [`LPMAC_NARROW_BITS-1:0] sum;
  assign advance = !out_valid_o || out_ready_i;
  assign in_ready_o = advance;

  lpmac_step #(`LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH)) u_step (
      .clk_i, .advance_i(advance), .a_i, .b_i, .a_scale_i, .b_scale_i, .c_i, .d_o(sum)
  );

  always_ff @(posedge clk_i) if (advance) d_o <= sum;

  lpmac_valid_delay #(
      .CYCLES(PIPELINE_DEPTH)
  ) u_valid (.clk_i, .rst_ni, .advance_i(advance), .valid_i(in_valid_i), .valid_o(out_valid_o));

  lpmac_delay #(
      .WIDTH(TAG_BITS), .CYCLES(PIPELINE_DEPTH)
  ) u_tag (.clk_i, .advance_i(advance), .data_i(tag_i), .data_o(tag_o));
endmodule
