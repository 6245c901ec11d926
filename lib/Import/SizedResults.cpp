#include "SizedResults.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hrx {

SizedResults::SizedResults(Parser &p, function_ref<LoomTypes()> read) : p(p) {
  llvm::SaveAndRestore open(p.openNames, p.resultNames);
  types = read();
}

bool SizedResults::hasOpenSizes() const {
  return llvm::any_of(types, std::mem_fn(&LoomType::hasOpenSize));
}

void SizedResults::check(ArrayRef<Operand> values) const {
  p.demandCount(int64_t(types.size()), int64_t(values.size()), "result types");
  p.checkResults(values, types);
}

void SizedResults::demandSameSizes(ArrayRef<Operand> values, ArrayRef<Operand> first) const {
  for (auto [type, value, start] : llvm::zip(types, values, first))
    if (type.hasOpenSize())
      p.requireSupported(sameType(value.type, start.type), *p.op,
                         "a vector whose size changes within a loop");
}

SmallVector<Value> SizedResults::withFirstSizes(ValueRange values, ArrayRef<Operand> first) const {
  SmallVector<Value> pinned = values;
  for (const LoomType &type : llvm::make_filter_range(types, std::mem_fn(&LoomType::hasOpenSize)))
    for (const Size &size : type.extents)
      for (auto [name, value, start] : llvm::zip(p.resultNames, pinned, first))
        if (size.name && !size.value && size.name->text == name->text)
          value = start.value;
  return pinned;
}

Operands SizedResults::finish(ValueRange values) const {
  LoomTypes fixed = types;
  p.fixShapes(fixed, p.resultNames, values);
  Operands results;
  for (auto [value, type] : llvm::zip(values, fixed))
    results.push_back({value, type});
  return results;
}

} // namespace hrx
