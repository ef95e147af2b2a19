// The `broadcast` array: a line of A reaches a whole row and a line of B a whole column at once.
// Each cell has its own accumulators, one entry for each fold.
`include "lpmac_parameters.svh"
module lpmac_array_broadcast #(
    `LPMAC_STEP_PARAMETERS,
    `LPMAC_PROMOTION_PARAMETERS,
    parameter int ROWS = 2,
    parameter int COLS = 2,
    parameter int ADDRESS_BITS = 4
) (
    input  logic                                  clk_i,
    input  logic                                  rst_ni,
    input  logic                                  advance_i,
    input  logic                                  issue_i,
    input  logic [              ADDRESS_BITS-1:0] address_i,
    input  logic                                  promote_i,
    input  logic [   ROWS*`LPMAC_A_LINE_BITS-1:0] a_i,
    input  logic [   COLS*`LPMAC_B_LINE_BITS-1:0] b_i,
    output logic                                  back_o,
    input  logic                                  host_i,
    input  logic [              ADDRESS_BITS-1:0] host_address_i,
    input  logic                                  host_write_i,
    input  logic [ROWS*COLS*`LPMAC_SUMS_BITS-1:0] host_sums_i,
    output logic [ROWS*COLS*`LPMAC_SUMS_BITS-1:0] host_sums_o
);
  localparam int A_BITS = `LPMAC_A_LINE_BITS;
  localparam int B_BITS = `LPMAC_B_LINE_BITS;
  localparam int SUMS_BITS = `LPMAC_SUMS_BITS;

  logic [ADDRESS_BITS-1:0] write_address;

  lpmac_valid_delay #(
      .CYCLES(PIPELINE_DEPTH - 1)
  ) u_back (.clk_i, .rst_ni, .advance_i, .valid_i(issue_i), .valid_o(back_o));

  lpmac_delay #(
      .WIDTH(ADDRESS_BITS), .CYCLES(PIPELINE_DEPTH - 1)
  ) u_address (.clk_i, .advance_i, .data_i(address_i), .data_o(write_address));

  for (genvar r = 0; r < ROWS; r++) begin : g_row
    for (genvar c = 0; c < COLS; c++) begin : g_col
      localparam int AT = (r * COLS + c) * SUMS_BITS;
      logic [SUMS_BITS-1:0] stored, sums;
      assign host_sums_o[AT+:SUMS_BITS] = stored;

      lpmac_accumulators #(.WIDTH(SUMS_BITS), .ADDRESS_BITS(ADDRESS_BITS)) u_accumulators (
          .clk_i, .host_i, .host_address_i, .host_write_i, .host_sums_i(host_sums_i[AT+:SUMS_BITS]),
          .read_address_i(address_i), .sums_o(stored), .write_i(back_o && advance_i),
          .write_address_i(write_address), .sums_i(sums)
      );

      lpmac_cell #(
          `LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH), `LPMAC_PASS_PROMOTION_PARAMETERS
      ) u_cell (
          .clk_i, .advance_i, .a_i(a_i[r*A_BITS+:A_BITS]), .b_i(b_i[c*B_BITS+:B_BITS]), .promote_i,
          .sums_i(stored), .sums_o(sums)
      );
    end
  end
endmodule
