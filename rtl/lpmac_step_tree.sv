// One step of the `tree` kind: rounded products, added in pairs with a rounding at every node.
`include "lpmac_parameters.svh"
module lpmac_step_tree #(
    // Each kind takes the whole list and reads its own part.
    // verilator lint_off UNUSEDPARAM
    `LPMAC_STEP_PARAMETERS
    // verilator lint_on UNUSEDPARAM
) (
    input  logic                          clk_i,
    input  logic                          advance_i,
    input  logic [     `LPMAC_A_BITS-1:0] a_i,
    input  logic [     `LPMAC_B_BITS-1:0] b_i,
    input  logic [`LPMAC_NARROW_BITS-1:0] c_i,
    output logic [`LPMAC_NARROW_BITS-1:0] d_o
);
  localparam int FORMAT = lpmac_pkg::ieee_format(EXPONENT_BITS, FRACTION_BITS);
  localparam int LEAF_FORMAT = PRODUCT_FORMAT == lpmac_pkg::NONE ? FORMAT : PRODUCT_FORMAT;
  localparam int ROOT_FORMAT = LANES == 1 ? LEAF_FORMAT : FORMAT;
  localparam int SUM_BITS = lpmac_pkg::width(FORMAT);
  localparam int LEAF_BITS = lpmac_pkg::width(LEAF_FORMAT);
  localparam int ROOT_BITS = lpmac_pkg::width(ROOT_FORMAT);
  localparam int A_SIG_BITS = lpmac_pkg::precision(A_FORMAT);
  localparam int B_SIG_BITS = lpmac_pkg::precision(B_FORMAT);
  localparam int SIG_BITS = A_SIG_BITS + B_SIG_BITS;
  localparam int EXP_BITS = lpmac_pkg::signed_bits(lpmac_pkg::larger(
      lpmac_pkg::reach(A_FORMAT) + lpmac_pkg::reach(B_FORMAT), lpmac_pkg::reach(LEAF_FORMAT)));
  localparam int TERM_BITS = 3 + EXP_BITS + SIG_BITS;
  localparam int LEVELS = $clog2(LANES);

  localparam int LEAF_CYCLES = PIPELINE_DEPTH >= 2 ? 1 : 0;
  localparam int ROOT_CYCLES = PIPELINE_DEPTH >= 3 && LANES > 1 ? 1 : 0;

  logic [LANES*(3+EXP_BITS+A_SIG_BITS)-1:0] a;
  logic [LANES*(3+EXP_BITS+B_SIG_BITS)-1:0] b;
  logic [LANES*TERM_BITS-1:0] products;
  logic [LANES*LEAF_BITS-1:0] leaves_d, leaves_q;

  lpmac_decode #(
      .FORMAT(A_FORMAT), .FLUSH_SUBNORMALS(A_FLUSH_SUBNORMALS), .COUNT(LANES), .EXP_BITS(EXP_BITS)
  ) u_decode_a (.codes_i(a_i), .terms_o(a));

  lpmac_decode #(
      .FORMAT(B_FORMAT), .FLUSH_SUBNORMALS(B_FLUSH_SUBNORMALS), .COUNT(LANES), .EXP_BITS(EXP_BITS)
  ) u_decode_b (.codes_i(b_i), .terms_o(b));

  lpmac_multiply #(
      .COUNT(LANES), .EXP_BITS(EXP_BITS), .X_SIG_BITS(A_SIG_BITS), .Y_SIG_BITS(B_SIG_BITS)
  ) u_multiply (.x_i(a), .y_i(b), .products_o(products));

  for (genvar i = 0; i < LANES; i++) begin : g_leaf
    lpmac_round #(
        .FORMAT(LEAF_FORMAT), .ROUNDING(ROUNDING), .OVERFLOW(OVERFLOW),
        .FLUSH_SUBNORMALS(FLUSH_PRODUCTS), .EXP_BITS(EXP_BITS), .SIG_BITS(SIG_BITS),
        .POINT(SIG_BITS - 2)
    ) u_round (.term_i(products[i*TERM_BITS+:TERM_BITS]), .code_o(leaves_d[i*LEAF_BITS+:LEAF_BITS]));
  end

  lpmac_delay #(
      .WIDTH(LANES * LEAF_BITS), .CYCLES(LEAF_CYCLES)
  ) u_leaves (.clk_i, .advance_i, .data_i(leaves_d), .data_o(leaves_q));

  // Node i of a level sums 2^level lanes from lane i * 2^level. With a single lane under it, it
  // is still in the product format.
  for (genvar level = 0; level <= LEVELS; level++) begin : g_level
    for (genvar i = 0; i << level < LANES; i++) begin : g_node
      localparam int MIDDLE = (i << level) + (1 << level) / 2;
      logic [(level == 0 || i << level == LANES - 1 ? LEAF_BITS : SUM_BITS)-1:0] code;
      if (level == 0) begin : g_product
        assign code = leaves_q[i*LEAF_BITS+:LEAF_BITS];
      end else if (MIDDLE >= LANES) begin : g_odd
        assign code = g_level[level-1].g_node[2*i].code;
      end else begin : g_pair
        lpmac_tree_node #(
            .X_FORMAT(level == 1 ? LEAF_FORMAT : FORMAT),
            .Y_FORMAT(level == 1 || MIDDLE == LANES - 1 ? LEAF_FORMAT : FORMAT), .FORMAT(FORMAT),
            .ROUNDING(ROUNDING), .OVERFLOW(OVERFLOW), .FLUSH_SUBNORMALS(FLUSH_SUBNORMALS)
        ) u_node (
            .x_i  (g_level[level-1].g_node[2*i].code),
            .y_i  (g_level[level-1].g_node[2*i+1].code),
            .sum_o(code)
        );
      end
    end
  end

  logic [ROOT_BITS-1:0] root_q;
  logic [SUM_BITS-1:0] c_q, sum;

  lpmac_delay #(
      .WIDTH(ROOT_BITS), .CYCLES(ROOT_CYCLES)
  ) u_root (.clk_i, .advance_i, .data_i(g_level[LEVELS].g_node[0].code), .data_o(root_q));

  lpmac_delay #(
      .WIDTH(SUM_BITS), .CYCLES(LEAF_CYCLES + ROOT_CYCLES)
  ) u_c (.clk_i, .advance_i, .data_i(c_i), .data_o(c_q));

  lpmac_tree_node #(
      .X_FORMAT(ROOT_FORMAT), .Y_FORMAT(FORMAT), .FORMAT(FORMAT), .ROUNDING(ROUNDING),
      .OVERFLOW(OVERFLOW), .FLUSH_SUBNORMALS(FLUSH_SUBNORMALS)
  ) u_accumulate (.x_i(root_q), .y_i(c_q), .sum_o(sum));

  lpmac_delay #(
      .WIDTH(SUM_BITS), .CYCLES(PIPELINE_DEPTH - 1 - LEAF_CYCLES - ROOT_CYCLES)
  ) u_result (.clk_i, .advance_i, .data_i(sum), .data_o(d_o));
endmodule
