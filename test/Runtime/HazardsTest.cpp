// The interval map against a model that keeps the state of every byte.
#include "../../lib/Runtime/Hazards.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

using namespace hrx::runtime;
using WorkSet = std::set<WorkId>;

namespace {

constexpr uint64_t byteCount = 128;

class ByteModel {
public:
  WorkSet conflicts(std::span<const Use> uses) const {
    WorkSet found;
    for (Use use : uses) {
      for (uint64_t at = use.begin; at < use.end; ++at) {
        found.insert(bytes[at].writer);
        if (use.writes)
          found.insert(bytes[at].readers.begin(), bytes[at].readers.end());
      }
    }
    found.erase(0);
    return found;
  }

  void record(Use use, WorkId work) {
    for (uint64_t at = use.begin; at < use.end; ++at) {
      if (use.writes)
        bytes[at] = {work, {}};
      else if (bytes[at].writer != work)
        bytes[at].readers.insert(work);
    }
  }

  void forget(WorkId work) {
    for (Byte &byte : bytes) {
      byte.readers.erase(work);
      byte.writer = byte.writer == work ? 0 : byte.writer;
    }
  }

  /// The fewest intervals that can describe the bytes.
  size_t runs() const {
    size_t count = 0;
    for (uint64_t at = 0; at < byteCount; ++at)
      count += bytes[at] != Byte{} && (at == 0 || bytes[at] != bytes[at - 1]);
    return count;
  }

private:
  struct Byte {
    bool operator==(const Byte &) const = default;
    WorkId writer = 0;
    WorkSet readers;
  };
  std::array<Byte, byteCount> bytes;
};

/// Up to three ranges, which may be empty, nested, touching or the same.
std::vector<Use> randomUses(std::mt19937 &random, unsigned readsPerWrite, uint64_t longest) {
  std::vector<Use> uses(1 + random() % 3);
  for (Use &use : uses) {
    use.begin = random() % byteCount;
    use.end = std::min(use.begin + random() % (longest + 1), byteCount);
    use.writes = random() % (readsPerWrite + 1) == 0;
  }
  return uses;
}

WorkSet record(HazardMap &map, ByteModel &model, std::span<const Use> uses, WorkId work) {
  std::vector<WorkId> dependencies;
  for (Use use : uses) {
    map.record(use, work, dependencies);
    model.record(use, work);
  }
  return {dependencies.begin(), dependencies.end()};
}

} // namespace

TEST(HazardMap, IsExactAndMinimalBelowTheReaderCap) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    HazardMap map;
    ByteModel model;
    std::map<WorkId, std::vector<Use>> inFlight;
    auto retireDownTo = [&](size_t count) {
      for (; inFlight.size() > count; inFlight.erase(inFlight.begin())) {
        const auto &[work, uses] = *inFlight.begin();
        for (Use use : uses)
          map.forget(use, work);
        model.forget(work);
      }
    };

    for (WorkId work = 1; work <= 100; ++work) {
      retireDownTo(random() % 8 ? HazardMap::maxReaders - 1 : random() % HazardMap::maxReaders);
      ASSERT_EQ(map.size(), model.runs());
      const std::vector<Use> &uses = inFlight[work] =
          randomUses(random, seed % 8, byteCount >> seed % 7);

      std::vector<WorkId> found;
      map.findConflicts(uses[0], found);
      ASSERT_EQ(WorkSet(found.begin(), found.end()), model.conflicts({uses.data(), 1}));
      ASSERT_EQ(map.hasConflict(uses[0]), !found.empty());

      WorkSet expected = model.conflicts(uses);
      ASSERT_EQ(record(map, model, uses, work), expected);
      ASSERT_EQ(map.size(), model.runs());
    }
    retireDownTo(0);
    ASSERT_EQ(map.size(), 0U);
  }
}

TEST(HazardMap, TheReaderCapAddsEdgesAndLosesNone) {
  size_t extraEdges = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    HazardMap map;
    ByteModel model;
    std::map<WorkId, WorkSet> ancestors;
    for (WorkId work = 1; work <= 150; ++work) {
      std::vector<Use> uses = randomUses(random, 60, byteCount);
      WorkSet needed = model.conflicts(uses);
      for (WorkId dependency : record(map, model, uses, work)) {
        extraEdges += !needed.contains(dependency);
        ancestors[work].insert(dependency);
        ancestors[work].insert(ancestors[dependency].begin(), ancestors[dependency].end());
      }
      ASSERT_TRUE(std::ranges::includes(ancestors[work], needed)) << "seed " << seed;
    }
  }
  EXPECT_GT(extraEdges, 0U) << "the cap was never reached";
}
