// The scale of a promotion: fp32(a_factor_i * b_factor_i), to nearest even. Without SCALED it is 1.
module lpmac_scale_product #(
    parameter int SCALED = 1
) (
    input  logic [31:0] a_factor_i,
    input  logic [31:0] b_factor_i,
    output logic [31:0] scale_o
);
  if (SCALED == 0) begin : g_one
    logic unused_factors;
    assign unused_factors = ^{a_factor_i, b_factor_i};
    assign scale_o = 32'h3f80_0000;
  end else begin : g_product
    localparam int EXP_BITS = lpmac_pkg::signed_bits(2 * lpmac_pkg::reach(lpmac_pkg::FP32));

    logic [3+EXP_BITS+24-1:0] a, b;
    logic [3+EXP_BITS+48-1:0] product;

    lpmac_decode #(
        .FORMAT(lpmac_pkg::FP32), .COUNT(2), .EXP_BITS(EXP_BITS)
    ) u_decode (.codes_i({a_factor_i, b_factor_i}), .terms_o({a, b}));

    lpmac_multiply #(
        .EXP_BITS(EXP_BITS), .X_SIG_BITS(24), .Y_SIG_BITS(24)
    ) u_multiply (.x_i(a), .y_i(b), .products_o(product));

    lpmac_round #(
        .FORMAT(lpmac_pkg::FP32), .ROUNDING(lpmac_pkg::RNE), .EXP_BITS(EXP_BITS), .SIG_BITS(48),
        .POINT(46)
    ) u_round (.term_i(product), .code_o(scale_o));
  end
endmodule
