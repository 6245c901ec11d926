// A formula as a C expression that fails exactly where `evaluate` does.
#include "FormulaOps.h"

#include "hrx/Artifact/ArgumentType.h"

#include <algorithm>

namespace hrx {

std::string cInteger(int64_t value) {
  // The lowest value has no literal.
  return value == INT64_MIN ? "INT64_MIN" : std::to_string(value);
}

/// The constants that the functions on a float type's encodings share. Those functions use only
/// integers, since a user may well compile the header with -ffast-math.
static std::string layoutOf(const DataType &type) {
  uint64_t sign = uint64_t{1} << (type.bits - 1), one = uint64_t{1} << type.fractionBits;
  return "  const int64_t fraction = " + std::to_string(type.fractionBits) +
         ", rebias = " + std::to_string(1024 - sign / one / 2) +
         ", sign = " + std::to_string(sign) +
         ", overflow = " + std::to_string(sign - (type.hasInfinity ? one : 1)) +
         ";\n  const int64_t one = INT64_C(1) << fraction, infinity = INT64_C(2047) << 52;\n";
}

static std::string widening(std::string_view type) {
  return layoutOf(*findArgumentType(type)) + R"(  int64_t wide = a & (sign - 1), shift = 0;
  if (wide >= overflow) {
    wide = wide == overflow ? infinity : infinity | INT64_C(1) << 51;
  } else if (wide != 0) {
    while (wide << shift < one)
      ++shift;
    wide = (wide << shift << (52 - fraction)) + ((rebias - shift) << 52);
  }
)";
}

std::string cFloatEncoding(const DataType &type, const std::string &value,
                           const std::string &prefix, std::set<std::string> &functions) {
  std::string name = prefix + "encode_" + std::string(type.name);
  std::string text = "static inline int64_t " + name + R"((int *ok, double value) {
  int64_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
)";
  if (type.bits == 64)
    text += "  (void)ok;\n  return bits;\n}\n";
  else
    text += layoutOf(type) +
            R"(  const int64_t wide = bits & INT64_MAX, exponent = (wide >> 52) - rebias;
  const int64_t significand = (wide & ((INT64_C(1) << 52) - 1)) | INT64_C(1) << 52;
  const int64_t dropped = 52 - fraction + (exponent < 1 ? 1 - exponent : 0);
  int64_t narrow = 0;
  if (wide >= infinity) {
    narrow = wide == infinity ? overflow : overflow | one >> 1;
    if (wide == infinity && overflow == sign - 1)
      *ok = 0;
  } else if (dropped < 54) {
    narrow = (significand + (INT64_C(1) << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    narrow += exponent < 1 ? 0 : (exponent - 1) * one;
    if (narrow >= overflow)
      *ok = 0;
  }
  return bits < 0 ? narrow | sign : narrow;
}
)";
  functions.insert(text);
  return name + "(&ok, " + value + ")";
}

