// The exact sum of two's-complement values and c, which then wraps or saturates to c's width.
module lpmac_integer_add #(
    parameter int COUNT = 1,
    parameter int VALUE_BITS = 16,
    parameter int SUM_BITS = 32,
    parameter int OVERFLOW = lpmac_pkg::WRAP
) (
    input  logic [COUNT*VALUE_BITS-1:0] values_i,
    input  logic [        SUM_BITS-1:0] c_i,
    output logic [        SUM_BITS-1:0] sum_o
);
  localparam int EXACT_BITS = lpmac_pkg::larger(VALUE_BITS + $clog2(COUNT), SUM_BITS) + 1;

  logic signed [EXACT_BITS-1:0] exact;

  always_comb begin
    exact = EXACT_BITS'($signed(c_i));
    for (int i = 0; i < COUNT; i++)
      exact = exact + EXACT_BITS'($signed(values_i[i*VALUE_BITS+:VALUE_BITS]));
  end

  logic negative, fits;
  logic [SUM_BITS-1:0] wrapped;
  assign {negative, wrapped} = {exact[EXACT_BITS-1], exact[SUM_BITS-1:0]};
  assign fits = exact[EXACT_BITS-2:SUM_BITS-1] == {(EXACT_BITS - SUM_BITS) {negative}};

  always_comb begin
    if (fits || OVERFLOW == lpmac_pkg::WRAP) sum_o = wrapped;
    else sum_o = {negative, {(SUM_BITS - 1) {~negative}}};
  end
endmodule
