// Sets to zero every term that is smaller than 2^MIN_EXPONENT.
module lpmac_flush #(
    parameter int COUNT = 1,
    parameter int EXP_BITS = 8,
    parameter int SIG_BITS = 8,
    parameter int POINT = 6,
    parameter int MIN_EXPONENT = -14
) (
    input  logic [COUNT*(3+EXP_BITS+SIG_BITS)-1:0] terms_i,
    output logic [COUNT*(3+EXP_BITS+SIG_BITS)-1:0] terms_o
);
  localparam int TERM_BITS = 3 + EXP_BITS + SIG_BITS;
  // From this exponent up, even the lowest bit of a significand is large enough.
  localparam logic signed [EXP_BITS-1:0] SAFE = EXP_BITS'(MIN_EXPONENT + POINT);

  logic [2:0] flags;
  logic signed [EXP_BITS-1:0] exponent;
  logic [EXP_BITS-1:0] small_bits;
  logic [SIG_BITS-1:0] significand;

  always_comb begin
    for (int i = 0; i < COUNT; i++) begin
      {flags, exponent, significand} = terms_i[i*TERM_BITS+:TERM_BITS];
      small_bits = SAFE - exponent;
      if (exponent < SAFE && significand >> small_bits == 0) significand = '0;
      terms_o[i*TERM_BITS+:TERM_BITS] = {flags, exponent, significand};
    end
  end
endmodule
