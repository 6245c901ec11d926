#include "hrx/Dialect/NumberFormat.h"

#include "llvm/ADT/STLExtras.h"

namespace hrx::loom {

using llvm::StringRef;
using enum NumberFormat::Kind;

namespace {
struct NamedFormat {
  StringRef name;
  /// Empty where a schema may name the format, but hrxc cannot decode it.
  std::optional<NumberFormat> format;
};
} // namespace

static constexpr NamedFormat namedFormats[] = {
    {"none", {}},
    {"f64", {{Ieee, 64}}},
    {"f32", {{Ieee, 32}}},
    {"tf32", {}},
    {"f16", {{Ieee, 16}}},
    {"bf16", {{BFloat, 16}}},
    {"f8e4m3", {{SmallIeee, 8, 3, 7}}},
    {"f8e4m3fn", {{E4M3, 8}}},
    {"f8e4m3fnuz", {{UnsignedZero, 8, 3, 8}}},
    {"f8e5m2", {{E5M2, 8}}},
    {"f8e5m2fnuz", {{UnsignedZero, 8, 2, 16}}},
    {"e8m0", {{ExponentOnly, 8}}},
    {"bf8", {{E5M2, 8}}},
    {"f6e3m2", {{Finite, 6, 2, 3}}},
    {"f6e2m3", {{Finite, 6, 3, 1}}},
    {"bf6", {{Finite, 6, 2, 3}}},
    {"f4e2m1", {{Finite, 4, 1, 1}}},
    {"i8", {{Signed, 8}}},
    {"u8", {{Unsigned, 8}}},
    {"i4", {{Signed, 4}}},
    {"u4", {{Unsigned, 4}}},
    {"ternary", {}},
    {"sign_bit", {}},
    {"codebook_index", {{Unsigned, 8}}},
    {"quant_i8", {{Signed, 8}}},
    {"quant_i6", {{Excess, 6}}},
    {"quant_i4", {{Excess, 4}}},
    {"bfp16ebs8", {}},
};

std::optional<NumberFormat> NumberFormat::named(StringRef name) {
  for (const NamedFormat &row : namedFormats)
    if (row.name == name)
      return row.format;
  // Integers have every width from 1 to 32 bits.
  unsigned bits = 0;
  bool isSigned = name.consume_front("i");
  if ((!isSigned && !name.consume_front("u")) || name.getAsInteger(10, bits) || bits < 1 ||
      bits > 32)
    return std::nullopt;
  return NumberFormat{isSigned ? Signed : Unsigned, bits};
}

bool NumberFormat::exists(StringRef name) {
  return named(name) || llvm::is_contained(commonNames(), name);
}

llvm::SmallVector<StringRef> NumberFormat::commonNames() {
  return llvm::to_vector(
      llvm::map_range(namedFormats, [](const NamedFormat &row) { return row.name; }));
}

} // namespace hrx::loom
