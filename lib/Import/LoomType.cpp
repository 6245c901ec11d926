#include "LoomType.h"

namespace hrx {

SmallVector<int64_t> LoomType::shape() const {
  return llvm::map_to_vector(extents, [](const Extent &extent) { return extent.size; });
}

LoomType LoomType::withElement(StringRef element) const {
  LoomType type = *this;
  type.element = loom::ScalarType::named(element);
  return type;
}

LoomType LoomType::withShape(ArrayRef<int64_t> shape) const {
  LoomType type{shape.empty() ? Scalar : Vector, element};
  for (int64_t size : shape)
    type.extents.push_back({size});
  return type;
}

bool LoomType::operator==(const LoomType &other) const {
  auto alike = [](const Extent &a, const Extent &b) {
    return a.size == b.size && !a.name == !b.name;
  };
  return kind == other.kind && element == other.element && name == other.name &&
         llvm::equal(extents, other.extents, alike) && strides == other.strides &&
         !layoutName == !other.layoutName && alignment == other.alignment;
}

Type LoomType::lower(MLIRContext *context) const {
  switch (kind) {
  case Scalar:
    return element->lower(context);
  case Vector:
    return VectorType::get(std::max<int64_t>(lanes(), 1), element->lower(context));
  case View:
  case Buffer:
    return loom::BufferType::get(context);
  case Encoding:
    return loom::EncodingType::get(context);
  case Handle:
    return IntegerType::get(context, 1);
  }
  llvm_unreachable("unknown kind of type");
}

std::string LoomType::str(bool withNames) const {
  if (kind == Scalar)
    return element->name.str();
  if (kind != Vector && kind != View)
    return kind == Buffer ? "buffer" : kind == Encoding ? "encoding" : name.str();

  std::string text;
  llvm::raw_string_ostream out(text);
  auto spell = [&](const Token *value) { return withNames ? value->text : "%_"; };
  out << (kind == Vector ? "vector<" : "view<");
  for (const Extent &extent : extents)
    (extent.name ? out << '[' << spell(extent.name) << ']' : out << extent.size) << 'x';
  out << element->name;
  if (layoutName)
    out << ", " << spell(layoutName);
  if (!strides.empty()) {
    llvm::interleaveComma(strides, out << ", #strided<strides=[");
    out << "]>";
  }
  if (alignment)
    out << ", align(" << alignment << ')';
  out << '>';
  return text;
}

std::string spellSignature(ArrayRef<LoomType> parameters, ArrayRef<LoomType> results) {
  auto spell = [](ArrayRef<LoomType> types) {
    auto each = llvm::map_range(types, [](const LoomType &type) { return type.str(false); });
    return "(" + llvm::join(llvm::to_vector(each), ", ") + ")";
  };
  return spell(parameters) + " -> " + spell(results);
}

} // namespace hrx
