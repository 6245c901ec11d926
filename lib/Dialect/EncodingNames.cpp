// Every name that an encoding may use, whether or not hrxc can apply it.
#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Encodings.h"
#include "hrx/Dialect/NumberFormat.h"

#include "llvm/ADT/StringExtras.h"

namespace hrx::loom {

// Each list is separated by spaces.
static constexpr StringRef families =
    "encoding.layout.dense encoding.layout.strided encoding.operand encoding.storage ggml.q4_0 "
    "ggml.q4_k ggml.q5_k ggml.q6_k ggml.q8_0 ggml.q8_1_x4 transform.hadamard";
static constexpr StringRef juneFamilies =
    "dense fp8_e4m3fn fp8_e4m3fnuz fp8_e5m2fnuz ggml.iq_grid ieee_fp8_e4m3 loom_fp4_table "
    "matrix_operand numeric_transform orthogonal_transform physical_storage q6_k q8_0 strided "
    "turboquant_kv";

namespace {
struct Key {
  StringRef name;
  /// Empty if its value is not one of a list of words.
  StringRef words = "";
  bool namesFormat = false;
};
} // namespace

static constexpr Key operandKeys[] = {
    {"affine", "none scale_only scale_plus_min scale_plus_zero_point scale_plus_bias "
               "super_scale_times_subscale sum_correction"},
    {"codebook", "none static_builtin_table static_symbol_table global_data_table "
                 "dynamic_table_operand per_superblock_table"},
    {.name = "element_format", .namesFormat = true},
    {"payload_elements"},
    {"payload_packing",
     "dense_lanes little_endian_nibbles big_endian_nibbles bitfield_stream bitplane_stream "
     "multi_stream base_n_packed codebook_indices target_fragment interleaved_scale_payload "
     "separate_scale_payload"},
    {"payload_registers"},
    {"rounding", "none nearest_even nearest_away toward_zero down up stochastic satfinite "
                 "overflow_to_inf overflow_to_nan flush_subnormal preserve_subnormal relu_clamp "
                 "finite_only finite_flush_subnormal"},
    {.name = "scale_format", .namesFormat = true},
    {"scale_group_elements"},
    {"scale_group_shape"},
    {"scale_operands"},
    {"scale_topology",
     "none tensor_global row column channel group_1d block_1d block_2d subblock_in_superblock "
     "hierarchical per_token per_head per_page runtime_amax_derived"},
    {.name = "secondary_scale_format", .namesFormat = true},
    {"sparsity", "none mask n_m_structured block_sparse bsr csr coo page_table moe_routing "
                 "outlier_side_stream"},
    {"sparsity_group_elements"},
    {"sparsity_group_nonzero_elements"},
    {"zero_scale_fallback"},
};
static constexpr Key stridedKeys[] = {{"stride"}, {"strides"}};
/// All but the first are those of June's `#numeric_transform`.
static constexpr Key hadamardKeys[] = {
    {"normalization", "none orthonormal"}, {"family"}, {"input_elems"}, {"output_elems"}};

static bool isListed(StringRef word, StringRef list) {
  return llvm::is_contained(llvm::split(list, ' '), word);
}

static std::string nearest(StringRef word, StringRef list, StringRef sigil = "") {
  return suggestion(word, llvm::to_vector(llvm::split(list, ' ')), sigil);
}

static std::optional<UnknownName> findUnknownParameter(DictionaryAttr parameters,
                                                       ArrayRef<Key> keys) {
  for (NamedAttribute parameter : parameters) {
    StringRef name = parameter.getName();
    const Key *key = llvm::find_if(keys, [&](const Key &each) { return each.name == name; });
    if (key == keys.end())
      return UnknownName{
          "parameter", name.str(),
          suggestion(name, llvm::map_to_vector(keys, [](const Key &each) { return each.name; }))};
    auto word = dyn_cast<StringAttr>(parameter.getValue());
    if (key->words.empty() && !key->namesFormat)
      continue;
    if (word && (key->namesFormat ? NumberFormat::exists(word) : isListed(word, key->words)))
      continue;
    std::string text = word ? word.str() : llvm::formatv("{0}", parameter.getValue()).str();
    return UnknownName{name.str(), text,
                       key->namesFormat ? suggestion(text, NumberFormat::commonNames())
                                        : nearest(text, key->words)};
  }
  return std::nullopt;
}

std::optional<UnknownName> findUnknownName(StringRef family, DictionaryAttr parameters) {
  StringRef format = family, block = family;
  bool isShortForm = format.consume_front("encoding.") && NumberFormat::exists(format);
  if (isShortForm || family == "encoding.operand" || family == "matrix_operand")
    return findUnknownParameter(parameters, operandKeys);
  if (family == "encoding.layout.strided" || family == "strided")
    return findUnknownParameter(parameters, stridedKeys);
  if (family == "transform.hadamard")
    return findUnknownParameter(parameters, hadamardKeys);
  std::string dotted = block.consume_front("ggml_") ? "ggml." + block.str() : family.str();
  if (!isListed(dotted, families) && !isListed(dotted, juneFamilies)) {
    std::string hint = nearest(family, families, "#");
    if (hint.empty() && format != family)
      hint = suggestion(format, NumberFormat::commonNames(), "#encoding.");
    return UnknownName{"encoding", "#" + family.str(), hint};
  }
  for (NamedAttribute parameter : parameters)
    if (auto inner = dyn_cast<DictionaryAttr>(parameter.getValue()))
      if (auto name = inner.getAs<StringAttr>("family");
          name && inner.getAs<DictionaryAttr>("parameters"))
        if (auto unknown = findUnknownName(name, inner.getAs<DictionaryAttr>("parameters")))
          return unknown;
  return std::nullopt;
}

} // namespace hrx::loom
