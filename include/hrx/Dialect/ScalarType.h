// Loom's scalar types, which are finer than the MLIR types that carry them.
#pragma once

#include "hrx/Dialect/Loom.h"

namespace hrx::loom {

/// A set of these is a type constraint.
enum ScalarClass : unsigned {
  Integer = 1,
  Float = 2,
  /// Carried as its bits, in i8.
  Float8 = 4,
  Index = 8,
  Offset = 16,
  AnyFloat = Float | Float8,
  FixedWidth = Integer | AnyFloat,
  Address = Index | Offset,
  AnyScalar = FixedWidth | Address,
};

/// A row of the table in Support, as the compiler uses it.
struct ScalarType {
  StringRef name;
  ScalarClass kind;
  unsigned bits;

  /// Null if there is no such type.
  static const ScalarType *named(StringRef name);

  bool is(unsigned classes) const { return (kind & classes) != 0; }
  unsigned bytes() const { return (bits + 7) / 8; }
  Type lower(MLIRContext *context) const;
  /// Floats only.
  const llvm::fltSemantics &semantics() const;
  Float8Format float8Format() const { return *symbolizeFloat8Format(name); }

  /// A literal (an i64, f64 or bool attribute) as a constant of this type. Null if it is none.
  TypedAttr constant(Attribute literal) const;
};

/// A literal as it would be written in Loom.
std::string spellLiteral(Attribute literal);

} // namespace hrx::loom
