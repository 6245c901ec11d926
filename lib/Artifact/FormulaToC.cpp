// A formula as a C expression that fails exactly where `evaluate` does.
#include "FormulaOps.h"

#include <algorithm>

namespace hrx {

std::string cInteger(int64_t value) {
  // The lowest value has no literal.
  return value == INT64_MIN ? "INT64_MIN" : std::to_string(value);
}

std::string Formula::toC(std::span<const std::string> values, const std::string &prefix,
                         std::set<std::string> &functions) const {
  struct Function {
    Op op;
    std::string_view name;
    std::string_view result;
    /// When there is no result. It may set `r`.
    std::string_view failure;
  };
  constexpr std::string_view badDivision = "b == 0 || (a == INT64_MIN && b == -1)";
  // Plain operators get functions too, so that no constant operand draws a compiler's warning.
  static constexpr Function table[] = {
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
      {Op::ShiftRight, "shr", "a >> b", "b < 0 || b > 63"},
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
  };

  auto define = [&](Op op) {
    const Function &function = *std::ranges::find(table, op, &Function::op);
    std::string name = prefix + std::string(function.name);
    std::string text = "static inline int64_t " + name + "(int *ok, int64_t a" +
                       (op >= Op::BitOr ? ", int64_t b) {\n" : ") {\n");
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
