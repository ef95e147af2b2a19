// The weight-stationary array. Row r takes step r of a fold, r * PIPELINE_DEPTH cycles after the
// issue, and each column runs a cycle behind its left neighbour. A column has its own accumulators,
// one entry for each row of A and fold along N.
`include "lpmac_parameters.svh"
module lpmac_array_ws #(
    `LPMAC_STEP_PARAMETERS,
    `LPMAC_PROMOTION_PARAMETERS,
    parameter int ROWS = 2,
    parameter int COLS = 2,
    parameter int ADDRESS_BITS = 4
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    input  logic                               advance_i,
    input  logic                               issue_i,
    input  logic [           ADDRESS_BITS-1:0] address_i,
    input  logic                               fold_starts_i,
    input  logic [                   ROWS-1:0] active_i,
    input  logic [                   ROWS-1:0] promote_i,
    input  logic [ROWS*`LPMAC_A_LINE_BITS-1:0] a_i,
    input  logic                               load_i,
    input  logic [         $clog2(ROWS+1)-1:0] load_row_i,
    input  logic [COLS*`LPMAC_B_LINE_BITS-1:0] b_i,
    output logic                               first_back_o,
    output logic                               last_back_o,
    input  logic                               host_i,
    input  logic [           ADDRESS_BITS-1:0] host_address_i,
    input  logic                               host_write_i,
    input  logic [  COLS*`LPMAC_SUMS_BITS-1:0] host_sums_i,
    output logic [  COLS*`LPMAC_SUMS_BITS-1:0] host_sums_o
);
  localparam int A_BITS = `LPMAC_A_LINE_BITS;
  localparam int B_BITS = `LPMAC_B_LINE_BITS;
  localparam int SUMS_BITS = `LPMAC_SUMS_BITS;
  localparam int ROW_BITS = $clog2(ROWS + 1);
  localparam int COLUMN_CYCLES = ROWS * PIPELINE_DEPTH - 1;  // the accumulators are the last stage

  logic [ROW_BITS-1:0] hops;
  logic [ADDRESS_BITS-1:0] back_address;
  assign hops = load_i ? load_row_i + 1'b1 : '0;

  lpmac_valid_delay #(
      .CYCLES(COLUMN_CYCLES)
  ) u_back (.clk_i, .rst_ni, .advance_i, .valid_i(issue_i), .valid_o(first_back_o));

  lpmac_delay #(
      .WIDTH(ADDRESS_BITS), .CYCLES(COLUMN_CYCLES)
  ) u_address (.clk_i, .advance_i, .data_i(address_i), .data_o(back_address));

  for (genvar c = 0; c < COLS; c++) begin : g_col
    logic back;
    logic [ADDRESS_BITS-1:0] read_address, write_address;
    logic [SUMS_BITS-1:0] stored;

    if (c == 0) begin : g_first
      assign {back, read_address, write_address} = {first_back_o, address_i, back_address};
    end else begin : g_behind
      lpmac_valid_delay u_back (.clk_i, .rst_ni, .advance_i, .valid_i(g_col[c-1].back), .valid_o(back));
      lpmac_delay #(.WIDTH(2 * ADDRESS_BITS)) u_addresses (
          .clk_i, .advance_i, .data_i({g_col[c-1].read_address, g_col[c-1].write_address}),
          .data_o({read_address, write_address})
      );
    end

    for (genvar r = 0; r < ROWS; r++) begin : g_row
      logic [3+A_BITS-1:0] west;
      logic [ROW_BITS+B_BITS-1:0] load_in;
      logic [SUMS_BITS-1:0] sums_in, sums_out;
      // Nothing lies beyond the last column and the last row.
      // verilator lint_off UNUSEDSIGNAL
      logic [3+A_BITS-1:0] east;
      logic [ROW_BITS+B_BITS-1:0] load_out;
      // verilator lint_on UNUSEDSIGNAL

      if (c == 0) begin : g_left
        lpmac_delay #(.WIDTH(3 + A_BITS), .CYCLES(r * PIPELINE_DEPTH)) u_skew (
            .clk_i, .advance_i,
            .data_i({fold_starts_i, active_i[r], promote_i[r], a_i[r*A_BITS+:A_BITS]}), .data_o(west)
        );
      end else begin : g_inner
        assign west = g_col[c-1].g_row[r].east;
      end

      if (r == 0) begin : g_top
        assign sums_in = stored;
        lpmac_delay #(
            .WIDTH(ROW_BITS + B_BITS), .CYCLES(c)
        ) u_skew (.clk_i, .advance_i, .data_i({hops, b_i[c*B_BITS+:B_BITS]}), .data_o(load_in));
      end else begin : g_below
        assign load_in = g_row[r-1].load_out;
        always_ff @(posedge clk_i) if (advance_i) sums_in <= g_row[r-1].sums_out;
      end

      lpmac_ws_cell #(
          `LPMAC_PASS_STEP_PARAMETERS(PIPELINE_DEPTH), `LPMAC_PASS_PROMOTION_PARAMETERS,
          .ROW_BITS(ROW_BITS)
      ) u_cell (
          .clk_i, .advance_i, .west_i(west), .east_o(east), .load_i(load_in), .load_o(load_out),
          .sums_i(sums_in), .sums_o(sums_out)
      );
    end

    assign host_sums_o[c*SUMS_BITS+:SUMS_BITS] = stored;
    lpmac_accumulators #(.WIDTH(SUMS_BITS), .ADDRESS_BITS(ADDRESS_BITS)) u_accumulators (
        .clk_i, .host_i, .host_address_i, .host_write_i,
        .host_sums_i(host_sums_i[c*SUMS_BITS+:SUMS_BITS]), .read_address_i(read_address),
        .sums_o(stored), .write_i(back && advance_i), .write_address_i(write_address),
        .sums_i(g_row[ROWS-1].sums_out)
    );
  end

  assign last_back_o = g_col[COLS-1].back;
endmodule
