#include "Algebra.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace hrx::touched {

static constexpr unsigned maxDepth = 40;
static constexpr size_t maxOperands = 48;

// The ends of a range are exact up to `largest`. Past that they move inwards to it, or outwards to
// `infinity`, which no sum of exact ends can bring back.
static constexpr Wide largest = Wide{1} << 90;
static constexpr Wide infinity = Wide{1} << 110;

static Wide asLowEnd(Wide end) { return end < -largest ? -infinity : std::min(end, largest); }
static Wide asHighEnd(Wide end) { return -asLowEnd(-end); }
static Wide magnitude(Wide value) { return value < 0 ? -value : value; }
static Wide floorDivide(Wide a, Wide b) { return a / b - (a % b < 0); }

static Wide multiplyEnds(Wide a, Wide b) {
  if (double(magnitude(a)) * double(magnitude(b)) < 0x1p100)
    return a * b;
  return (a < 0) == (b < 0) ? infinity : -infinity;
}

static int64_t narrow(Wide value) {
  if (value != int64_t(value))
    throw TooComplex();
  return int64_t(value);
}

void Node::Profile(llvm::FoldingSetNodeID &key) const {
  key.AddInteger(unsigned(kind));
  key.AddInteger(number);
  for (Expr operand : operands)
    key.AddInteger(operand->id);
  for (int64_t scale : scales)
    key.AddInteger(scale);
}

Linear &Linear::add(Expr expr, Wide scale) {
  if (expr->kind == Kind::Sum) {
    Wide factor = narrow(scale);
    if (magnitude(constant += factor * expr->number) > largest)
      throw TooComplex();
    for (auto [atom, own] : llvm::zip(expr->operands, expr->scales))
      add(atom, factor * own);
    return *this;
  }
  auto *at = llvm::find_if(terms, [&](Term term) { return term.atom->id >= expr->id; });
  if (at == terms.end() || at->atom != expr)
    at = terms.insert(at, {expr, 0});
  if (narrow(at->scale += scale) == 0)
    terms.erase(at);
  return *this;
}

Wide Linear::scaleOf(Expr atom) const {
  const Term *found = llvm::find_if(terms, [&](Term term) { return term.atom == atom; });
  return found == terms.end() ? 0 : found->scale;
}

Linear Linear::with(Term term, Expr expr) const {
  return Linear(*this).add(term.atom, -term.scale).add(expr, term.scale);
}

Wide Linear::min() const {
  Wide end = asLowEnd(constant);
  for (auto [atom, scale] : terms)
    end = asLowEnd(end + asLowEnd(multiplyEnds(scale, scale > 0 ? atom->min : atom->max)));
  return end;
}

Wide Linear::max() const {
  Wide end = asHighEnd(constant);
  for (auto [atom, scale] : terms)
    end = asHighEnd(end + asHighEnd(multiplyEnds(scale, scale > 0 ? atom->max : atom->min)));
  return end;
}

SmallVector<Expr> conjunctsOf(Expr truth) {
  return SmallVector<Expr>(truth->kind == Kind::All ? ArrayRef(truth->operands) : ArrayRef(truth));
}

// Leaves

Expr Algebra::intern(Node node) {
  // These never throw, so that whatever is too complex can become an unknown.
  bool isLeaf = node.operands.empty();
  if (!isLeaf && --stepsLeft <= 0)
    throw TooComplex();
  bool isShared = node.kind == Kind::Sum || node.kind > Kind::Unknown;
  void *place = nullptr;
  if (isShared) {
    llvm::FoldingSetNodeID key;
    node.Profile(key);
    if (Expr found = known.FindNodeOrInsertPos(key, place))
      return found;
  }
  node.id = nodes.size();
  for (Expr operand : node.operands) {
    node.depth = std::max(node.depth, operand->depth + 1);
    node.varies |= operand->varies;
    node.hasUnknown |= operand->hasUnknown;
  }
  if (node.depth > maxDepth || node.operands.size() > maxOperands)
    throw TooComplex();
  Node &kept = nodes.emplace_back(std::move(node));
  if (isShared)
    known.InsertNode(&kept, place);
  return &kept;
}