std::string Formula::toC(std::span<const std::string> values, const std::string &prefix,
                         std::set<std::string> &functions) const {
  struct Function {
    Op op;
    std::string_view name;
    std::string_view result;
    /// When there is no result. It may set `r`.
    std::string_view failure;
    /// Statements that `result` needs.
    std::string preamble;
  };
  constexpr std::string_view badDivision = "b == 0 || (a == INT64_MIN && b == -1)";
  constexpr std::string_view badShift = "b < 0 || b > 63";
  constexpr std::string_view signedWide = "a & sign ? wide | INT64_MIN : wide";
  constexpr const char *asUnsigned = "  const uint64_t x = (uint64_t)a, y = (uint64_t)b;\n";
  constexpr const char *ranks =
      "  const int64_t x = a & INT64_MAX, y = b & INT64_MAX, infinity = INT64_C(2047) << 52;\n"
      "  const int ordered = x <= infinity && y <= infinity;\n";
  // Plain operators get functions too, so that no constant operand draws a compiler's warning.
  static const Function table[] = {
      {Op::Negate, "negate", "-a", "a == INT64_MIN"},
      {Op::Not, "not", "a == 0"},
      {Op::Complement, "complement", "~a"},
      {Op::Abs, "abs", "a < 0 ? -a : a", "a == INT64_MIN"},
      {Op::PowerOfTwo, "power_of_two", "a > 0 && (a & (a - 1)) == 0"},
      {Op::BitOr, "or", "a | b"},
      {Op::BitXor, "xor", "a ^ b"},
      {Op::BitAnd, "and", "a & b"},
      {Op::Equal, "eq", "a == b"},
      {Op::NotEqual, "ne", "a != b"},
      {Op::Less, "lt", "a < b"},
      {Op::LessEqual, "le", "a <= b"},
      {Op::Greater, "gt", "a > b"},
      {Op::GreaterEqual, "ge", "a >= b"},
      {Op::ShiftLeft, "shl", "r",
       "b < 0 || b > 63 || __builtin_mul_overflow(a, UINT64_C(1) << b, &r)"},
      {Op::ShiftRight, "shr", "a >> b", badShift},
      {Op::Add, "add", "r", "__builtin_add_overflow(a, b, &r)"},
      {Op::Subtract, "sub", "r", "__builtin_sub_overflow(a, b, &r)"},
      {Op::Multiply, "mul", "r", "__builtin_mul_overflow(a, b, &r)"},
      {Op::Divide, "div", "a / b", badDivision},
      {Op::Remainder, "rem", "b == -1 ? 0 : a % b", "b == 0"},
      {Op::Min, "min", "a < b ? a : b"},
      {Op::Max, "max", "a > b ? a : b"},
      {Op::CeilDivide, "ceildiv", "a / b + (a % b != 0 && (a < 0) == (b < 0))", badDivision},
      {Op::FloorDivide, "floordiv", "a / b - (a % b != 0 && (a < 0) != (b < 0))", badDivision},
      {Op::UnsignedLess, "ult", "(a < 0) == (b < 0) ? a < b : b < 0"},
      {Op::UnsignedLessEqual, "ule", "(a < 0) == (b < 0) ? a <= b : b < 0"},
      {Op::SignExtend, "sext", "(int64_t)((uint64_t)a << (64 - b)) >> (64 - b)", "b < 1 || b > 64"},
      {Op::ZeroExtend, "zext", "b == 64 ? a : a & (INT64_MAX >> (63 - b))", "b < 1 || b > 64"},
      {Op::WrapAdd, "wrap_add", "(int64_t)(x + y)", "", asUnsigned},
      {Op::WrapSubtract, "wrap_sub", "(int64_t)(x - y)", "", asUnsigned},
      {Op::WrapMultiply, "wrap_mul", "(int64_t)(x * y)", "", asUnsigned},
      {Op::WrapShiftLeft, "wrap_shl", "(int64_t)(x << y)", badShift, asUnsigned},
      {Op::WrapAbs, "wrap_abs", "a < 0 && a != INT64_MIN ? -a : a"},
      {Op::UnsignedDivide, "udiv", "(int64_t)(x / y)", "b == 0", asUnsigned},
      {Op::UnsignedRemainder, "urem", "(int64_t)(x % y)", "b == 0", asUnsigned},
      {Op::UnsignedCeilDivide, "uceildiv", "(int64_t)(x / y + (x % y != 0))", "b == 0", asUnsigned},
      {Op::UnsignedShiftRight, "ushr", "(int64_t)(x >> y)", badShift, asUnsigned},
      {Op::UnsignedMin, "umin", "x < y ? a : b", "", asUnsigned},
      {Op::UnsignedMax, "umax", "x > y ? a : b", "", asUnsigned},
      {Op::CountOnes, "ctpop", "__builtin_popcountll((uint64_t)a)"},
      {Op::LeadingZeros, "ctlz", "a == 0 ? 64 : __builtin_clzll((uint64_t)a)"},
      {Op::TrailingZeros, "cttz", "a == 0 ? 64 : __builtin_ctzll((uint64_t)a)"},
      {Op::WidenF16, "f16", signedWide, "", widening("f16")},
      {Op::WidenBF16, "bf16", signedWide, "", widening("bf16")},
      {Op::WidenF32, "f32", signedWide, "", widening("f32")},
      {Op::FloatLess, "flt", "ordered && (a < 0 ? -x : x) < (b < 0 ? -y : y)", "", ranks},
      {Op::FloatLessEqual, "fle", "ordered && (a < 0 ? -x : x) <= (b < 0 ? -y : y)", "", ranks},
  };

  auto define = [&](Op op) {
    const Function &function = *std::ranges::find(table, op, &Function::op);
    std::string name = prefix + std::string(function.name);
    std::string text = "static inline int64_t " + name + "(int *ok, int64_t a" +
                       (op >= Op::BitOr ? ", int64_t b) {\n" : ") {\n");
    text += function.preamble;
    if (function.result == "r")
      text += "  int64_t r = 0;\n";
    text += function.failure.empty()
                ? "  (void)ok;\n"
                : "  if (" + std::string(function.failure) + ")\n    return *ok = 0;\n";
    functions.insert(text + "  return " + std::string(function.result) + ";\n}\n");
    return name;
  };

  std::vector<std::string> stack;
  auto pop = [&] {
    std::string top = std::move(stack.back());
    stack.pop_back();
    return top;
  };
  // A choice leaves its test and both branches on the stack, to be joined where its jump lands.
  std::vector<size_t> choiceEnds;
  for (size_t next = 0; next < steps.size();) {
    auto [op, operand] = steps[next++];
    if (op == Op::Jump) {
      choiceEnds.push_back(operand);
    } else if (op == Op::Constant || op == Op::Name) {
      stack.push_back(op == Op::Name ? values[operand] : cInteger(operand));
    } else if (op != Op::JumpIfZero) {
      std::string second = op >= Op::BitOr ? ", " + pop() : "";
      stack.back() = define(op) + "(&ok, " + stack.back() + second + ")";
    }
    for (; !choiceEnds.empty() && choiceEnds.back() == next; choiceEnds.pop_back()) {
      std::string ifZero = pop(), ifNonZero = pop();
      stack.back() = "(" + stack.back() + " != 0 ? " + ifNonZero + " : " + ifZero + ")";
    }
  }
  return pop();
}

} // namespace hrx
