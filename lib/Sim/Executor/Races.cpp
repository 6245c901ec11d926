#include "Executor/Races.h"

#include "Executor/DecodedCode.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace hrx::sim {
namespace {

const std::byte *bytesAt(uint64_t address) { return std::bit_cast<const std::byte *>(address); }

bool isPoison(uint64_t address, uint64_t size) {
  for (uint64_t at = address; at < address + size; ++at)
    if (*bytesAt(at) != static_cast<std::byte>(poison >> 8 * (at % sizeof poison)))
      return false;
  return true;
}

bool areEqual(const std::byte *first, const std::byte *second, size_t size) {
  if (size != sizeof(uint32_t))
    return std::memcmp(first, second, size) == 0;
  return llvm::support::endian::read32le(first) == llvm::support::endian::read32le(second);
}

/// Whether each of `count` cells of `size` bytes differs.
bool areAllChanged(const std::byte *old, const std::byte *current, size_t count, size_t size) {
  auto countEqual = [=](auto cellSize) {
    unsigned equal = 0;
    for (size_t cell = 0; cell < count; ++cell)
      equal += areEqual(old + cell * cellSize, current + cell * cellSize, cellSize);
    return equal;
  };
  return (size == 4 ? countEqual(std::integral_constant<size_t, 4>()) : countEqual(size)) == 0;
}

bool areAlike(const Stamp *stamps, size_t count) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a stamp has no padding.
  return std::memcmp(stamps, stamps + 1, (count - 1) * sizeof(Stamp)) == 0;
}

/// Whether the cells hold the same accesses.
bool areAlike(const Shadow::Page &page, size_t first, size_t count) {
  return std::ranges::all_of(page.stamps, [&](const std::unique_ptr<Stamp[]> &stamps) {
    return !stamps || areAlike(&stamps[first], count);
  });
}

/// Null unless that slot of the cell holds an access.
Stamp *stampIn(const Shadow::Page &page, Shadow::Slot slot, size_t cell) {
  return page.stamps[slot] && page.stamps[slot][cell].serial ? &page.stamps[slot][cell] : nullptr;
}

constexpr Shadow::Slot writeSlots[] = {Shadow::Write, Shadow::AtomicWrite};

/// Whether nothing but atomics of device scope has used the cell.
bool holdsOnlyAtomics(const Shadow::Page &page, size_t cell) {
  const auto &[writes, atomics, reads, otherReads] = page.stamps;
  return !writes && !reads && atomics && atomics[cell].scope == Scope::Device;
}

} // namespace

RaceCheck::RaceCheck(const Dispatch &dispatch, const AddressSpace &addressSpace,
                     GlobalMemory &memory, Shadow &shadow, unsigned waveCount)
    : order(*dispatch.kernel, waveCount), dispatch(dispatch), addressSpace(addressSpace),
      memory(memory), shadow(shadow),
      cacheBits(cacheBitsOf(dispatch.kernel->code->chip().architecture)),
      traits(traitsOf(*dispatch.kernel)), outsideWrites(addressSpace, shadow, waveCount, traits) {
  // Following releases across the grid is slow, so it is left out where no wave could use one.
  // Loads beside a compare-and-swap are taken to be its guesses.
  bool polls = traits & Coherence::Polls, acquires = traits & Coherence::Acquires;
  ordersWorkgroups = traits & Coherence::Observes &&
                     (acquires || (polls && !(traits & Coherence::ComparesAndSwaps)));
  hasVolatileLoads =
      polls && dispatch.kernel->declaredArguments && !dispatch.kernel->declares(Access::Atomic);
  memory.watchesAll = dispatch.checks.staleReads && (polls || acquires);
}

void RaceCheck::start(uint32_t workgroup) {
  now.workgroup = workgroup;
  order.start(workgroup);
  outsideWrites.startWorkgroup();
}

void RaceCheck::invalidateOuter(const Wave &invalidating) {
  order.invalidateOuter(invalidating);
  outsideWrites.invalidateOuter(invalidating);
}

void RaceCheck::invalidateScalar(const Wave &invalidating) {
  order.invalidateScalar(invalidating);
  outsideWrites.invalidateScalar(invalidating);
}

/// Where an atomic load or store is encoded like a plain one, only the manifest can rule it out.
Scope RaceCheck::scopeIn(const Buffer &buffer) const {
  Coherence coherence = wave->current->coherence;
  if (cacheBits == CacheBits::Sc0Sc1 || coherence.traits & Coherence::IsScalar)
    return coherence.scope;
  if (now.use == Use::Write && cacheBits != CacheBits::ScopeField &&
      (buffer.mayHoldAtomics || hasVolatileLoads))
    return Scope::Device;
  if (order.sharesCache() && buffer.mayHoldAtomics)
    return std::max(coherence.scope, Scope::Workgroup);
  return coherence.scope;
}