Expr Algebra::make(Kind kind, ArrayRef<Expr> operands, Wide min, Wide max) {
  if (min == max && magnitude(min) <= INT64_MAX)
    return constant(min);
  return intern({.kind = kind,
                 .operands = SmallVector<Expr, 2>(operands),
                 .min = asLowEnd(min),
                 .max = asHighEnd(max),
                 .varies = kind == Kind::Variable});
}

Expr Algebra::constant(Wide value) {
  return intern({.number = narrow(value), .min = value, .max = value});
}

Expr Algebra::input(size_t position, int64_t min, int64_t max) {
  if (min == max)
    return constant(min);
  return intern({.kind = Kind::Input, .number = int64_t(position), .min = min, .max = max});
}

Expr Algebra::variable(Expr max) {
  return make(Kind::Variable, max, 0, std::max<Wide>(max->max, 0));
}

Expr Algebra::unknown(int64_t min, int64_t max) {
  return intern(
      {.kind = Kind::Unknown, .min = min, .max = max, .varies = true, .hasUnknown = true});
}

// Arithmetic

Expr Algebra::sum(const Linear &linear) {
  if (linear.constant == 0 && linear.terms.size() == 1 && linear.terms.front().scale == 1)
    return linear.terms.front().atom;
  Node node{.number = narrow(linear.constant), .min = linear.min(), .max = linear.max()};
  for (auto [atom, scale] : linear.terms) {
    node.operands.push_back(atom);
    node.scales.push_back(narrow(scale));
  }
  return intern(std::move(node));
}

/// Divides the terms by what they share, with the sign that makes the first positive.
static int64_t takeFactor(Linear &linear) {
  uint64_t shared = 0;
  for (Linear::Term term : linear.terms)
    shared = std::gcd(shared, uint64_t(magnitude(term.scale)));
  Wide factor = shared != 0 && linear.terms.front().scale < 0 ? -Wide{shared} : Wide{shared};
  for (Linear::Term &term : linear.terms)
    term.scale /= factor;
  return narrow(factor);
}

Split Algebra::split(Expr expr) {
  Linear fixed(expr), varying;
  for (Linear::Term term : fixed.terms)
    if (term.atom->varies)
      varying.terms.push_back(term);
  llvm::erase_if(fixed.terms, [](Linear::Term term) { return term.atom->varies; });
  int64_t scale = takeFactor(varying);
  return {sum(fixed), scale, sum(varying)};
}

/// Constants are multiplied out, so that the copies of an unrolled access share their product.
Expr Algebra::mul(Expr a, Expr b) {
  if (a->constant() || b->constant())
    return a->constant() ? mul(b, a->number) : mul(a, b->number);
  Linear left(a), right(b);
  Wide leftConstant = std::exchange(left.constant, 0);
  Wide rightConstant = std::exchange(right.constant, 0);
  Linear total = Linear().add(b, leftConstant).add(sum(left), rightConstant);
  Wide factor = Wide{takeFactor(left)} * takeFactor(right);
  Expr x = sum(left), y = sum(right);
  if (x->id > y->id)
    std::swap(x, y);
  auto [min, max] = std::minmax({multiplyEnds(x->min, y->min), multiplyEnds(x->min, y->max),
                                 multiplyEnds(x->max, y->min), multiplyEnds(x->max, y->max)});
  return sum(total.add(make(Kind::Product, {x, y}, min, max), narrow(factor)));
}

/// `a` as a number of divisors and a rest, where that helps. What varies otherwise stays whole,
/// since a guard may bound it.
std::optional<std::pair<Expr, Expr>> Algebra::takeMultiples(Expr a, Expr divisor) {
  if (!divisor->constant())
    return std::nullopt;
  Linear count, rest(a);
  count.constant = floorDivide(rest.constant, divisor->number);
  for (auto [atom, scale] : rest.terms)
    if (scale % divisor->number == 0)
      count.add(atom, scale / divisor->number);
  Expr whole = sum(count);
  rest.add(whole, -divisor->number);
  bool isLeftOver = rest.min() >= 0 && rest.max() < divisor->number;
  if (whole->constant() == 0 || (!isLeftOver && (a->varies || whole->constant())))
    return std::nullopt;
  return std::pair(whole, sum(rest));
}

