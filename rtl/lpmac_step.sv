// One step of any kind, d_o = a_i . b_i + c_i, in PIPELINE_DEPTH stages that move when `advance_i`
// is set. The register that ends the last stage is the caller's: it may be an accumulator.
`include "lpmac_parameters.svh"
module lpmac_step #(
    `LPMAC_STEP_PARAMETERS
) (
    input  logic                           clk_i,
    input  logic                           advance_i,
    input  logic [      `LPMAC_A_BITS-1:0] a_i,
    input  logic [      `LPMAC_B_BITS-1:0] b_i,
    input  logic [`LPMAC_A_SCALE_BITS-1:0] a_scale_i,
    input  logic [`LPMAC_B_SCALE_BITS-1:0] b_scale_i,
    input  logic [ `LPMAC_NARROW_BITS-1:0] c_i,
    output logic [ `LPMAC_NARROW_BITS-1:0] d_o
);
  if (KIND == lpmac_pkg::FUSED) begin : g_fused
    lpmac_step_fused #(`LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH)) u_step (.*);
  end else begin : g_unscaled
    logic unused_scales;
    assign unused_scales = ^{a_scale_i, b_scale_i};
    if (KIND == lpmac_pkg::TREE) begin : g_tree
      lpmac_step_tree #(`LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH)) u_step (.*);
    end else begin : g_integer
      lpmac_step_integer #(`LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH)) u_step (.*);
    end
  end
endmodule