void RaceCheck::performWatched(const Wave &accessing, Use use, unsigned size,
                               llvm::function_ref<void()> operation) {
  wave = &accessing;
  uint16_t own = wave->current->coherence.traits;
  order.prepare(*wave);
  now = {.workgroup = now.workgroup,
         .serial = shortSerial(wave->counters.newest()),
         .site = static_cast<int32_t>(wave->current->address - dispatch.kernel->entry) / 4,
         .wave = wave->index,
         .use = use,
         .kind = own & Coherence::IsScalar       ? Progress::ScalarLoads
                 : own & Coherence::ReturnsValue ? Progress::Loads
                                                 : Progress::Stores,
         .scope = Scope::Wave,
         .isConfirmed = false};

  uint64_t stripes = 0, bytes = 0;
  bool mayBeUnwritten = false;
  for (const Run &run : memory.watched) {
    stripes |= run.buffer->isWritten ? Shadow::stripesOf(run.storage) : 0;
    bytes += run.storage.end - run.storage.begin;
    mayBeUnwritten |= run.mayBeUnwritten;
  }
  Shadow::Lock lock(shadow, stripes);
  // An exchange may be the first write, and so may the compare-and-swap that makes a narrow one.
  if (mayBeUnwritten && !(own & (Coherence::Exchanges | Coherence::ComparesAndSwaps)))
    for (const Run &run : memory.watched)
      if (run.mayBeUnwritten)
        checkWritten(run, size);
  const std::byte *old = nullptr;
  if (use == Use::Write || own & Coherence::ComparesAndSwaps) {
    oldBytes.resize(std::max(oldBytes.size(), bytes));
    std::byte *end = oldBytes.data();
    old = end;
    for (const Run &run : memory.watched)
      if (run.buffer->isWritten)
        end = std::copy(bytesAt(run.storage.begin), bytesAt(run.storage.end), end);
  }
  operation();

  bool isAtomic = false;
  for (llvm::ArrayRef<Run> rest = memory.watched; !rest.empty();) {
    buffer = rest.front().buffer;
    auto runs = rest.take_while([&](const Run &run) { return run.buffer == buffer; });
    rest = rest.drop_front(runs.size());
    now.scope = scopeIn(*buffer);
    // At device scope, only the buffer matters.
    if (memory.watchesAll && use != Use::Write)
      for (const Run &run : now.scope == Scope::Device ? runs.take_front() : runs)
        outsideWrites.check(now, run);
    if (buffer->isWritten) {
      record(runs, old);
      isAtomic |= now.scope != Scope::Wave;
    }
  }
  memory.watched.clear();

  if (isAtomic && use != Use::Read)
    order.releaseToWorkgroup(*wave);
  if (isAtomic && now.kind == Progress::Loads)
    order.acquire(*wave, acquired);
  acquired = {};
  released.reset();
}

/// The runs lie in `buffer`. Unless `old` is null, it is moved past their earlier bytes.
void RaceCheck::record(std::span<const Run> runs, const std::byte *&old) {
  const Stamp stamp = now;
  bool isUpdate = stamp.use == Use::Atomic && stamp.scope == Scope::Device && !old;
  bool synchronizes =
      stamp.scope != Scope::Wave && (ordersWorkgroups || stamp.kind == Progress::Loads);
  for (const Run &run : runs) {
    shadow.forCells(run.storage, [&](Page &page, size_t first, size_t end, uint64_t address) {
      // A histogram does little else.
      if (isUpdate && end == first + 1 && holdsOnlyAtomics(page, first)) {
        page.stamps[Shadow::AtomicWrite][first] = stamp;
        return;
      }
      checkCells(page, first, end - first, address, old);
      if (old)
        old += (end - first) << page.cellBits;
    });
    if (synchronizes)
      synchronize(run);
  }
}

