// The array core: controller, ROWS x COLS cells and accumulators. docs/cosim.md has the contract
// of the ports, and docs/timing.md the cycles of a job.
`include "lpmac_parameters.svh"
module lpmac_core #(
    `LPMAC_STEP_PARAMETERS,
    `LPMAC_PROMOTION_PARAMETERS,
    `LPMAC_INTERVAL_PARAMETERS,
    `LPMAC_ARRAY_PARAMETERS,
    parameter int BANKS = DATAFLOW == lpmac_pkg::WS ? COLS : ROWS * COLS  // follows from the above
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    // A job: a block of outputs, over some steps of K. The core is ready when it is idle.
    input  logic                               job_valid_i,
    output logic                               job_ready_o,
    input  logic [                       31:0] job_rows_i,
    input  logic [                       31:0] job_cols_i,
    input  logic [                       31:0] job_steps_i,
    input  logic [                       31:0] job_phase_i,   // steps of an open promotion interval
    input  logic                               job_closes_i,  // the job ends K
    // Operands. The core says which it wants, counted from the job's first.
    input  logic                               operands_valid_i,
    output logic                               operands_ready_o,
    output logic                               a_wanted_o,
    output logic [                       31:0] a_row_o,
    output logic [                       31:0] a_step_o,
    input  logic [ROWS*`LPMAC_A_LINE_BITS-1:0] a_i,
    output logic                               b_wanted_o,
    output logic [                       31:0] b_col_o,
    output logic [                       31:0] b_step_o,
    input  logic [COLS*`LPMAC_B_LINE_BITS-1:0] b_i,
    // One entry of every bank of accumulators, while job_ready_o is set.
    input  logic                               sums_valid_i,  // write sums_i
    input  logic [           ADDRESS_BITS-1:0] sums_address_i,
    input  logic [ BANKS*`LPMAC_SUMS_BITS-1:0] sums_i,
    output logic [ BANKS*`LPMAC_SUMS_BITS-1:0] sums_o,
    output logic [                        2:0] state_o        // for performance counters
);
  localparam logic PROMOTES = PROMOTION_FORMAT != lpmac_pkg::NONE;
  localparam int SPAN = DATAFLOW == lpmac_pkg::WS ? ROWS : 1;

  logic advance, fold_starts, first_back, last_back;
  logic [ADDRESS_BITS-1:0] address;
  logic [SPAN-1:0] active, promote;
  logic [31:0] load_row;

  lpmac_controller #(
      .DATAFLOW(DATAFLOW), .ROWS(ROWS), .COLS(COLS), .OVERLAP_FOLDS(OVERLAP_FOLDS),
      .INTERVAL(PROMOTE_EVERY / LANES), .PROMOTION_CYCLES(PROMOTES ? PROMOTION_CYCLES : 1),
      .PROMOTION_SCALE_CYCLES(SCALES_AT_PROMOTION != 0 ? SCALE_CYCLES : 1),
      .STEP_SCALE_CYCLES(SCALING != lpmac_pkg::AT_PROMOTION ? SCALE_CYCLES : 1),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) u_controller (
      .clk_i, .rst_ni, .job_valid_i, .job_ready_o, .job_rows_i, .job_cols_i, .job_steps_i,
      .job_phase_i, .job_closes_i, .operands_valid_i, .operands_ready_o, .a_wanted_o, .a_row_o,
      .a_step_o, .b_wanted_o, .b_col_o, .b_step_o, .state_o, .advance_o(advance),
      .address_o(address), .fold_starts_o(fold_starts), .active_o(active), .promote_o(promote),
      .load_row_o(load_row), .first_back_i(first_back), .last_back_i(last_back)
  );

  if (DATAFLOW == lpmac_pkg::WS) begin : g_ws
    logic unused_high_rows;
    assign unused_high_rows = ^load_row;
    lpmac_array_ws #(
        `LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH), `LPMAC_PASS_PROMOTION_PARAMETERS, .ROWS(ROWS),
        .COLS(COLS), .ADDRESS_BITS(ADDRESS_BITS)
    ) u_array (
        .clk_i, .rst_ni, .advance_i(advance), .issue_i(a_wanted_o), .address_i(address),
        .fold_starts_i(fold_starts), .active_i(active), .promote_i(promote), .a_i,
        .load_i(b_wanted_o), .load_row_i(load_row[$clog2(ROWS+1)-1:0]), .b_i,
        .first_back_o(first_back), .last_back_o(last_back), .host_i(job_ready_o),
        .host_address_i(sums_address_i), .host_write_i(sums_valid_i), .host_sums_i(sums_i),
        .host_sums_o(sums_o)
    );
  end else begin : g_broadcast
    logic unused_weights;
    assign unused_weights = ^{fold_starts, active, load_row};
    assign last_back = first_back;
    lpmac_array_broadcast #(
        `LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH), `LPMAC_PASS_PROMOTION_PARAMETERS, .ROWS(ROWS),
        .COLS(COLS), .ADDRESS_BITS(ADDRESS_BITS)
    ) u_array (
        .clk_i, .rst_ni, .advance_i(advance), .issue_i(a_wanted_o), .address_i(address),
        .promote_i(promote), .a_i, .b_i, .back_o(first_back), .host_i(job_ready_o),
        .host_address_i(sums_address_i), .host_write_i(sums_valid_i), .host_sums_i(sums_i),
        .host_sums_o(sums_o)
    );
  end
endmodule
