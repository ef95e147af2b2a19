// One unit of the array: a step on an output's sums, then a promotion where an interval ends. As in
// lpmac_step, the register after the last of the PIPELINE_DEPTH stages is the caller's.
`include "lpmac_parameters.svh"
module lpmac_cell #(
    `LPMAC_STEP_PARAMETERS,
    `LPMAC_PROMOTION_PARAMETERS
) (
    input  logic                          clk_i,
    input  logic                          advance_i,
    input  logic [`LPMAC_A_LINE_BITS-1:0] a_i,
    input  logic [`LPMAC_B_LINE_BITS-1:0] b_i,
    input  logic                          promote_i,
    input  logic [  `LPMAC_SUMS_BITS-1:0] sums_i,
    output logic [  `LPMAC_SUMS_BITS-1:0] sums_o
);
  localparam logic PROMOTES = PROMOTION_FORMAT != lpmac_pkg::NONE;
  localparam int NARROW_BITS = `LPMAC_NARROW_BITS;
  // The promotion adder takes the last stage, unless there is only one.
  localparam int SUM_CYCLES = PROMOTES && PIPELINE_DEPTH > 1 ? 1 : 0;

  logic [`LPMAC_A_BITS-1:0] a;
  logic [`LPMAC_B_BITS-1:0] b;
  logic [`LPMAC_A_SCALE_BITS-1:0] a_scale;
  logic [`LPMAC_B_SCALE_BITS-1:0] b_scale;
  logic [31:0] a_factor, b_factor;
  logic [NARROW_BITS-1:0] sum;
  assign {a_factor, a_scale, a} = a_i;
  assign {b_factor, b_scale, b} = b_i;

  lpmac_step #(`LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH - SUM_CYCLES)) u_step (
      .clk_i, .advance_i, .a_i(a), .b_i(b), .a_scale_i(a_scale), .b_scale_i(b_scale),
      .c_i(sums_i[NARROW_BITS-1:0]), .d_o(sum)
  );

  if (PROMOTES) begin : g_wide
    localparam int WIDE_BITS = lpmac_pkg::width(PROMOTION_FORMAT);
    logic promote_q;
    logic [31:0] scale_d, scale_q;
    logic [NARROW_BITS-1:0] sum_q;
    logic [WIDE_BITS-1:0] wide_q, promoted;

    lpmac_scale_product #(
        .SCALED(SCALES_AT_PROMOTION)
    ) u_scale_product (.a_factor_i(a_factor), .b_factor_i(b_factor), .scale_o(scale_d));

    lpmac_delay #(
        .WIDTH(NARROW_BITS), .CYCLES(SUM_CYCLES)
    ) u_sum (.clk_i, .advance_i, .data_i(sum), .data_o(sum_q));

    lpmac_delay #(
        .WIDTH(1 + 32 + WIDE_BITS), .CYCLES(PIPELINE_DEPTH - 1)
    ) u_wide (
        .clk_i, .advance_i, .data_i({promote_i, scale_d, sums_i[NARROW_BITS+:WIDE_BITS]}),
        .data_o({promote_q, scale_q, wide_q})
    );

    lpmac_promote #(
        .NARROW_FORMAT(`LPMAC_NARROW_FORMAT), .FORMAT(PROMOTION_FORMAT),
        .ROUNDING(PROMOTION_ROUNDING), .SCALED(SCALES_AT_PROMOTION)
    ) u_promote (.narrow_i(sum_q), .scale_i(scale_q), .wide_i(wide_q), .wide_o(promoted));

    assign sums_o = promote_q ? {promoted, NARROW_BITS'(0)} : {wide_q, sum_q};
  end else begin : g_narrow
    logic unused_promotion;
    assign unused_promotion = ^{promote_i, a_factor, b_factor};
    assign sums_o = sum;
  end
endmodule