/// `old` has the cells' bytes from before a write, unless that counts as changing them in any case.
void RaceCheck::checkCells(Page &page, size_t first, size_t count, uint64_t address,
                           const std::byte *old) {
  unsigned bits = page.cellBits;
  auto isUnchanged = [&](size_t index) {
    return old && areEqual(old + (index << bits), bytesAt(address + (index << bits)), 1 << bits);
  };
  // Where a page has small cells, the first one mostly speaks for the rest of a run.
  bool isOneCase = count > 2 && areAlike(page, first, count) &&
                   (!old || areAllChanged(old, bytesAt(address), count, size_t{1} << bits));

  for (size_t index = 0; index < (isOneCase ? 1 : count); ++index) {
    uint64_t at = address + (index << bits);
    if (now.use == Use::Read) {
      read(page, first + index, at);
      noteRead(page, first + index, at);
    } else if (isUnchanged(index)) {
      repeatWrite(page, first + index, at);
    } else {
      write(page, first + index, at);
    }
  }
  if (isOneCase)
    for (std::unique_ptr<Stamp[]> &stamps : page.stamps)
      if (stamps && !areAlike(&stamps[first], 2))
        std::fill_n(&stamps[first + 1], count - 1, Stamp{stamps[first]});
}

/// An element that is written only in part passes: wide loads run over padding.
void RaceCheck::checkWritten(const Run &run, unsigned size) {
  buffer = run.buffer;
  for (uint64_t begin = run.storage.begin; begin < run.storage.end; begin += size) {
    uint64_t end = std::min(begin + size, run.storage.end), at = begin;
    while (at < end && isPoison(at, 1) && !buffer->wasWritten({at, at + 1}) &&
           !(buffer->isWritten && shadow.mayHaveBeenWritten(at)))
      ++at;
    if (at == end)
      throw Fault{Fault::FailedCheck,
                  llvm::formatv("{0} of {1}, which nothing has written",
                                now.use == Use::Read ? "read" : "atomic update", describe(begin))};
  }
}

/// An atomic write that another atomic has seen has taken effect, whatever its release says.
bool RaceCheck::areAtomicTogether(const Stamp &earlier) const {
  Scope distance = earlier.distanceTo(now);
  return earlier.scope >= distance && (now.scope >= distance || earlier.isConfirmed);
}

/// LLVM starts a compare-and-swap loop with a plain load, whose value need not be right.
bool RaceCheck::isGuess(const Stamp &load, const Stamp &write) const {
  return traits & Coherence::ComparesAndSwaps && load.use == Use::Read &&
         write.scope >= load.distanceTo(write);
}

void RaceCheck::read(const Page &page, size_t cell, uint64_t address) {
  bool isCachedAsScalar = now.kind == Progress::ScalarLoads && now.scope != Scope::Device;
  for (Shadow::Slot slot : writeSlots) {
    const Stamp *earlier = stampIn(page, slot, cell);
    if (!earlier || (earlier->isSameWave(now) && !isCachedAsScalar) || isGuess(now, *earlier))
      continue;
    if (!earlier->isSameWave(now) && !earlier->isConfirmed && !areAtomicTogether(*earlier)) {
      if (!order.isOrdered(*wave, *earlier))
        reportRace(*earlier, address);
      else if (!isCachedAsScalar && dispatch.checks.staleReads &&
               !order.isVisible(*wave, now.scope, *earlier))
        report("stale read", *earlier, address, ", through a cache that was not invalidated since");
    }
    if (isCachedAsScalar && dispatch.checks.staleReads &&
        !order.isVisibleToScalarLoads(*wave, *earlier))
      report("stale read", *earlier, address, ", through the scalar cache");
  }
}

/// Of the reads that this one does not follow, it keeps the one that is furthest away.
void RaceCheck::noteRead(Page &page, size_t cell, uint64_t address) {
  Stamp &latest = shadow.stampsOf(page, Shadow::Read, address)[cell];
  if (latest.serial && !latest.isSameWave(now) && !order.isOrdered(*wave, latest)) {
    Stamp &other = shadow.stampsOf(page, Shadow::OtherRead, address)[cell];
    if (!other.serial || other.workgroup == now.workgroup || latest.workgroup != now.workgroup)
      other = latest;
  }
  latest = now;
}

inline void RaceCheck::write(Page &page, size_t cell, uint64_t address) {
  for (std::unique_ptr<Stamp[]> &stamps : page.stamps) {
    if (!stamps || !stamps[cell].serial)
      continue;
    Stamp &earlier = stamps[cell];
    if (!earlier.isSameWave(now) && !areAtomicTogether(earlier) && !isGuess(earlier, now) &&
        !order.isOrdered(*wave, earlier))
      reportRace(earlier, address);
    if (now.scope == Scope::Wave)
      earlier = {};
  }
  Shadow::Slot slot = now.scope == Scope::Wave ? Shadow::Write : Shadow::AtomicWrite;
  shadow.stampsOf(page, slot, address)[cell] = now;
}

