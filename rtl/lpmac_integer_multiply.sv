// Exact two's-complement products of signed or unsigned integers.
module lpmac_integer_multiply #(
    parameter int A_FORMAT = lpmac_pkg::integer_format(8, 0),
    parameter int B_FORMAT = lpmac_pkg::integer_format(8, 0),
    parameter int COUNT = 1,
    parameter int PRODUCT_BITS = 16
) (
    input  logic [COUNT*lpmac_pkg::width(A_FORMAT)-1:0] a_i,
    input  logic [COUNT*lpmac_pkg::width(B_FORMAT)-1:0] b_i,
    output logic [              COUNT*PRODUCT_BITS-1:0] products_o
);
  localparam int A_BITS = lpmac_pkg::width(A_FORMAT);
  localparam int B_BITS = lpmac_pkg::width(B_FORMAT);
  localparam logic A_SIGNED = lpmac_pkg::encoding(A_FORMAT) == lpmac_pkg::SIGNED;
  localparam logic B_SIGNED = lpmac_pkg::encoding(B_FORMAT) == lpmac_pkg::SIGNED;

  logic signed [A_BITS:0] a;
  logic signed [B_BITS:0] b;

  always_comb begin
    for (int i = 0; i < COUNT; i++) begin
      a = {A_SIGNED && a_i[(i+1)*A_BITS-1], a_i[i*A_BITS+:A_BITS]};
      b = {B_SIGNED && b_i[(i+1)*B_BITS-1], b_i[i*B_BITS+:B_BITS]};
      products_o[i*PRODUCT_BITS+:PRODUCT_BITS] = a * b;
    end
  end
endmodule
