#include "FormulaOps.h"

#include <algorithm>
#include <array>
#include <bit>

namespace hrx {

/// Wide enough for every result, so that one test after each step finds any overflow.
using Wide = __int128;

static Wide floorDivide(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

Formula::Formula() : source("0"), steps{{Op::Constant, 0}} {}

bool Formula::reads(size_t name) const {
  return std::ranges::any_of(steps, [&](const Step &step) {
    return step.op == Op::Name && static_cast<size_t>(step.operand) == name;
  });
}

Result<int64_t> Formula::evaluate(std::span<const int64_t> values) const {
  auto fail = [&](const std::string &what) { return Failure{what + " in '" + source + "'"}; };
  std::array<int64_t, maxNesting + 1> stack;
  size_t depth = 0;
  for (size_t next = 0; next < steps.size();) {
    auto [op, operand] = steps[next++];
    int64_t b = op >= Op::BitOr ? stack[--depth] : 0;
    int64_t a = op >= Op::JumpIfZero ? stack[--depth] : 0;

    if (b == 0 &&
        (op == Op::Divide || op == Op::Remainder || op == Op::CeilDivide || op == Op::FloorDivide))
      return fail("division by zero");
    if ((op == Op::ShiftLeft || op == Op::ShiftRight) && (b < 0 || b > 63))
      return fail("shift by " + std::to_string(b));
    if ((op == Op::SignExtend || op == Op::ZeroExtend) && (b < 1 || b > 64))
      return fail("extension from " + std::to_string(b) + " bits");

    Wide result = 0;
    // clang-format off
    switch (op) {
    case Op::Jump: next = operand; continue;
    case Op::JumpIfZero: next = a == 0 ? operand : next; continue;
    case Op::Constant: result = operand; break;
    case Op::Name: result = values[operand]; break;
    case Op::Negate: result = -Wide{a}; break;
    case Op::Not: result = a == 0; break;
    case Op::Complement: result = ~a; break;
    case Op::Abs: result = std::max(Wide{a}, -Wide{a}); break;
    case Op::PowerOfTwo: result = a > 0 && std::has_single_bit(uint64_t(a)); break;
    case Op::BitOr: result = a | b; break;
    case Op::BitXor: result = a ^ b; break;
    case Op::BitAnd: result = a & b; break;
    case Op::Equal: result = a == b; break;
    case Op::NotEqual: result = a != b; break;
    case Op::Less: result = a < b; break;
    case Op::LessEqual: result = a <= b; break;
    case Op::Greater: result = a > b; break;
    case Op::GreaterEqual: result = a >= b; break;
    case Op::ShiftLeft: result = Wide{a} << b; break;
    case Op::ShiftRight: result = a >> b; break;
    case Op::Add: result = Wide{a} + b; break;
    case Op::Subtract: result = Wide{a} - b; break;
    case Op::Multiply: result = Wide{a} * b; break;
    case Op::Divide: result = Wide{a} / b; break;
    case Op::Remainder: result = Wide{a} % b; break;
    case Op::Min: result = std::min(a, b); break;
    case Op::Max: result = std::max(a, b); break;
    case Op::CeilDivide: result = -floorDivide(-Wide{a}, b); break;
    case Op::FloorDivide: result = floorDivide(a, b); break;
    case Op::UnsignedLess: result = uint64_t(a) < uint64_t(b); break;
    case Op::UnsignedLessEqual: result = uint64_t(a) <= uint64_t(b); break;
    case Op::SignExtend: result = a << (64 - b) >> (64 - b); break;
    case Op::ZeroExtend: result = int64_t(uint64_t(a) << (64 - b) >> (64 - b)); break;
    }
    // clang-format on
    if (result != static_cast<int64_t>(result))
      return fail("overflow of 64 bits");
    stack[depth++] = static_cast<int64_t>(result);
  }
  return stack[0];
}

} // namespace hrx
