// The valid bit beside an lpmac_delay. Only control is reset; data is not.
module lpmac_valid_delay #(
    parameter int CYCLES = 1
) (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic advance_i,
    input  logic valid_i,
    output logic valid_o
);
  if (CYCLES == 0) begin : g_wire
    logic unused_clock;
    assign unused_clock = clk_i ^ rst_ni ^ advance_i;
    assign valid_o = valid_i;
  end else begin : g_registers
    logic [CYCLES-1:0] valid_d, valid_q;
    assign {valid_o, valid_d} = {valid_q, valid_i};
    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) valid_q <= '0;
      else if (advance_i) valid_q <= valid_d;
    end
  end
endmodule
