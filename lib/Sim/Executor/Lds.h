// A workgroup's local data share, with a shadow that finds races and reads of unwritten bytes.
#pragma once

#include "Executor/Wave.h"

namespace hrx::sim {

class Lds {
public:
  Lds(uint32_t size, const Checks &checks);

  /// Makes it fresh, for a new workgroup.
  void reset();
  /// All waves have met, so what came before no longer races with what follows.
  void passBarrier();

  /// Checks an access of `size` bytes by each lane, and returns the start of the storage. Lanes
  /// that are off repeat the address of one that is on. For a write, `changes(lane)` says whether
  /// it alters the bytes. Throws `Fault`.
  std::byte *access(const Wave &wave, std::span<const uint32_t> addresses, unsigned size, Use use,
                    const std::function<bool(unsigned lane, const std::byte *old)> &changes = {});

private:
  /// Shadow values. Those in between are wave numbers, counted from `FirstWave`.
  enum Mark : uint8_t { Nobody, BeforeBarrier, FirstWave, Atomics = 0xFE, SeveralWaves = 0xFF };

  template <unsigned Size>
  bool markQuickly(std::span<const uint32_t> addresses, Use use, uint8_t me);
  void markByte(const Wave &wave, uint32_t address, Use use, bool changes);
  [[noreturn]] void reportRace(const Wave &wave, uint32_t address, Use use, uint8_t other,
                               bool otherWrote) const;

  uint32_t size;
  Checks checks;
  std::vector<uint32_t> storage;
  /// For each byte, who has written it, and who has read it since the last barrier.
  std::vector<uint8_t> writers, readers;
  /// For each word, the address of the instruction that last wrote it.
  std::vector<uint64_t> writeSites;
  /// The bytes whose marks may have changed since the last barrier.
  ByteRange dirty;
};

} // namespace hrx::sim
