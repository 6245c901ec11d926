#include "hrx/Host/Array.h"
#include "hrx/Host/ScalarText.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

using namespace hrx;
using namespace hrx::host;
using testing::HasSubstr;

static std::string failureOf(const auto &result) { return result ? "" : result.failure().message; }

TEST(ScalarText, Integers) {
  std::tuple<const char *, const char *, int64_t> cases[] = {
      {"i1", "true", 1},
      {"i1", "false", 0},
      {"i32", "-0x10", -16},
      {"index", "010", 10},
      {"i64", "18446744073709551615", -1},
      {"i64", "-9223372036854775808", INT64_MIN}};
  for (auto [type, text, value] : cases)
    EXPECT_EQ(parseScalar(type, text)->as.integer, value) << text;
}

TEST(ScalarText, Floats) {
  EXPECT_EQ(parseScalar("f32", "-2.5e-1")->as.real, -0.25);
  EXPECT_EQ(parseScalar("bf16", "-inf")->as.real, -INFINITY);
  EXPECT_TRUE(std::isnan(parseScalar("f16", "nan")->as.real));
  EXPECT_EQ(parseScalar("f32", "bits:0x7fc00001")->kind, HRX_VALUE_BITS);
  EXPECT_EQ(parseScalar("f32", "bits:0x7fc00001")->as.bits, 0x7fc00001U);
}

TEST(ScalarText, Failures) {
  std::array<const char *, 3> cases[] = {
      {"i32", "1.5", "expected an integer of type i32, but found '1.5'"},
      {"i32", "true", "expected an integer"},
      {"i32", "", "expected an integer"},
      {"i32", "--1", "expected an integer"},
      {"i32", "18446744073709551615", "out of range for i32"},
      {"offset", "9223372036854775808", "out of range for offset"},
      {"i64", "-9223372036854775809", "out of range for i64"},
      {"f64", "1e999", "out of range for f64"},
      {"f32", "0x3f800000", "expected a number"},
      {"buffer", "1", "not a known scalar type"}};
  for (auto [type, text, message] : cases)
    EXPECT_THAT(failureOf(parseScalar(type, text)), HasSubstr(message));
}

TEST(Array, ShapesAndTypes) {
  for (const char *text : {"16x4xf32", "0xi8", "bf16", "1x0x3xf8E4M3"})
    EXPECT_EQ(describeShapeAndType(*parseShapeAndType(text)), text);
  for (const char *text : {"", "16", "16x", "-1xf32", "4xfloat"})
    EXPECT_THAT(failureOf(parseShapeAndType(text)), HasSubstr("such as 16x4xf32")) << text;
  EXPECT_THAT(failureOf(parseShapeAndType("4294967296x4294967296xi8")), HasSubstr("overflows"));
}

template <typename T>
static std::string printed(const char *shapeAndType, std::initializer_list<T> elements) {
  Array array = *parseShapeAndType(shapeAndType);
  array.bytes.assign(reinterpret_cast<const char *>(elements.begin()), elements.size() * sizeof(T));
  std::ostringstream out;
  printElements(out, array);
  return out.str();
}

TEST(Array, Printing) {
  EXPECT_EQ(printed<int8_t>("2x2xi8", {1, -2, 3, -128}), "1 -2\n3 -128\n");
  EXPECT_EQ(printed<int8_t>("u8", {-1}), "255\n");
  EXPECT_EQ(printed<float>("6xf32", {0.1F, -0.0F, 100, 16777216, -INFINITY, NAN}),
            "0.1 -0 100 16777216 -inf nan\n");
  EXPECT_EQ(printed<double>("1xf64", {0.1 + 0.2}), "0.30000000000000004\n");
  EXPECT_EQ(printed<uint16_t>("3xf16", {0x2e66, 0x3c01, 0x7bff}), "0.1 1.001 65504\n");
  EXPECT_EQ(printed<uint16_t>("2xbf16", {0x3dcd, 0x4381}), "0.1 258\n");
}

TEST(Npy, EveryTruncationIsRefused) {
  std::string file = encodeNpy({findElementType("i16"), {2, 1}, "abcd"});
  EXPECT_EQ(decodeNpy(file)->bytes, "abcd");
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_FALSE(decodeNpy(file.substr(0, size))) << size;
}

TEST(Npy, NamesABadHeader) {
  std::array<const char *, 3> cases[] = {
      {"\x01", "\x04", "version 4"},
      {"False", "Maybe", "fortran_order"},
      {"(2,", "(-2", "no valid shape"},
      {"(2,", "(3,", "3xi16 takes 6 bytes, but the .npy file holds 4"}};
  for (auto [from, to, message] : cases) {
    std::string file = encodeNpy({findElementType("i16"), {2}, "abcd"});
    file.replace(file.find(from), std::strlen(from), to);
    EXPECT_THAT(failureOf(decodeNpy(file)), HasSubstr(message));
  }
}
