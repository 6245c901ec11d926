#include "hrx/Dialect/Encodings.h"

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

Value buildEncoding(Emitter &b, Attribute encoding) {
  auto entries = dyn_cast<DictionaryAttr>(encoding);
  if (!entries || !entries.getAs<StringAttr>("family") ||
      !entries.getAs<DictionaryAttr>("parameters"))
    return {};
  if (std::optional<SmallVector<int64_t>> strides = layoutStrides(entries))
    return b.make<LayoutOp>(
        ValueRange(llvm::map_to_vector(*strides, [&](int64_t stride) { return b.i64(stride); })));
  return b.make<SchemaOp>(entries.getAs<StringAttr>("family"),
                          entries.getAs<DictionaryAttr>("parameters"));
}

} // namespace hrx::loom
