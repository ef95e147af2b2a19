// Pipeline registers: CYCLES of them in a row, or a wire. They move when `advance_i` is set.
module lpmac_delay #(
    parameter int WIDTH  = 1,
    parameter int CYCLES = 1
) (
    input  logic             clk_i,
    input  logic             advance_i,
    input  logic [WIDTH-1:0] data_i,
    output logic [WIDTH-1:0] data_o
);
  if (CYCLES == 0) begin : g_wire
    logic unused_clock;
    assign unused_clock = clk_i ^ advance_i;
    assign data_o = data_i;
  end else begin : g_registers
    logic [CYCLES*WIDTH-1:0] line_d, line_q;
    assign {data_o, line_d} = {line_q, data_i};
    always_ff @(posedge clk_i) if (advance_i) line_q <= line_d;
  end
endmodule
