// One bank of accumulators, with a read and a write port. The host has them between jobs.
module lpmac_accumulators #(
    parameter int WIDTH = 32,
    parameter int ADDRESS_BITS = 4
) (
    input  logic                    clk_i,
    input  logic                    host_i,
    input  logic [ADDRESS_BITS-1:0] host_address_i,
    input  logic                    host_write_i,
    input  logic [       WIDTH-1:0] host_sums_i,
    input  logic [ADDRESS_BITS-1:0] read_address_i,
    output logic [       WIDTH-1:0] sums_o,
    input  logic                    write_i,
    input  logic [ADDRESS_BITS-1:0] write_address_i,
    input  logic [       WIDTH-1:0] sums_i
);
  logic [WIDTH-1:0] sums_q[0:(1<<ADDRESS_BITS)-1];
  assign sums_o = sums_q[host_i ? host_address_i : read_address_i];

  always_ff @(posedge clk_i)
    if (host_i ? host_write_i : write_i)
      sums_q[host_i ? host_address_i : write_address_i] <= host_i ? host_sums_i : sums_i;
endmodule
