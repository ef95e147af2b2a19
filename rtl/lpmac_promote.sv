// The promotion adder: narrow_i * scale_i + wide_i, rounded once. Without SCALED the scale is 1.
// An integer FORMAT takes an unscaled integer of the same unit, and saturates.
module lpmac_promote #(
    parameter int NARROW_FORMAT = lpmac_pkg::ieee_format(8, 13),
    parameter int FORMAT = lpmac_pkg::FP32,
    parameter int ROUNDING = lpmac_pkg::RNE,
    parameter int SCALED = 1
) (
    input  logic [lpmac_pkg::width(NARROW_FORMAT)-1:0] narrow_i,
    input  logic [                               31:0] scale_i,
    input  logic [       lpmac_pkg::width(FORMAT)-1:0] wide_i,
    output logic [       lpmac_pkg::width(FORMAT)-1:0] wide_o
);
  if (SCALED == 0) begin : g_no_scale
    logic unused_scale;
    assign unused_scale = ^scale_i;
  end

  if (lpmac_pkg::is_integer(FORMAT)) begin : g_integer
    lpmac_integer_add #(
        .VALUE_BITS(lpmac_pkg::width(NARROW_FORMAT)), .SUM_BITS(lpmac_pkg::width(FORMAT)),
        .OVERFLOW(lpmac_pkg::SATURATE)
    ) u_add (.values_i(narrow_i), .c_i(wide_i), .sum_o(wide_o));
  end else begin : g_float
    localparam int NARROW_SIG_BITS = lpmac_pkg::precision(NARROW_FORMAT);
    localparam int SIG_BITS = NARROW_SIG_BITS + (SCALED != 0 ? 24 : 0);
    // A carry raises an exponent by one; the rest is room to normalise a sum.
    localparam int EXP_BITS = lpmac_pkg::signed_bits(8 + lpmac_pkg::larger(
        lpmac_pkg::reach(FORMAT),
        lpmac_pkg::reach(NARROW_FORMAT) + (SCALED != 0 ? lpmac_pkg::reach(lpmac_pkg::FP32) : 0)));

    logic [3+EXP_BITS+NARROW_SIG_BITS-1:0] narrow;
    logic [3+EXP_BITS+SIG_BITS-1:0] product;

    lpmac_decode #(
        .FORMAT(NARROW_FORMAT), .EXP_BITS(EXP_BITS)
    ) u_decode (.codes_i(narrow_i), .terms_o(narrow));

    if (SCALED != 0) begin : g_scaled
      logic [3+EXP_BITS+24-1:0] scale;
      lpmac_decode #(
          .FORMAT(lpmac_pkg::FP32), .EXP_BITS(EXP_BITS)
      ) u_decode (.codes_i(scale_i), .terms_o(scale));
      lpmac_multiply #(
          .EXP_BITS(EXP_BITS), .X_SIG_BITS(NARROW_SIG_BITS), .Y_SIG_BITS(24)
      ) u_multiply (.x_i(narrow), .y_i(scale), .products_o(product));
    end else begin : g_plain
      assign product = narrow;
    end

    lpmac_add #(
        .FORMAT(FORMAT), .ROUNDING(ROUNDING), .EXP_BITS(EXP_BITS), .X_SIG_BITS(SIG_BITS),
        .X_POINT(NARROW_SIG_BITS - 1 + (SCALED != 0 ? 23 : 0)),
        .X_IN_FORMAT(SCALED == 0 && NARROW_FORMAT == FORMAT ? 1 : 0), .Y_FORMAT(FORMAT)
    ) u_add (.x_i(product), .y_i(wide_i), .sum_o(wide_o));
  end
endmodule
