// The exact sum of COUNT values of {sign, magnitude}, in the same form; a sum of zero is positive.
// A negative value enters inverted with a carry, so that synthesis makes one carry-save tree.
module lpmac_adder_tree #(
    parameter int COUNT = 2,
    parameter int MAGNITUDE_BITS = 16,
    parameter int SUM_BITS = MAGNITUDE_BITS + $clog2(COUNT)
) (
    input  logic [COUNT*(1+MAGNITUDE_BITS)-1:0] values_i,
    output logic [                  SUM_BITS:0] sum_o
);
  localparam int VALUE_BITS = 1 + MAGNITUDE_BITS;

  logic sign;
  logic [MAGNITUDE_BITS-1:0] magnitude;
  logic [SUM_BITS:0] sum;
  logic [SUM_BITS-1:0] low;

  always_comb begin
    sum = '0;
    for (int i = 0; i < COUNT; i++) begin
      {sign, magnitude} = values_i[i*VALUE_BITS+:VALUE_BITS];
      sum = sum + ((SUM_BITS + 1)'(magnitude) ^ {(SUM_BITS + 1) {sign}}) + (SUM_BITS + 1)'(sign);
    end
    {sign, low} = sum;
    sum_o = {sign, sign ? -low : low};
  end
endmodule
