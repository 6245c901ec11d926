#include "SizedResults.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hrx {

/// Drops the last lanes, or repeats the last one.
static Value withLanes(Emitter &b, Value vector, int64_t wanted) {
  int64_t found = loom::laneCount(vector.getType());
  if (found == wanted)
    return vector;
  return b.shuffle(vector, vector, llvm::map_to_vector(llvm::seq(wanted), [&](int64_t lane) {
                     return std::min(lane, found - 1);
                   }));
}

SizedResults::SizedResults(Parser &p, function_ref<LoomTypes()> read) : p(p) {
  llvm::SaveAndRestore open(p.openNames, p.resultNames);
  types = read();
  lanes.assign(types.size(), 1);
}

bool SizedResults::hasOpenSizes() const { return llvm::any_of(types, hasOpenSize); }

void SizedResults::note(ArrayRef<Operand> values) {
  for (auto [type, value, most] : llvm::zip(types, values, lanes)) {
    if (!hasOpenSize(type))
      continue;
    most = std::max(most, value.type.lanes());
    for (auto [written, found] : llvm::zip(type.extents, value.type.extents)) {
      if (!written.name)
        continue;
      const auto *named = llvm::find_if(
          p.resultNames, [&](const Token *name) { return name->text == written.name->text; });
      auto [size, isNew] = sizes.try_emplace(named - p.resultNames.begin());
      if (isNew)
        size->second = p.b.i64(found.size);
      else if (size->second && loom::integerValue(size->second) != found.size)
        size->second = nullptr;
    }
  }
}

bool SizedResults::sizesAgree() const {
  return !llvm::is_contained(llvm::make_second_range(sizes), Value());
}

SmallVector<Type> SizedResults::carriers() const {
  SmallVector<Type> result;
  for (auto [type, most] : llvm::zip(types, lanes))
    result.push_back((hasOpenSize(type) ? type.withShape(most) : type).lower(p.context));
  return result;
}

SmallVector<Value> SizedResults::widen(Emitter &b, ValueRange values) const {
  SmallVector<Value> widened;
  for (auto [value, type, most] : llvm::zip(values, types, lanes))
    widened.push_back(hasOpenSize(type) ? withLanes(b, value, most) : value);
  return widened;
}

void SizedResults::pinSizes(MutableArrayRef<Operand> values) const {
  for (auto [position, size] : sizes)
    if (size && position < values.size())
      values[position].value = size;
}

Operands SizedResults::finish(ValueRange carried) const {
  Operands results;
  for (auto [value, type] : llvm::zip(carried, types))
    results.push_back({value, type});
  pinSizes(results);
  LoomTypes fixed = typesOf(results);
  p.fixShapes(fixed, p.resultNames, valuesOf(results));
  for (auto [result, type] : llvm::zip(results, fixed))
    if (hasOpenSize(result.type))
      result = {withLanes(p.b, result.value, loom::laneCount(type.lower(p.context))), type};
  return results;
}

} // namespace hrx
