#include "Breaches.h"

#include "hrx/Artifact/SanitizerReport.h"
#include "hrx/Transforms/Passes.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

namespace hrx {

static constexpr int64_t wordBytes = 8;
static constexpr int64_t slotWords = 1 + std::tuple_size_v<decltype(Breach::words)>;

/// The innermost position first, then each call that leads there.
static void listPositions(Location location, SmallVectorImpl<std::string> &positions) {
  if (auto call = dyn_cast<CallSiteLoc>(location)) {
    listPositions(call.getCallee(), positions);
    return listPositions(call.getCaller(), positions);
  }
  auto position = location->findInstanceOf<FileLineColLoc>();
  positions.push_back(position ? llvm::formatv("{0}:{1}:{2}", position.getFilename().getValue(),
                                               position.getLine(), position.getColumn())
                               : std::string("<unknown>"));
}

/// An id is a hash, because variants that are compiled apart end up sharing one report.
Value BreachBuilder::siteId(StringRef message) {
  SmallVector<std::string> positions;
  listPositions(b.getLoc(), positions);
  std::string identity = llvm::join_items('\0', kernel.getExportedName(), message,
                                          llvm::join(positions, StringRef("\0", 1)));
  // Not zero, and exact as a JSON number.
  uint64_t id = llvm::xxh3_64bits(identity) >> 12 | 1;
  if (Attribute &site = sites[id]; !site)
    site = b.getArrayAttr({b.getI64IntegerAttr(int64_t(id)), b.getStringAttr(message),
                           b.getStrArrayAttr(llvm::to_vector_of<StringRef>(positions))});
  return b.i64(int64_t(id));
}

const Breach *BreachBuilder::unless(Value holds, StringRef message, ValueRange values) {
  Breach &breach = all.emplace_back(b.make<arith::XOrIOp>(holds, b.integer(holds.getType(), 1)));
  breach.words.fill(b.i64(0));
  breach.words.front() = siteId(message);
  for (auto [word, value] : llvm::zip(llvm::drop_begin(breach.words), values))
    word = isa<FloatType>(value.getType())
               ? b.reinterpret(b.convertFloat(value, b.getF64Type()), b.getI64Type())
               : b.resize(value, 64, /*isSigned=*/!value.getType().isInteger(1));
  return &breach;
}

const Breach *BreachBuilder::onlyIf(Value condition, const Breach *breach) {
  return &all.emplace_back(b.make<arith::AndIOp>(condition, breach->hasFailed), breach->words);
}

Value BreachBuilder::anyFailed(const Breaches &breaches) {
  Value any = b.integer(b.getI1Type(), 0);
  for (const Breach *breach : breaches)
    any = b.createOrFold<arith::OrIOp>(breach->hasFailed, any);
  return any;
}

std::array<Value, 4> BreachBuilder::wordsOfFirst(const Breaches &breaches) {
  std::array<Value, 4> words = breaches.back()->words;
  for (const Breach *breach : llvm::drop_begin(llvm::reverse(breaches)))
    for (auto [word, earlier] : llvm::zip(words, breach->words))
      word = b.select(breach->hasFailed, earlier, word);
  return words;
}

const Breach *BreachBuilder::firstOf(const Breaches &breaches) {
  return &all.emplace_back(anyFailed(breaches), wordsOfFirst(breaches));
}

const Breach *BreachBuilder::transport(const Breach *breach, function_ref<Value(Value)> move) {
  Breach &moved = all.emplace_back(
      b.compare(arith::CmpIPredicate::ne, move(b.resize(breach->hasFailed, 64)), 0));
  llvm::transform(breach->words, moved.words.begin(), move);
  return &moved;
}

Value BreachBuilder::reserveSlot() {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&kernel.getDevice().front());
  return b.make<loom::AllocaOp>(loom::MemorySpace::Private, b.i64(slotWords * wordBytes),
                                wordBytes);
}

void BreachBuilder::store(Value slot, const Breaches &breaches) {
  SmallVector<Value> words{b.resize(anyFailed(breaches), 64)};
  if (!breaches.empty())
    llvm::append_range(words, wordsOfFirst(breaches));
  for (auto [number, word] : llvm::enumerate(words))
    b.make<loom::StoreOp>(word, at(slot, int64_t(number) * wordBytes), Value(), wordBytes);
}

const Breach *BreachBuilder::load(Value slot) {
  int64_t next = 0;
  auto loadNext = [&]() -> Value {
    return b.make<loom::LoadOp>(b.getI64Type(), at(slot, next++ * wordBytes), Value(), wordBytes);
  };
  Breach &breach = all.emplace_back(b.resize(loadNext(), 1));
  std::ranges::generate(breach.words, loadNext);
  return &breach;
}

void BreachBuilder::report(const Breaches &breaches) {
  using enum loom::Ordering;
  hasReports = true;
  std::array<Value, 4> words = wordsOfFirst(breaches);
  Value record = b.make<loom::SharedGlobalOp>(sanitizerReportSymbol, sizeof(SanitizerReport));
  Value earlier = b.make<loom::AtomicExchangeOp>(b.i64(0), words.front(), record, Relaxed,
                                                 loom::Scope::Device, Relaxed);
  b.guarded(b.compare(arith::CmpIPredicate::eq, earlier, 0), {}, [&] {
    auto put = [&](size_t field, size_t number, Value value) {
      size_t bytes = value.getType().getIntOrFloatBitWidth() / 8;
      b.make<loom::StoreOp>(value, at(record, int64_t(field + number * bytes)), Value(), bytes);
    };
    put(offsetof(SanitizerReport, use), 0, siteId(""));
    for (unsigned axis : llvm::seq(3U)) {
      auto id = [&](loom::QueryKind kind) {
        return b.resize(b.make<loom::QueryOp>(kind, axis), 32);
      };
      put(offsetof(SanitizerReport, values), axis, words[1 + axis]);
      put(offsetof(SanitizerReport, workgroup), axis, id(loom::QueryKind::WorkgroupId));
      put(offsetof(SanitizerReport, workitem), axis, id(loom::QueryKind::WorkitemId));
    }
    // A kernel that goes on to trap never reaches its packet's release fence.
    b.make<loom::FenceOp>(Release, loom::Scope::System);
    return Value();
  });
}

void BreachBuilder::finish() {
  if (hasReports)
    kernel->setAttr(sanitizerSitesAttrName,
                    b.getArrayAttr(llvm::to_vector(llvm::make_second_range(sites))));
}

} // namespace hrx