/// Storing the value that is there is harmless in any order, until a write changes it. So it counts
/// as a read. The wave may then read the value back, whoever stored it first.
void RaceCheck::repeatWrite(Page &page, size_t cell, uint64_t address) {
  // A compare-and-swap that alters nothing may be located at a neighbour's byte.
  if (now.use == Use::Atomic)
    return;
  bool isFirst = true;
  for (Shadow::Slot slot : writeSlots) {
    if (Stamp *earlier = stampIn(page, slot, cell)) {
      isFirst = false;
      earlier->isConfirmed |= !earlier->isSameWave(now);
    }
  }
  if (isFirst && buffer->writtenBefore && isPoison(address, size_t{1} << page.cellBits) &&
      !buffer->wasWritten({address, address + 1}))
    write(page, cell, address);
  else if (now.scope == Scope::Wave)
    noteRead(page, cell, address);
}

/// Works on whole words, since a compare-and-swap is located only at the bytes that it alters.
void RaceCheck::synchronize(const Run &run) {
  bool crossesGrid = ordersWorkgroups && now.scope == Scope::Device;
  bool releases = crossesGrid && now.use != Use::Read;
  if (!releases && now.use == Use::Write)
    return;
  ByteRange words{llvm::alignDown(run.storage.begin, 4), llvm::alignTo(run.storage.end, 4)};
  shadow.forCells(words, [&](Page &page, size_t first, size_t end, uint64_t) {
    for (size_t cell = first; cell < end && now.use != Use::Write; ++cell)
      if (Stamp *seen = stampIn(page, Shadow::AtomicWrite, cell))
        seen->isConfirmed |= !seen->isSameWave(now) && areAtomicTogether(*seen);
    if (releases && !page.releases)
      page.releases = std::make_unique<GridClock[]>(page.cellCount());
    if (crossesGrid && page.releases)
      exchangeClocks({&page.releases[first], end - first});
  });
}

/// Acquires from the clocks of some cells and releases to them, as far as the access does either.
void RaceCheck::exchangeClocks(std::span<GridClock> clocks) {
  constexpr int64_t stepsForEachAccess = 128;
  bool acquires = now.kind == Progress::Loads, releases = now.use != Use::Read;
  if (!released) {
    joinsWords = mergeBudget < 0;
    GridClock own = releases ? order.knownOfWorkgroup(*wave) : GridClock();
    if (releases || joinsWords)
      released = shadow.addToAllReleases(own);
    if (!joinsWords) {
      mergeBudget += releases ? stepsForEachAccess : 0;
      own.advance(order.knownOfOthers(*wave));
      released = own;
    }
  }
  if (joinsWords) {
    if (acquires)
      acquired = *released;
    if (releases)
      std::ranges::fill(clocks, *released);
    return;
  }
  for (auto cell = clocks.begin(), next = cell; cell != clocks.end(); cell = next) {
    GridClock clock = *cell;
    next = std::find_if(cell, clocks.end(), [&](const GridClock &other) { return other != clock; });
    if (acquires)
      mergeBudget -= static_cast<int64_t>(acquired.advance(clock));
    if (releases) {
      mergeBudget -= static_cast<int64_t>(clock.advance(*released));
      std::fill(cell, next, clock);
    }
  }
}

std::string RaceCheck::describe(uint64_t address) const {
  return addressSpace.describe(buffer->addressOf(address));
}

void RaceCheck::report(const char *finding, const Stamp &earlier, uint64_t address,
                       const char *reason) const {
  constexpr const char *does[] = {"reads", "writes", "atomically updates"};
  constexpr const char *did[] = {"read", "wrote", "atomically updated"};
  constexpr const char *roles[] = {"the earlier read", "the earlier write", "the earlier update"};
  std::string who = "wave " + std::to_string(earlier.wave);
  if (earlier.workgroup != now.workgroup) {
    auto [x, y, z] = dispatch.workgroupId(earlier.workgroup);
    who += llvm::formatv(" of workgroup ({0}, {1}, {2})", x, y, z);
  }
  auto use = static_cast<size_t>(earlier.use);
  throw Fault{.kind = Fault::FailedCheck,
              .message = llvm::formatv("{0}: wave {1} {2} {3}, which {4} {5}{6}", finding,
                                       wave->index, does[static_cast<size_t>(now.use)],
                                       describe(address), who, did[use], reason),
              .earlierWrite = dispatch.kernel->entry + int64_t{4} * earlier.site,
              .earlierRole = roles[use]};
}

void RaceCheck::reportRace(const Stamp &earlier, uint64_t address) const {
  if (dispatch.checks.globalRaces)
    report("global race", earlier, address,
           earlier.workgroup == now.workgroup
               ? ", with no barrier between them that waits for the earlier access"
               : ", with no release and acquire at device scope between them");
}

} // namespace hrx::sim
