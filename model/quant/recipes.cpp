#include "lpmac/quant/recipes.hpp"

namespace lpmac {
namespace {

struct Recipe {
  std::string name;
  Format format;
  ScaleSpec scale;
};

std::vector<Recipe> make_recipes() {
  const Format e4m3 = parse_format("e4m3");
  const Format e5m2 = parse_format("e5m2");
  const Format e2m1 = parse_format("e2m1");
  const Format e8m0 = parse_format("e8m0");

  const ScaleSpec mx{.block = Block{1, 32}, .format = e8m0, .rule = ScaleRule::exponent};
  ScaleSpec mx_symmetric = mx;
  mx_symmetric.symmetric = true;
  const ScaleSpec rceil{.block = Block{1, 32},
                        .format = e8m0,
                        .rule = ScaleRule::reciprocal,
                        .rounding = Rounding::ru};
  const ScaleSpec nv{
      .block = Block{1, 16}, .format = e4m3, .apply = ScaleApply::reciprocal, .min_scale = 0x1p-6};
  ScaleSpec nv_two_level = nv;
  nv_two_level.tensor_scale = true;
  const ScaleSpec fine{.block = Block{1, 128}, .apply = ScaleApply::reciprocal, .min_amax = 1e-4};
  ScaleSpec fine_power = fine;
  fine_power.format = e8m0;
  fine_power.rounding = Rounding::ru;
  ScaleSpec square = fine;
  square.block = Block{128, 128};
  const ScaleSpec group{.block = Block{1, 128}, .format = parse_format("fp16")};
  ScaleSpec offset_group = group;
  offset_group.zero_point = true;

  return {{"mxfp8_e4m3", e4m3, mx},
          {"mxfp8_e5m2", e5m2, mx},
          {"mxfp6_e3m2", parse_format("e3m2"), mx},
          {"mxfp6_e2m3", parse_format("e2m3"), mx},
          {"mxfp4", e2m1, mx},
          {"mxint8", integer_format(8, 6), mx_symmetric},
          {"mxfp8_e4m3_rceil", e4m3, rceil},
          {"mxfp8_e5m2_rceil", e5m2, rceil},
          {"mxfp4_rceil", e2m1, rceil},
          {"nvfp4", e2m1, nv},
          {"nvfp4_ts", e2m1, nv_two_level},
          {"fp8_tensor", e4m3, {.block = Block{}}},
          {"fp8_1x128", e4m3, fine},
          {"fp8_1x128_ue8m0", e4m3, fine_power},
          {"fp8_128x128", e4m3, square},
          {"int8_channel", integer_format(8), {.block = Block{1, Block::whole}}},
          {"int4_g128", integer_format(4), group},
          {"int4_g128_zp", parse_format("uint4"), offset_group}};
}

const std::vector<Recipe>& recipes() {
  static const std::vector<Recipe> all = make_recipes();
  return all;
}

constexpr std::string_view no_recipe = "none";

}  // namespace

std::vector<std::string> recipe_names() {
  std::vector<std::string> names = {std::string(no_recipe)};
  for (const Recipe& recipe : recipes()) names.push_back(recipe.name);
  return names;
}

void apply_recipe(OperandSpec& spec, std::string_view name) {
  const std::string wanted = lower(trim(name));
  if (wanted == no_recipe) {
    spec.scale = {};
    return;
  }
  for (const Recipe& recipe : recipes()) {
    if (recipe.name != wanted) continue;
    spec.format = recipe.format;
    spec.scale = recipe.scale;
    return;
  }
  reject_name("recipe", name, recipe_names());
}

std::string recipe_name(const OperandSpec& spec) {
  if (!spec.scale.block) return std::string(no_recipe);
  for (const Recipe& recipe : recipes()) {
    if (recipe.format == spec.format && recipe.scale == spec.scale) return recipe.name;
  }
  return {};
}

}  // namespace lpmac
