#include "Executor/Lds.h"

#include "Executor/DecodedCode.h"
#include "Executor/Races.h"

#include "llvm/Support/FormatVariadic.h"

namespace hrx::sim {

Lds::Lds(const Dispatch &dispatch, unsigned waveCount)
    : size(dispatch.ldsBytes), checks(dispatch.checks), storage((size + 3) / 4),
      waveCount(waveCount) {
  uint16_t traits = size ? traitsOf(*dispatch.kernel) : 0;
  hasSpinLoops = traits & Coherence::SpinsOnLds;
  if (checks.ldsRaces && size && waveCount > 1) {
    recent = std::make_unique_for_overwrite<Recent[]>(waveCount);
    if (traits & (Coherence::SpinsOnLds | Coherence::UpdatesLds | Coherence::Observes) ||
        !dispatch.kernel->declaredArguments || dispatch.kernel->declares(Access::Atomic))
      history.emplace(size, waveCount);
  }
  if (checks.ldsRaces || checks.unwrittenLds) {
    writers.resize(size);
    readers.resize(size);
    writeSites.resize(storage.size());
  }
}

void Lds::reset() {
  std::ranges::fill(storage, poison);
  std::ranges::fill(writers, Nobody);
  std::ranges::fill(readers, Nobody);
  dirty = {size, 0};
  for (unsigned wave = 0; recent && wave < waveCount; ++wave)
    recent[wave].count = 0;
  late.clear();
  carriedOver.clear();
  if (history)
    history->clear();
}

void Lds::remember(const Wave &wave, std::span<const uint32_t> addresses, unsigned bytes, Use use) {
  auto &[ring, count] = recent[wave.index];
  // Starting again keeps the ring's memory in the host's cache.
  if (count && wave.counters.isComplete(Queue::Lds, ring[(count - 1) % ring.size()].serial))
    count = 0;
  Outstanding &access = ring[count++ % ring.size()];
  access.serial = wave.counters.newest();
  access.site = wave.current->address;
  access.use = use;
  access.mark = FirstWave + wave.index;
  access.size = bytes;
  access.count = addresses.size();
  std::ranges::copy(addresses, access.addresses.begin());
}

void Lds::arriveAtBarrier(const Wave &wave) {
  if (!recent)
    return;
  const auto &[ring, count] = recent[wave.index];
  for (uint64_t age = 1; age <= std::min<uint64_t>(count, ring.size()); ++age) {
    const Outstanding &access = ring[(count - age) % ring.size()];
    if (wave.counters.isComplete(Queue::Lds, access.serial))
      break;
    late.push_back(access);
  }
}

void Lds::markAgain(const Outstanding &access) {
  std::vector<uint8_t> &marks = access.use == Use::Read ? readers : writers;
  for (uint32_t address : std::span(access.addresses).first(access.count)) {
    dirty = {std::min<uint64_t>(dirty.begin, address),
             std::max<uint64_t>(dirty.end, address + access.size)};
    for (uint8_t &mark : std::span(marks).subspan(address, access.size))
      mark = mark >= FirstWave && mark != access.mark ? uint8_t{SeveralWaves} : access.mark;
  }
}

void Lds::passBarrier() {
  if (dirty.begin >= dirty.end)
    return;
  for (uint8_t &writer : std::span(&writers[dirty.begin], dirty.end - dirty.begin))
    writer = std::min<uint8_t>(writer, BeforeBarrier);
  std::fill_n(&readers[dirty.begin], dirty.end - dirty.begin, Nobody);
  dirty = {size, 0};
  carriedOver.swap(late);
  late.clear();
  for (const Outstanding &access : carriedOver)
    markAgain(access);
}

/// Marks a plain read or write unless it needs a closer look, which it may then still get.
template <unsigned Size>
bool Lds::markQuickly(std::span<const uint32_t> addresses, Use use, uint8_t me) {
  using Marks = uint8_t __attribute__((vector_size(16)));
  auto load = [](const uint8_t *from) {
    Marks marks{};
    std::memcpy(&marks, from, Size);
    return marks;
  };
  uint8_t *written = writers.data(), *read = readers.data();
  Marks mine = Marks{} + me, suspect{};
  if (use == Use::Read) {
    for (uint32_t address : addresses) {
      Marks writer = load(written + address), reader = load(read + address);
      suspect |= (writer != uint8_t{BeforeBarrier}) & (writer != mine);
      reader = mine | ((reader != uint8_t{Nobody}) & (reader != mine));
      std::memcpy(read + address, &reader, Size);
    }
  } else {
    for (uint32_t address : addresses) {
      Marks writer = load(written + address), reader = load(read + address);
      suspect |= (writer > uint8_t{BeforeBarrier}) & (writer != mine);
      suspect |= (reader != uint8_t{Nobody}) & (reader != mine);
    }
  }
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a vector of bytes has no padding.
  if (Marks none{}; std::memcmp(&suspect, &none, Size) != 0)
    return false;
  if (use == Use::Write)
    for (uint32_t address : addresses)
      std::memcpy(written + address, &mine, Size);
  return true;
}

std::byte *Lds::access(const Wave &wave, std::span<const uint32_t> addresses, unsigned bytes,
                       Use use, const ChangeTest &changes) {
  uint32_t lowest = ~0u, highest = 0;
  for (uint32_t address : addresses) {
    lowest = std::min(lowest, address);
    highest = std::max(highest, address);
  }
  if (uint64_t{highest} + std::max(bytes, 1u) > size)
    throw Fault{Fault::FailedCheck,
                llvm::formatv("{0}-byte access at LDS offset {1} is outside the workgroup's {2} "
                              "bytes",
                              bytes, static_cast<int32_t>(highest), size)};
  WaveOrder &order = wave.races->order;
  uint16_t traits = wave.current->coherence.traits;
  bool usesFlag = use == Use::Atomic || traits & Coherence::SpinsOnLds;
  if (history)
    order.prepare(wave);

  if (!writers.empty()) {
    dirty = {std::min<uint64_t>(dirty.begin, lowest),
             std::max<uint64_t>(dirty.end, highest + bytes)};
    std::span distinct = lowest == highest ? addresses.first(1) : addresses;
    uint8_t me = FirstWave + wave.index;
    bool isMarked = usesFlag      ? false
                    : bytes == 1  ? markQuickly<1>(distinct, use, me)
                    : bytes == 2  ? markQuickly<2>(distinct, use, me)
                    : bytes == 4  ? markQuickly<4>(distinct, use, me)
                    : bytes == 8  ? markQuickly<8>(distinct, use, me)
                    : bytes == 12 ? markQuickly<12>(distinct, use, me)
                                  : markQuickly<16>(distinct, use, me);
    if (recent && !usesFlag)
      remember(wave, distinct, bytes, use);
    if (history && !usesFlag)
      history->add(wave, distinct, bytes, use);
    if (!isMarked)
      usesFlag |= markClosely(wave, use == Use::Write ? addresses : distinct, bytes, use, changes);
    if (use != Use::Read)
      for (unsigned offset = 0; offset < bytes; offset += 4)
        for (uint32_t address : distinct)
          writeSites[(address + offset) / 4] = wave.current->address;
  }

  if (use != Use::Read && (usesFlag || (hasSpinLoops && bytes <= sizeof(uint64_t))))
    order.releaseToWorkgroup(wave);
  if (usesFlag && (use == Use::Read || traits & Coherence::ReturnsValue))
    order.acquireFromLds(wave);
  return reinterpret_cast<std::byte *>(storage.data());
}

/// Returns whether atomics have used some of the bytes. A load or store of those may itself be
/// atomic, since its encoding is the same.
bool Lds::markClosely(const Wave &wave, std::span<const uint32_t> addresses, unsigned bytes,
                      Use use, const ChangeTest &changes) {
  bool spins = wave.current->coherence.traits & Coherence::SpinsOnLds, meetsAtomics = false;
  const auto *start = reinterpret_cast<const std::byte *>(storage.data());
  for (unsigned lane = 0; lane < addresses.size(); ++lane) {
    uint32_t address = addresses[lane];
    std::span marks = std::span(writers).subspan(address, bytes);
    bool isAtomic = std::ranges::find(marks, Atomics) != marks.end();
    meetsAtomics |= isAtomic;
    // A compare-and-swap marks only what it alters, but the store that unlocks covers the word.
    if (spins || (isAtomic && use == Use::Write && bytes <= sizeof(uint32_t)))
      std::ranges::replace_if(marks, [](uint8_t mark) { return mark != Nobody; }, Atomics);
    bool alters = !changes || changes(lane, start + address);
    for (unsigned byte = 0; byte < bytes; ++byte)
      markByte(wave, address + byte, use, alters);
  }
  return meetsAtomics;
}

void Lds::markByte(const Wave &wave, uint32_t address, Use use, bool changes) {
  uint8_t me = FirstWave + wave.index;
  uint8_t &writer = writers[address], &reader = readers[address];
  if (use == Use::Read && writer == Nobody && checks.unwrittenLds)
    throw Fault{Fault::FailedCheck,
                llvm::formatv("read of LDS offset {0}, which nothing has written", address)};

  // Storing the value that is already there is harmless in any order, and kernels do it.
  bool isHarmless = use == Use::Write && !changes && writer != Nobody;
  bool writtenByOther = writer > BeforeBarrier && writer != me;
  bool readByOther = reader != Nobody && reader != me;
  if (checks.ldsRaces && !isHarmless && writer != Atomics) {
    auto follows = [&](Use earlier) {
      return history && history->precedes(wave, wave.races->order, address, earlier);
    };
    // Several writers have all stored the same value.
    if (writtenByOther && follows(Use::Write))
      writtenByOther = false;
    else if (writtenByOther && (writer != SeveralWaves || use != Use::Read))
      reportRace(wave, address, use, writer, true);
    if (readByOther && use == Use::Write && !follows(Use::Read))
      reportRace(wave, address, use, reader, false);
  }

  if (use == Use::Read)
    reader = readByOther ? uint8_t{SeveralWaves} : me;
  else if (use == Use::Atomic || writer == Atomics)
    writer = Atomics;
  else
    writer = writtenByOther ? uint8_t{SeveralWaves} : me;
}

void Lds::reportRace(const Wave &wave, uint32_t address, Use use, uint8_t other,
                     bool otherWrote) const {
  uint64_t site = otherWrote ? writeSites[address / 4] : 0;
  const char *reason = hasSpinLoops ? "with no barrier, or release and acquire, between them"
                                    : "with no barrier between them";
  for (const Outstanding &access : carriedOver) {
    auto holds = [&](uint32_t start) { return address - start < access.size; };
    if (access.mark == FirstWave + wave.index || (access.use == Use::Write) != otherWrote ||
        std::ranges::none_of(std::span(access.addresses).first(access.count), holds))
      continue;
    other = access.mark;
    site = access.site;
    reason = "before a barrier that does not wait for it";
  }
  std::string who =
      other == SeveralWaves ? "another wave" : "wave " + std::to_string(other - FirstWave);
  throw Fault{.kind = Fault::FailedCheck,
              .message = llvm::formatv("LDS race: wave {0} {1} offset {2}, which {3} {4} {5}",
                                       wave.index, use == Use::Read ? "reads" : "writes", address,
                                       who, otherWrote ? "wrote" : "read", reason),
              .earlierWrite = site,
              .earlierRole = otherWrote ? "the earlier write" : "the earlier read"};
}

} // namespace hrx::sim
