#include "hrx/Support/DataType.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

using namespace hrx;

TEST(DataType, SingleRoundsAsTheHostDoes) {
  const DataType &single = *findScalarType("f32");
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (int i = 0; i < 100000; ++i) {
    // 26 bits make one value in eight a tie.
    double value = std::ldexp(int64_t(random()) >> 37, int(random() % 300) - 185);
    auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    ASSERT_EQ(encodeFloat(single, value), bits) << value;
    ASSERT_EQ(decodeFloat(single, bits), static_cast<float>(value));
  }
}

TEST(DataType, NarrowFloats) {
  std::tuple<const char *, double, uint64_t> largest[] = {{"f16", 65504, 0x7bff},
                                                          {"bf16", 0x1.fep127, 0x7f7f},
                                                          {"f8E4M3", 448, 0x7e},
                                                          {"f8E5M2", 57344, 0x7b}};
  for (auto [name, value, top] : largest) {
    const DataType &type = *findScalarType(name);
    EXPECT_EQ(decodeFloat(type, top), value);
    EXPECT_EQ(std::isinf(decodeFloat(type, encodeFloat(type, value * 2))), type.hasInfinity);
    EXPECT_TRUE(std::isnan(decodeFloat(type, encodeFloat(type, NAN))));
    for (uint64_t bits = 0; bits < top; ++bits) {
      double tie = (decodeFloat(type, bits) + decodeFloat(type, bits + 1)) / 2;
      ASSERT_EQ(encodeFloat(type, decodeFloat(type, bits)), bits) << name;
      ASSERT_EQ(encodeFloat(type, tie), bits + bits % 2) << name;
    }
  }
}
