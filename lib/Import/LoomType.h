// Types as Loom writes them. They can name SSA values, which MLIR's cannot, so they live only
// in the parser: a view's extents and strides become operands of each access to it.
#pragma once

#include "hrx/Dialect/ScalarType.h"
#include "hrx/Syntax/Lexer.h"

namespace hrx {

struct Extent {
  int64_t size = 0;
  /// Set for `[%n]`; `value` is what it names where the view is defined.
  const Token *name = nullptr;
  Value value;
};

struct LoomType {
  enum Kind : uint8_t { Scalar, Vector, View, Buffer, Encoding, Handle };

  static LoomType scalar(const loom::ScalarType *element) { return {Scalar, element}; }
  static LoomType scalar(StringRef name) { return scalar(loom::ScalarType::named(name)); }
  static LoomType buffer() { return {Buffer}; }

  Kind kind = Scalar;
  const loom::ScalarType *element = nullptr;
  SmallVector<Extent, 2> extents;
  /// A view's layout: static strides, an SSA value, or neither for the dense layout.
  SmallVector<int64_t, 0> strides;
  const Token *layoutName = nullptr;
  Value layout;
  /// For a subview, the strides of the view that it was cut from. They stand in for dense ones.
  SmallVector<Value, 0> windowStrides;
  /// An `encoding<storage>`, or a view through one. Only its layout is kept.
  bool isStorage = false;
  /// What a view's accesses may count on, if less than one element.
  unsigned alignment = 0;
  /// A handle's type name.
  StringRef name;

  bool isScalar(unsigned classes) const { return kind == Scalar && element->is(classes); }
  bool isVector(unsigned classes) const { return kind == Vector && element->is(classes); }
  size_t rank() const { return extents.size(); }
  SmallVector<int64_t> shape() const;
  int64_t lanes() const { return llvm::product_of(shape()); }
  LoomType withElement(StringRef element) const;
  LoomType withShape(ArrayRef<int64_t> shape) const;

  /// Ignores which values a view's type names.
  bool operator==(const LoomType &other) const;

  /// Vectors of any rank lower to one axis.
  Type lower(MLIRContext *context) const;
  std::string str(bool withNames = true) const;
};

using LoomTypes = SmallVector<LoomType, 2>;

/// `(a, b) -> (c)`, without the names of values, so that equal text means equal types.
std::string spellSignature(ArrayRef<LoomType> parameters, ArrayRef<LoomType> results);

} // namespace hrx
