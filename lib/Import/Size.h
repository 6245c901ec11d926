// Arithmetic on the sizes of vectors. It is done at once on those that are known, and builds ops
// for those that only specialisation can tell, so each rule on shapes is written once for both.
#pragma once

#include "hrx/Dialect/Emitter.h"
#include "hrx/Syntax/Lexer.h"

namespace hrx {

struct Size {
  Size(int64_t constant = 0) : constant(constant) {}
  Size(Emitter &b, Value value) : value(value), builder(&b) {}
  /// `[%n]`, before the name is looked up.
  explicit Size(const Token &name) : name(&name) {}

  bool isKnown() const { return !value && !name; }
  Value materialize(Emitter &b) const { return value ? value : b.i64(constant); }
  std::string str() const;

  int64_t constant = 0;
  Value value;
  Emitter *builder = nullptr;
  /// What the source calls `value`, if anything.
  const Token *name = nullptr;
};

using Shape = SmallVector<Size, 2>;

Size operator+(const Size &a, const Size &b);
Size operator-(const Size &a, const Size &b);
Size operator*(const Size &a, const Size &b);
/// Rounds down. `divisor` is positive.
Size operator/(const Size &a, int64_t divisor);

Size product(ArrayRef<Size> sizes);
/// How many lanes apart the neighbours along each axis lie, in row-major order.
Shape stridesOf(ArrayRef<Size> shape);
SmallVector<Value> materialize(Emitter &b, ArrayRef<Size> sizes);

/// A claim about sizes: true, false, or an i1 that specialisation will fold.
struct SizeTest {
  SizeTest(bool holds) : holds(holds) {}
  SizeTest(Emitter &b, Value value) : value(value), builder(&b) {}

  bool holds = false;
  Value value;
  Emitter *builder = nullptr;
};

/// Unlike the built-in operators, these evaluate both sides.
SizeTest operator&(const SizeTest &a, const SizeTest &b);
SizeTest operator|(const SizeTest &a, const SizeTest &b);
Size choose(const SizeTest &test, const Size &ifTrue, const Size &ifFalse);

SizeTest equal(const Size &a, const Size &b);
SizeTest atMost(const Size &a, const Size &b);
SizeTest isMultiple(const Size &size, int64_t factor);
SizeTest isPowerOfTwo(const Size &size);

/// Whether the shapes have one rank, and `test` holds along each axis.
SizeTest onEachAxis(ArrayRef<Size> a, ArrayRef<Size> b,
                    function_ref<SizeTest(const Size &, const Size &)> test);
inline SizeTest sameShape(ArrayRef<Size> a, ArrayRef<Size> b) { return onEachAxis(a, b, equal); }

} // namespace hrx
