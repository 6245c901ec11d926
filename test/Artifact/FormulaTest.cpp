#include "hrx/Artifact/Formula.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>

using namespace hrx;
using testing::HasSubstr;

static const std::vector<std::string> names{"n", "row-count", "0"};

/// The value as text, or the failure.
static std::string outcome(const std::string &text) {
  Result<Formula> formula = Formula::parse(text, names);
  if (!formula)
    return formula.failure().message;
  Result<int64_t> value = formula->evaluate(std::vector<int64_t>{1000, -7, 3});
  return value ? std::to_string(*value) : value.failure().message;
}

static std::string repeated(const std::string &text, int count) {
  std::string all;
  while (count-- > 0)
    all += text;
  return all;
}

#pragma clang diagnostic ignored "-Wparentheses"
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#define EXPECT_AS_IN_C(expression) EXPECT_EQ(outcome(#expression), std::to_string(expression))

TEST(Formula, OperatorsAreThoseOfC) {
  int64_t n = 1000;
  EXPECT_AS_IN_C(n - 3 - 2 * 7 + n / 3 % 5);
  EXPECT_AS_IN_C(-n / 7 * 100 + -n % 7);
  EXPECT_AS_IN_C(n << 2 + 1 >> 1);
  EXPECT_AS_IN_C(n | 7 ^ 12 & 0xfa);
  EXPECT_AS_IN_C(n > 3 == n <= 1000 != n >= 1001); // NOLINT(bugprone-chained-comparison)
  EXPECT_AS_IN_C(n || 0 && 0);
  EXPECT_AS_IN_C((n && 5) + (0 || n) + (n && 0));
  EXPECT_AS_IN_C(n < 5 ? 1 : n < 2000 ? n ? 2 : 3 : 4);
  EXPECT_AS_IN_C(~n + !n - -n);
}

TEST(Formula, FunctionsAndNames) {
  std::pair<const char *, int64_t> cases[] = {{"ceildiv(%n, 256)", 4},
                                              {"ceildiv(-7, 2)", -3},
                                              {"ceildiv(-7, -2)", 4},
                                              {"floordiv(-7, 2)", -4},
                                              {"floordiv(8, -2)", -4},
                                              {"min(n, %0) + max(n, 2)", 1003},
                                              {"abs(%row-count)", 7},
                                              {"n %%0", 1},
                                              {"ult(1, -1) + ule(-1, 1)", 1},
                                              {"sext(255, 8)", -1},
                                              {"zext(-1, 8)", 255},
                                              {"zext(-1, 64)", -1},
                                              {"power_of_two(64)", 1},
                                              {"power_of_two(0)", 0},
                                              {"-9223372036854775808", INT64_MIN},
                                              {"-9223372036854775808 % -1", 0},
                                              {"power_of_two(-9223372036854775808)", 0}};
  for (auto [text, value] : cases)
    EXPECT_EQ(outcome(text), std::to_string(value)) << text;
}

TEST(Formula, FunctionsOfVersion2) {
  std::pair<const char *, int64_t> cases[] = {{"wrap_add(9223372036854775807, 1)", INT64_MIN},
                                              {"wrap_sub(-9223372036854775808, 1)", INT64_MAX},
                                              {"wrap_mul(0x100000001, 0x100000000)", 0x100000000},
                                              {"wrap_shl(3, 63)", INT64_MIN},
                                              {"wrap_abs(-9223372036854775808)", INT64_MIN},
                                              {"udiv(-1, 2)", INT64_MAX},
                                              {"urem(-1, 10)", 5},
                                              {"uceildiv(-1, 2)", INT64_MIN},
                                              {"ushr(-1, 60)", 15},
                                              {"umin(-1, 2) - umax(-1, 2)", 3},
                                              {"ctpop(-2)", 63},
                                              {"ctlz(0) + ctlz(1)", 127},
                                              {"cttz(0) + cttz(8)", 67},
                                              {"f16(0xbc00)", std::bit_cast<int64_t>(-1.0)},
                                              {"bf16(1)", std::bit_cast<int64_t>(0x1p-133)},
                                              {"flt(f32(0x80000000), 0)", 0},
                                              {"fle(0, f32(0x80000000))", 1},
                                              {"fle(f16(0x7e00), f16(0x7e00))", 0}};
  for (auto [text, value] : cases) {
    EXPECT_EQ(outcome(text), std::to_string(value)) << text;
    EXPECT_EQ(Formula::parse(text, names)->schemaVersion(), 2) << text;
  }
  EXPECT_EQ(Formula::parse("ceildiv(n, 4)", names)->schemaVersion(), 1);
}

TEST(Formula, EvaluatesOnlyWhatItNeeds) {
  EXPECT_EQ(outcome("(0 && 1 / 0) + (1 || 1 / 0) + (n ? 5 : 1 / 0)"), "6");
}

TEST(Formula, Failures) {
  std::pair<const char *, const char *> cases[] = {{"9223372036854775807 + 1", "overflow"},
                                                   {"-9223372036854775808 / -1", "overflow"},
                                                   {"abs(-9223372036854775808)", "overflow"},
                                                   {"1 << 63", "overflow"},
                                                   {"9223372036854775808", "does not fit"},
                                                   {"n % 0", "division by zero in 'n % 0'"},
                                                   {"1 << 64", "shift by 64"},
                                                   {"ushr(1, -1)", "shift by -1"},
                                                   {"uceildiv(1, 0)", "division by zero"},
                                                   {"sext(1, 0)", "extension from 0 bits"},
                                                   {"m + 1", "unknown name 'm'"},
                                                   {"root(4)", "unknown function 'root'"},
                                                   {"min(1)", "expected ','"},
                                                   {"12ab", "'12ab' is not a number"},
                                                   {"", "expected a value at the end"},
                                                   {"n n", "expected an operator before 'n'"},
                                                   {"n ? 1", "expected ':'"}};
  for (auto [text, message] : cases)
    EXPECT_THAT(outcome(text), HasSubstr(message));
}

TEST(Formula, LimitsNestingButNotLength) {
  auto nest = [](int depth) { return repeated("max(1, ", depth) + "2" + repeated(")", depth); };
  EXPECT_EQ(outcome(nest(Formula::maxNesting)), "2");
  EXPECT_THAT(outcome(nest(Formula::maxNesting + 1)), HasSubstr("nested more than 256"));
  for (const char *opening : {"(", "~", "1 ? 1 : "})
    EXPECT_THAT(outcome(repeated(opening, 100000)), HasSubstr("nested more than 256"));
  EXPECT_EQ(outcome(repeated("1 + ", 100000) + "1"), "100001");
}

TEST(Formula, KnowsWhatItReads) {
  Result<Formula> formula = Formula::parse("1 || %0", names);
  EXPECT_FALSE(formula->reads(0));
  EXPECT_FALSE(formula->reads(1));
  EXPECT_TRUE(formula->reads(2));
}
