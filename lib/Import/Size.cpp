#include "Size.h"

namespace hrx {

std::string Size::str() const {
  return name ? "[" + name->text.str() + "]" : value ? "?" : std::to_string(constant);
}

/// Null if both are known.
template <typename T> static Emitter *builderOf(const T &a, const T &b) {
  return a.value ? a.builder : b.value ? b.builder : nullptr;
}

static bool is(const Size &size, int64_t constant) {
  return size.isKnown() && size.constant == constant;
}

template <typename Op> static Size build(Emitter &emitter, const Size &a, const Size &b) {
  Value left = a.materialize(emitter);
  return {emitter, emitter.make<Op>(left, b.materialize(emitter))};
}

Size operator+(const Size &a, const Size &b) {
  if (is(a, 0) || is(b, 0))
    return is(a, 0) ? b : a;
  Emitter *emitter = builderOf(a, b);
  return emitter ? build<arith::AddIOp>(*emitter, a, b) : Size(a.constant + b.constant);
}

Size operator-(const Size &a, const Size &b) {
  Emitter *emitter = builderOf(a, b);
  return emitter ? build<arith::SubIOp>(*emitter, a, b) : Size(a.constant - b.constant);
}

Size operator*(const Size &a, const Size &b) {
  if (is(a, 1) || is(b, 1))
    return is(a, 1) ? b : a;
  Emitter *emitter = builderOf(a, b);
  return emitter ? build<arith::MulIOp>(*emitter, a, b) : Size(a.constant * b.constant);
}

Size operator/(const Size &a, int64_t divisor) {
  if (divisor == 1)
    return a;
  return a.value ? build<arith::DivUIOp>(*a.builder, a, divisor) : Size(a.constant / divisor);
}

Size product(ArrayRef<Size> sizes) { return llvm::product_of(sizes, Size(1)); }

Shape stridesOf(ArrayRef<Size> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

SmallVector<Value> materialize(Emitter &b, ArrayRef<Size> sizes) {
  return llvm::map_to_vector(sizes, [&](const Size &size) { return size.materialize(b); });
}

SizeTest operator&(const SizeTest &a, const SizeTest &b) {
  if (a.value && b.value)
    return {*a.builder, a.builder->make<arith::AndIOp>(a.value, b.value)};
  return a.value ? (b.holds ? a : b) : (a.holds ? b : a);
}

SizeTest operator|(const SizeTest &a, const SizeTest &b) {
  if (a.value && b.value)
    return {*a.builder, a.builder->make<arith::OrIOp>(a.value, b.value)};
  return a.value ? (b.holds ? b : a) : (a.holds ? a : b);
}

Size choose(const SizeTest &test, const Size &ifTrue, const Size &ifFalse) {
  if (!test.value)
    return test.holds ? ifTrue : ifFalse;
  Emitter &b = *test.builder;
  Value first = ifTrue.materialize(b);
  return {b, b.select(test.value, first, ifFalse.materialize(b))};
}

static SizeTest compare(arith::CmpIPredicate predicate, const Size &a, const Size &b) {
  Emitter *emitter = builderOf(a, b);
  if (!emitter || a.value == b.value)
    return arith::applyCmpPredicate(predicate, APInt(64, a.constant, true),
                                    APInt(64, b.constant, true));
  Value left = a.materialize(*emitter);
  return {*emitter, emitter->compare(predicate, left, b.materialize(*emitter))};
}

SizeTest equal(const Size &a, const Size &b) { return compare(arith::CmpIPredicate::eq, a, b); }
SizeTest atMost(const Size &a, const Size &b) { return compare(arith::CmpIPredicate::sle, a, b); }

SizeTest isMultiple(const Size &size, int64_t factor) {
  return equal(size / factor * factor, size);
}

SizeTest isPowerOfTwo(const Size &size) {
  if (!size.value)
    return llvm::isPowerOf2_64(size.constant);
  Size higherBits = build<arith::AndIOp>(*size.builder, size, size - 1);
  return atMost(1, size) & equal(higherBits, 0);
}

SizeTest onEachAxis(ArrayRef<Size> a, ArrayRef<Size> b,
                    function_ref<SizeTest(const Size &, const Size &)> test) {
  if (a.size() != b.size())
    return false;
  SizeTest all = true;
  for (auto [one, other] : llvm::zip(a, b))
    all = all & test(one, other);
  return all;
}

} // namespace hrx
