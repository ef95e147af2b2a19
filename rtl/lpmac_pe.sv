// A processing element: whole dot products, with lane order, both accumulators and promotion.
//
// A dot product arrives as windows of INTERLEAVE_STEPS * LANES products, in the order of K, with
// `last_i` on the final one. `c_i` counts in the first window, and the fp32 factors in a window
// that ends a promotion interval. Inputs must hold while `in_valid_i` waits for `in_ready_o`.
`include "lpmac_parameters.svh"
module lpmac_pe #(
    `LPMAC_STEP_PARAMETERS,
    `LPMAC_PROMOTION_PARAMETERS,
    `LPMAC_INTERVAL_PARAMETERS,
    `LPMAC_ORDER_PARAMETERS
) (
    input  logic                                            clk_i,
    input  logic                                            rst_ni,
    input  logic                                            in_valid_i,
    output logic                                            in_ready_o,
    input  logic [      INTERLEAVE_STEPS*`LPMAC_A_BITS-1:0] a_i,
    input  logic [      INTERLEAVE_STEPS*`LPMAC_B_BITS-1:0] b_i,
    input  logic [INTERLEAVE_STEPS*`LPMAC_A_SCALE_BITS-1:0] a_scale_i,
    input  logic [INTERLEAVE_STEPS*`LPMAC_B_SCALE_BITS-1:0] b_scale_i,
    input  logic [                                    31:0] a_factor_i,
    input  logic [                                    31:0] b_factor_i,
    input  logic [                     `LPMAC_SUM_BITS-1:0] c_i,
    input  logic                                            last_i,
    output logic                                            out_valid_o,
    input  logic                                            out_ready_i,
    output logic [                     `LPMAC_SUM_BITS-1:0] d_o
);
  localparam logic PROMOTES = PROMOTION_FORMAT != lpmac_pkg::NONE;
  // The promotion adder takes the last stage of the pipeline.
  localparam int STEP_DEPTH = PROMOTES && PIPELINE_DEPTH > 1 ? PIPELINE_DEPTH - 1 : PIPELINE_DEPTH;
  localparam int NARROW_BITS = `LPMAC_NARROW_BITS;
  localparam int SUM_BITS = `LPMAC_SUM_BITS;
  localparam int WINDOWS = PROMOTE_EVERY / (INTERLEAVE_STEPS * LANES);  // of an interval; 0: all
  localparam int STEP_BITS = $clog2(INTERLEAVE_STEPS + 1);
  localparam int WINDOW_BITS = $clog2(WINDOWS + 2);
  // What a promotion needs travels with the step: {opens the dot product, last, scale, c}.
  localparam int CARGO_BITS = PROMOTES ? 2 + 32 + SUM_BITS : 1;

  // Where the next step stands in its window, its interval and its dot product.
  logic [STEP_BITS-1:0] step_q;
  logic [WINDOW_BITS-1:0] window_q;
  logic opens_interval_q, opens_product_q;
  logic ends_window, ends_interval;
  assign ends_window = step_q == STEP_BITS'(INTERLEAVE_STEPS - 1);
  assign ends_interval =
      ends_window && (last_i || (WINDOWS != 0 && window_q == WINDOW_BITS'(WINDOWS - 1)));

  // A sum that does not end its interval waits at the unit's output for the step that needs it.
  logic sum_valid, sum_ends_interval, sum_leaves, has_c, dot_ready, issue;
  assign has_c = opens_interval_q || (sum_valid && !sum_ends_interval);
  assign issue = in_valid_i && has_c && dot_ready;
  assign in_ready_o = has_c && dot_ready && ends_window;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      step_q <= '0;
      window_q <= '0;
      opens_interval_q <= 1'b1;
      opens_product_q <= 1'b1;
    end else if (issue) begin
      step_q <= ends_window ? '0 : step_q + 1'b1;
      window_q <= ends_interval ? '0 : window_q + WINDOW_BITS'(ends_window);
      opens_interval_q <= ends_interval;
      opens_product_q <= ends_window && last_i;
    end
  end

  logic [`LPMAC_A_BITS-1:0] a;
  logic [`LPMAC_B_BITS-1:0] b;
  logic [`LPMAC_A_SCALE_BITS-1:0] a_scale;
  logic [`LPMAC_B_SCALE_BITS-1:0] b_scale;

  lpmac_lane_order #(
      .FORMAT(A_FORMAT), .SCALE_FORMAT(A_SCALE_FORMAT), .LANES(LANES), .SCALE_GROUP(SCALE_GROUP),
      .STEPS(INTERLEAVE_STEPS), .RUN(INTERLEAVE_RUN)
  ) u_order_a (.codes_i(a_i), .scales_i(a_scale_i), .step_i(step_q), .codes_o(a), .scales_o(a_scale));

  lpmac_lane_order #(
      .FORMAT(B_FORMAT), .SCALE_FORMAT(B_SCALE_FORMAT), .LANES(LANES), .SCALE_GROUP(SCALE_GROUP),
      .STEPS(INTERLEAVE_STEPS), .RUN(INTERLEAVE_RUN)
  ) u_order_b (.codes_i(b_i), .scales_i(b_scale_i), .step_i(step_q), .codes_o(b), .scales_o(b_scale));

  logic [NARROW_BITS-1:0] start, sum;
  logic [CARGO_BITS-1:0] cargo_in, cargo_out;

  lpmac_dot #(`LPMAC_PASS_STEP_PARAMETERS(STEP_DEPTH), .TAG_BITS(1 + CARGO_BITS)) u_dot (
      .clk_i,
      .rst_ni,
      .in_valid_i(in_valid_i && has_c),
      .in_ready_o(dot_ready),
      .a_i(a),
      .b_i(b),
      .a_scale_i(a_scale),
      .b_scale_i(b_scale),
      .c_i(opens_interval_q ? start : sum),
      .tag_i({ends_interval, cargo_in}),
      .out_valid_o(sum_valid),
      .out_ready_i(sum_leaves),
      .d_o(sum),
      .tag_o({sum_ends_interval, cargo_out})
  );

  if (PROMOTES) begin : g_wide
    logic opens_product, last, done_q, wide_free;
    logic [31:0] scale_in, scale;
    logic [SUM_BITS-1:0] c, wide, promoted, wide_q;

    lpmac_scale_product #(
        .SCALED(SCALES_AT_PROMOTION)
    ) u_scale_product (.a_factor_i, .b_factor_i, .scale_o(scale_in));

    assign start = '0;
    assign cargo_in = {opens_product_q, last_i, scale_in, c_i};
    assign {opens_product, last, scale, c} = cargo_out;
    assign wide = opens_product ? c : wide_q;

    lpmac_promote #(
        .NARROW_FORMAT(`LPMAC_NARROW_FORMAT), .FORMAT(PROMOTION_FORMAT),
        .ROUNDING(PROMOTION_ROUNDING), .SCALED(SCALES_AT_PROMOTION)
    ) u_promote (.narrow_i(sum), .scale_i(scale), .wide_i(wide), .wide_o(promoted));

    // A first step that does not end its interval leaves c in the wide accumulator.
    always_ff @(posedge clk_i)
      if (sum_valid && wide_free) wide_q <= sum_ends_interval ? promoted : wide;

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) done_q <= 1'b0;
      else if (wide_free) done_q <= sum_valid && sum_ends_interval && last;
    end

    assign wide_free = !done_q || out_ready_i;
    assign sum_leaves = wide_free && (sum_ends_interval || in_valid_i);
    assign out_valid_o = done_q;
    assign d_o = wide_q;
  end else begin : g_narrow
    logic unused_promotion;
    assign unused_promotion = ^{a_factor_i, b_factor_i, cargo_out, opens_product_q};
    assign start = c_i;
    assign cargo_in = '0;
    assign sum_leaves = sum_ends_interval ? out_ready_i : in_valid_i;
    assign out_valid_o = sum_valid && sum_ends_interval;
    assign d_o = sum;
  end
endmodule