Expr Algebra::quotient(Expr a, Expr divisor) {
  divisor = max(divisor, constant(1));
  if (divisor->constant() == 1)
    return a;
  if (auto parts = takeMultiples(a, divisor))
    return add(parts->first, quotient(parts->second, divisor));
  Wide least = std::max<Wide>(divisor->min, 1);
  auto divide = [&](Wide end, bool isOutwards) {
    return magnitude(end) == infinity ? end : floorDivide(end, isOutwards ? least : divisor->max);
  };
  return make(Kind::Quotient, {a, divisor}, divide(a->min, a->min < 0),
              divide(a->max, a->max >= 0));
}

Expr Algebra::remainder(Expr a, Expr divisor) {
  divisor = max(divisor, constant(1));
  if (a->min >= 0 && a->max < divisor->min)
    return a;
  if (auto parts = takeMultiples(a, divisor))
    return remainder(parts->second, divisor);
  Wide most = divisor->max - 1;
  return make(Kind::Remainder, {a, divisor}, 0, a->min >= 0 ? std::min(most, a->max) : most);
}

Expr Algebra::extremum(Kind kind, Expr a, Expr b) {
  bool isMin = kind == Kind::Min;
  if (provesAtMost(a, b))
    return isMin ? a : b;
  if (provesAtMost(b, a))
    return isMin ? b : a;
  if (a->id > b->id)
    std::swap(a, b);
  // min(n - 1, m - 1) is min(n, m) - 1, whose constant cancels against an element's size.
  if (Wide shared = Linear(a->constant() ? b : a).constant;
      shared == -1 && (a->constant() || b->constant() || Linear(b).constant == shared))
    return add(extremum(kind, add(a, 1), add(b, 1)), -1);
  auto pick = [&](Wide x, Wide y) { return isMin ? std::min(x, y) : std::max(x, y); };
  return make(kind, {a, b}, pick(a->min, b->min), pick(a->max, b->max));
}

Expr Algebra::select(Expr truth, Expr ifTrue, Expr ifFalse) {
  if (truth->constant() || ifTrue == ifFalse)
    return truth->constant() == 0 ? ifFalse : ifTrue;
  return make(Kind::Select, {truth, ifTrue, ifFalse}, std::min(ifTrue->min, ifFalse->min),
              std::max(ifTrue->max, ifFalse->max));
}

// Truths

/// Whether the term is the lower of two, so that a sum with it is at least 0 only if it is with
/// either.
static bool isLowerOfTwo(Linear::Term term) {
  return term.atom->kind == (term.scale > 0 ? Kind::Min : Kind::Max);
}

static bool provesNonNegative(const Linear &linear, int &steps) {
  if (linear.min() >= 0)
    return true;
  if (linear.max() < 0 || --steps < 0)
    return false;
  auto provesWith = [&](Linear::Term term) {
    return [&, term](Expr operand) { return provesNonNegative(linear.with(term, operand), steps); };
  };
  if (const auto *term = llvm::find_if(linear.terms, isLowerOfTwo); term != linear.terms.end())
    return llvm::all_of(term->atom->operands, provesWith(*term));
  for (Linear::Term term : llvm::reverse(linear.terms)) {
    Expr atom = term.atom;
    if (atom->kind == Kind::Min || atom->kind == Kind::Max)
      return llvm::any_of(atom->operands, provesWith(term));
    if (atom->kind != Kind::Quotient || !atom->operands[1]->constant())
      continue;
    // Multiply by the divisor d. Then d * (x / d) lies from x - d + 1 to x, and the sum, a multiple
    // of d, is at least 0 if it is above -d.
    Wide divisor = atom->operands[1]->number, rounding = std::max<Wide>(term.scale, 0);
    Linear scaled;
    scaled.constant = narrow(linear.constant - rounding) * divisor + rounding + divisor - 1;
    for (Linear::Term other : linear.terms)
      if (other.atom != atom)
        scaled.add(other.atom, other.scale * divisor);
    return provesNonNegative(scaled.add(atom->operands[0], term.scale), steps);
  }
  return false;
}

