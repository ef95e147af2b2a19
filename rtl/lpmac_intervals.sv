// Says which of the SPAN steps that issue together belong to the job, and which end a promotion
// interval.
module lpmac_intervals #(
    parameter int SPAN = 1,
    parameter int INTERVAL = 0  // steps; 0: only the end of K ends an interval
) (
    input  logic            clk_i,
    input  logic            start_i,
    input  logic [    31:0] phase_i,       // with start_i: steps of the interval in earlier jobs
    input  logic            next_i,        // move on by SPAN steps
    input  logic [    31:0] steps_left_i,  // from the first of the span
    input  logic            closes_i,      // the job's last step is the last of K
    output logic [SPAN-1:0] active_o,
    output logic [SPAN-1:0] ends_o
);
  localparam int PHASE_BITS = $clog2(INTERVAL + 2);

  logic [PHASE_BITS-1:0] phase_d, phase_q;
  logic full, unused_phase;
  assign unused_phase = ^phase_i;

  always_comb begin
    phase_d = phase_q;
    for (int s = 0; s < SPAN; s++) begin
      full = INTERVAL != 0 && phase_d == PHASE_BITS'(INTERVAL - 1);
      phase_d = full ? '0 : phase_d + 1'b1;
      active_o[s] = 32'(s) < steps_left_i;
      ends_o[s] = 32'(s) < steps_left_i && (full || (closes_i && 32'(s + 1) == steps_left_i));
    end
  end

  always_ff @(posedge clk_i) begin
    if (start_i) phase_q <= PHASE_BITS'(phase_i);
    else if (next_i) phase_q <= phase_d;
  end
endmodule
