#include "hrx/Dialect/Encodings.h"

#include "llvm/ADT/StringSwitch.h"

namespace hrx::loom {

std::optional<SmallVector<int64_t>> layoutStrides(DictionaryAttr encoding) {
  StringRef family = encoding.getAs<StringAttr>("family").getValue();
  family.consume_front("encoding.layout.");
  if (family == "dense")
    return SmallVector<int64_t>();
  if (family != "strided")
    return std::nullopt;
  auto parameters = encoding.getAs<DictionaryAttr>("parameters");
  auto list = parameters.getAs<ArrayAttr>("strides");
  SmallVector<int64_t> strides;
  Attribute single = parameters.get("stride");
  for (Attribute entry : list ? list.getValue() : ArrayRef(single)) {
    std::optional<int64_t> stride = integerValue(entry);
    if (!stride)
      return std::nullopt;
    strides.push_back(*stride);
  }
  return strides;
}

namespace {
/// A block format of ggml's, in the terms of `#encoding.operand`.
struct BlockFormat {
  StringRef family, element, packing, affine;
};
} // namespace

static constexpr BlockFormat blockFormats[] = {
    {"ggml.q4_0", "quant_i4", "little_endian_nibbles", "scale_only"},
    {"ggml.q8_0", "quant_i8", "dense_lanes", "scale_only"},
    {"ggml.q4_k", "u4", "multi_stream", "scale_plus_min"},
    {"ggml.q5_k", "u5", "multi_stream", "scale_plus_min"},
    {"ggml.q6_k", "quant_i6", "multi_stream", "super_scale_times_subscale"},
    {"ggml.q8_1_x4", "quant_i8", "separate_scale_payload", "sum_correction"},
};

static Value buildSchema(Emitter &b, StringRef written, NamedAttrList parameters) {
  auto byDefault = [&](StringRef key, Attribute value) {
    if (!parameters.get(key))
      parameters.set(key, value);
  };
  std::string family = llvm::StringSwitch<StringRef>(written)
                           .Case("matrix_operand", "encoding.operand")
                           .Case("fp8_e4m3fn", "encoding.f8e4m3fn")
                           .Case("q8_0", "ggml.q8_0")
                           .Default(written)
                           .str();
  if (written.consume_front("ggml_"))
    family = "ggml." + written.str();
  if (family == "numeric_transform" && parameters.get("family") == b.getStringAttr("hadamard"))
    family = "transform.hadamard";

  if (StringRef format = family; format.consume_front("encoding.") && format != "operand") {
    parameters.set("element_format", b.getStringAttr(format));
    byDefault("payload_elements", b.getI64IntegerAttr(1));
    byDefault("payload_packing", b.getStringAttr("dense_lanes"));
    family = "encoding.operand";
  }
  for (const BlockFormat &block : blockFormats)
    if (block.family == family) {
      Attribute group = parameters.get("block");
      parameters = NamedAttrList(
          ArrayRef<NamedAttribute>{{"element_format", b.getStringAttr(block.element)},
                                   {"payload_packing", b.getStringAttr(block.packing)},
                                   {"affine", b.getStringAttr(block.affine)},
                                   {"scale_format", b.getStringAttr("f16")},
                                   {"scale_topology", b.getStringAttr("block_1d")}});
      parameters.set("scale_group_elements", group ? group : b.getI64IntegerAttr(32));
    }
  return b.make<SchemaOp>(family, parameters.getDictionary(b.getContext()));
}

Value buildEncoding(Emitter &b, Attribute encoding) {
  auto entries = dyn_cast<DictionaryAttr>(encoding);
  if (!entries || !entries.getAs<StringAttr>("family") ||
      !entries.getAs<DictionaryAttr>("parameters"))
    return {};
  if (std::optional<SmallVector<int64_t>> strides = layoutStrides(entries))
    return b.make<LayoutOp>(
        ValueRange(llvm::map_to_vector(*strides, [&](int64_t stride) { return b.i64(stride); })));
  return buildSchema(b, entries.getAs<StringAttr>("family"),
                     entries.getAs<DictionaryAttr>("parameters"));
}

OpFoldResult EncodingTestOp::fold(FoldAdaptor) {
  Operation *tested = getTested().getDefiningOp(), *pattern = getPattern().getDefiningOp();
  if (!isa_and_present<LayoutOp, SchemaOp>(tested) || !isa_and_present<LayoutOp, SchemaOp>(pattern))
    return {};
  auto answer = [&](bool truth) -> OpFoldResult { return BoolAttr::get(getContext(), truth); };
  if (tested->getName() != pattern->getName())
    return answer(false);
  if (isa<LayoutOp>(tested))
    return answer(llvm::equal(tested->getOperands(), pattern->getOperands(),
                              [](Value a, Value b) { return integerValue(a) == integerValue(b); }));
  auto schema = cast<SchemaOp>(tested), wanted = cast<SchemaOp>(pattern);
  if (!wanted.getFamily().empty())
    return answer(schema.getFamily() == wanted.getFamily() &&
                  schema.getParameters() == wanted.getParameters());
  return answer(llvm::all_of(wanted.getParameters(), [&](NamedAttribute required) {
    Attribute given = schema.getParameters().get(required.getName());
    return required.getValue() == (given ? given : StringAttr::get(getContext(), "none"));
  }));
}

} // namespace hrx::loom