bool Algebra::provesAtMost(Expr a, Expr b) {
  if (a == b || a->max <= b->min)
    return true;
  constexpr int maxSteps = 16;
  int steps = maxSteps;
  try {
    bool isProven = provesNonNegative(Linear(b).add(a, -1), steps);
    stepsLeft -= maxSteps - steps;
    return isProven;
  } catch (const TooComplex &) {
    return false;
  }
}

Expr Algebra::nonNegative(const Linear &linear) {
  if (linear.min() >= 0 || linear.max() < 0)
    return truth(linear.min() >= 0);
  Expr value = sum(linear);
  if (provesAtMost(constant(0), value))
    return truth(true);
  if (const auto *term = llvm::find_if(linear.terms, isLowerOfTwo); term != linear.terms.end())
    return all({nonNegative(linear.with(*term, term->atom->operands[0])),
                nonNegative(linear.with(*term, term->atom->operands[1]))});
  // x / d >= c is x >= c * d.
  if (auto [atom, scale] = linear.terms.front();
      linear.terms.size() == 1 && scale > 0 && atom->kind == Kind::Quotient && !atom->varies)
    return nonNegative(
        Linear(atom->operands[0]).add(atom->operands[1], floorDivide(linear.constant, scale)));
  return make(Kind::NonNegative, value, 0, 1);
}

Expr Algebra::connect(Kind kind, ArrayRef<Expr> truths) {
  bool isAll = kind == Kind::All;
  auto implies = [](Expr a, Expr b) {
    return a == b || (a->kind == Kind::NonNegative && b->kind == Kind::NonNegative &&
                      Linear(b->operands[0]).add(a->operands[0], -1).min() >= 0);
  };
  auto covers = [&](Expr a, Expr b) { return isAll ? implies(a, b) : implies(b, a); };
  SmallVector<Expr> parts;
  for (Expr given : truths) {
    if (given->constant() == !isAll)
      return given;
    // The parts of one truth do not cover each other.
    if (parts.empty() && given->kind == kind)
      parts.assign(given->operands);
    else if (!given->constant())
      for (Expr part : given->kind == kind ? ArrayRef(given->operands) : ArrayRef(given)) {
        stepsLeft -= int64_t(parts.size() / 4);
        if (llvm::any_of(parts, [&](Expr other) { return covers(other, part); }))
          continue;
        llvm::erase_if(parts, [&](Expr other) { return covers(part, other); });
        parts.push_back(part);
      }
  }
  if (parts.size() < 2)
    return parts.empty() ? truth(isAll) : parts.front();
  llvm::sort(parts, [](Expr a, Expr b) { return a->id < b->id; });
  return make(kind, parts, 0, 1);
}

Expr Algebra::negate(Expr given) {
  if (given->constant())
    return truth(given->number == 0);
  if (given->kind == Kind::NonNegative)
    return atMost(given->operands[0], constant(-1));
  if (given->kind == Kind::Unknown)
    return atMost(given, constant(0));
  SmallVector<Expr> parts;
  for (Expr part : given->operands)
    parts.push_back(negate(part));
  return given->kind == Kind::All ? any(parts) : all(parts);
}

Expr Algebra::rebuild(Expr expr, ArrayRef<Expr> x) {
  switch (expr->kind) {
  case Kind::Sum: {
    Linear linear(constant(expr->number));
    for (auto [operand, scale] : llvm::zip(x, expr->scales))
      linear.add(operand, scale);
    return sum(linear);
  }
  case Kind::Product:
    return mul(x[0], x[1]);
  case Kind::Quotient:
    return quotient(x[0], x[1]);
  case Kind::Remainder:
    return remainder(x[0], x[1]);
  case Kind::Min:
  case Kind::Max:
    return extremum(expr->kind, x[0], x[1]);
  case Kind::Select:
    return select(x[0], x[1], x[2]);
  case Kind::NonNegative:
    return nonNegative(Linear(x[0]));
  case Kind::All:
  case Kind::Any:
    return connect(expr->kind, x);
  default:
    return expr;
  }
}

} // namespace hrx::touched
