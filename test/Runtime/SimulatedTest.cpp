// Real kernels on the simulator, which reorders whatever is not ordered and reports races.
// simulated.loom compiles the kernels and runs this program.
#include "../../lib/Runtime/HSA/Stream.h"
#include "../../lib/Runtime/Handles.h"
#include "hrx/hrx.hpp"
#include "hrx/hrx_sim.h"

#include <gmock/gmock.h>

#include <future>
#include <random>

using namespace hrx;
using Words = std::vector<uint32_t>;

namespace {

constexpr uint32_t wordCount = 200;
/// Enough for the copy engine.
constexpr uint32_t bulkWords = 1 << 18;

/// A device, and a model on the host that does the same commands one after another.
class RandomProgram {
public:
  RandomProgram(const Device &device, unsigned seed, bool hasBulk = false)
      : device(device), hasBulk(hasBulk), module(device.loadFile(std::getenv("HRX_TEST_KERNELS"))),
        mix(module.kernel("mix")), random(seed) {
    for (hrx_memory memory : {HRX_MEMORY_DEVICE, HRX_MEMORY_DEVICE, HRX_MEMORY_HOST}) {
      Words &words = model.emplace_back(wordCount + (hasBulk ? bulkWords : 0));
      std::ranges::generate(words, std::ref(random));
      upload(buffers.emplace_back(device.allocate(4 * words.size(), memory)), words);
    }
  }

  void step() {
    switch (random() % 12) {
    case 0:
      return incrementOnTheHost();
    case 1:
      return recordGraph();
    case 2:
      return replayGraph();
    case 3:
      return exchangeWithTheHost();
    default:
      return addCommand(nullptr, random() % 5)();
    }
  }

  void dispatch() { addCommand(nullptr, 2)(); }

  void expectSequentialResult() {
    for (size_t i = 0; i < buffers.size(); ++i)
      EXPECT_TRUE(download<uint32_t>(buffers[i]) == model[i]);
  }

private:
  using Effect = std::function<void()>;

  struct Range {
    hrx_slice slice;
    std::span<uint32_t> words;
  };

  Range randomRange(uint32_t size) { return randomRange(size, random() % buffers.size()); }

  /// Bulk ranges start among the first words too, where the other commands are.
  Range randomRange(uint32_t size, size_t buffer) {
    size_t start = random() % (wordCount + 1 - size % bulkWords);
    return {buffers[buffer].slice(4 * start, 4 * size),
            std::span(model[buffer]).subspan(start, size)};
  }

  void exchangeWithTheHost() {
    uint32_t size = hasBulk && random() % 2 ? bulkWords : random() % 80;
    Range from = randomRange(size), to = randomRange(size);
    Words words(from.words.begin(), from.words.end());
    if (random() % 2)
      EXPECT_TRUE(download<uint32_t>(from.slice) == words);
    upload(to.slice, words);
    std::ranges::copy(words, to.words.begin());
  }

  /// Submits a command or records it, and returns what it does to the model.
  Effect addCommand(Graph *recording, unsigned kind) {
    uint32_t size = random() % 80;
    uint32_t salt = random();
    Range to = randomRange(size);
    Range from = randomRange(size);
    while (from.slice.buffer == to.slice.buffer && from.words.data() < to.words.data() + size &&
           to.words.data() < from.words.data() + size)
      from = randomRange(size);

    if (kind == 1 && hasBulk && random() % 2) {
      to = randomRange(bulkWords, random() % 2);
      from = randomRange(bulkWords, 2);
      if (random() % 2)
        std::swap(to, from);
    }

    if (kind == 0) {
      recording ? recording->fill(to.slice, salt) : fill(to.slice, salt);
      return [=] { std::ranges::fill(to.words, salt); };
    }
    if (kind == 1) {
      recording ? recording->copy(to.slice, from.slice) : copy(to.slice, from.slice);
      return [=] { std::ranges::copy(from.words, to.words.begin()); };
    }
    std::vector<Argument> args{size, salt, from.slice, to.slice};
    recording ? recording->dispatch(mix, args) : mix.dispatch(args);
    return [=] {
      for (size_t i = 0; i < size; ++i)
        to.words[i] = to.words[i] * 3 + (from.words[i] ^ salt);
    };
  }

  /// Later commands are submitted while the range is still mapped.
  void incrementOnTheHost() {
    Range range = randomRange(random() % 80);
    Mapping mapping(range.slice, HRX_MAP_READ_WRITE);
    for (uint32_t &word : range.words)
      ++word;
    for (int i = 0; i < 3; ++i)
      addCommand(nullptr, random() % 5)();
    replayGraph();
    for (uint32_t &word : std::span(mapping.data<uint32_t>(), range.words.size()))
      ++word;
  }

  void recordGraph() {
    graph = device.createGraph();
    graphEffects.resize(random() % 10);
    std::ranges::generate(graphEffects, [&] { return addCommand(&graph, random() % 8); });
  }

  void replayGraph() {
    graph.replay();
    for (const Effect &effect : graphEffects)
      effect();
  }

  const Device &device;
  bool hasBulk;
  Module module;
  Kernel mix;
  std::mt19937 random;
  std::vector<Buffer> buffers;
  std::vector<Words> model;
  Graph graph = device.createGraph();
  std::vector<Effect> graphEffects;
};

Device openSimulator(unsigned seed, hrx_device_options options = {}, const char *chip = "") {
  hrx_sim_set_seed(seed);
  options.hsa_library = HRX_SIMULATOR_PATH;
  return Device(options, chip);
}

void runRandomProgram(const Device &device, unsigned seed) {
  RandomProgram program(device, seed, /*hasBulk=*/seed % 4 == 1);
  for (int i = 0; i < 100; ++i)
    program.step();
  program.expectSequentialResult();
}

/// A broken GPU, which ignores what the user's kernels have to wait for.
class UnorderedGpu : public runtime::hsa::Agent {
public:
  UnorderedGpu() : Agent({.hsa_library = HRX_SIMULATOR_PATH}, "") {}

  std::unique_ptr<runtime::Executor> createExecutor(const runtime::TransferKernels &kernels,
                                                    size_t maxInFlight) override {
    return std::make_unique<UnorderedStream>(*this, kernels, maxInFlight);
  }

private:
  struct UnorderedStream : runtime::hsa::Stream {
    using Stream::Stream;
    using Stream::submit;
    void submit(const runtime::Dispatch &dispatch,
                std::span<const runtime::WorkId> after) override {
      Stream::submit(dispatch, dispatch.isTransfer ? after : after.first(0));
    }
  };
};

} // namespace

TEST(Simulated, RandomProgramsGiveTheSequentialResult) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Device device = openSimulator(seed, {.max_in_flight = seed % 3 == 0 ? 1 + seed / 3 : 0});
    ASSERT_NO_THROW(runRandomProgram(device, seed)) << hrx_sim_last_fault();
  }
}

TEST(Simulated, FillsAndCopiesAreExactOnEveryFamily) {
  using Bytes = std::vector<uint8_t>;
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::array<uint8_t, 16> pattern;
  std::ranges::generate(pattern, std::ref(random));
  Bytes source(40'100), model(source.size());
  std::ranges::generate(source, std::ref(random));
  // All stay open, side by side.
  std::vector<Device> devices;
  for (const char *chip :
       {"gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx90a", "gfx942", "gfx950"}) {
    const Device &device = devices.emplace_back(openSimulator(0, {}, chip));
    ASSERT_THAT(device.target(), testing::StartsWith(chip));
    Buffer from = device.allocate(source.size()), to = device.allocate(model.size());
    upload(from, source);
    upload(to, model);
    for (size_t size : {1, 2, 15, 16, 30, 31, 48, 4097, 40'000})
      for (size_t offset : {0, 1, 8, 15}) {
        size_t start = random() % 32, period = std::min<size_t>(size & -size, pattern.size());
        copy(to.slice(offset, size), from.slice(start, size));
        std::copy_n(&source[start], size, &model[offset]);
        ASSERT_TRUE(download<uint8_t>(to.slice(0, size + 32)) ==
                    Bytes(&model[0], &model[size + 32]))
            << chip << ": copy of " << size << " to " << offset;
        throwOnError(hrx_fill(to.slice(offset, size), pattern.data(), period));
        for (size_t at = 0; at < size; ++at)
          model[offset + at] = pattern[at % period];
        ASSERT_TRUE(download<uint8_t>(to.slice(0, size + 32)) ==
                    Bytes(&model[0], &model[size + 32]))
            << chip << ": fill of " << size << " at " << offset;
      }
  }
}

TEST(Simulated, TheLoadersKernelsAreNotCounted) {
  Device device = openSimulator(0);
  Buffer buffer = device.allocate(64);
  hrx_sim_reset_statistics();
  hrx_sim_set_profiling(1);
  fill(buffer, 7);
  EXPECT_THAT(download<int>(buffer), testing::Each(7));
  hrx_sim_set_profiling(0);
  hrx_sim_statistics counts{};
  hrx_sim_get_statistics(&counts);
  EXPECT_EQ(counts.valu + counts.salu + counts.vmem, 0U);
  hrx_sim_visit_profile([](const hrx_sim_line_profile *line, void *) { FAIL() << line->kernel; },
                        nullptr);
}

TEST(Simulated, TheDefaultChipChangesOnceTheDevicesAreClosed) {
  for (const char *chip : {"gfx1201", "gfx1100"}) {
    hrx_sim_set_chip(chip);
    EXPECT_EQ(openSimulator(0).target(), chip);
  }
}

TEST(Simulated, ThreadsShareADevice) {
  Device device = openSimulator(0);
  std::array<std::future<void>, 3> threads;
  for (unsigned i = 0; i < threads.size(); ++i)
    threads[i] = std::async(std::launch::async, runRandomProgram, std::cref(device), i);
  for (std::future<void> &thread : threads)
    EXPECT_NO_THROW(thread.get()) << hrx_sim_last_fault();
}

TEST(Simulated, WithoutBarriersTheSimulatorCatchesTheRace) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    Device device = openSimulator(seed);
    device.get()->device = std::make_shared<runtime::Device>(std::make_unique<UnorderedGpu>(), 0);
    auto race = [&] {
      RandomProgram program(device, seed);
      device.wait();
      for (int i = 0; i < 100; ++i)
        program.dispatch();
      device.wait();
    };
    EXPECT_THAT(race,
                testing::Throws<Error>(testing::Property(&Error::code, HRX_ERROR_DEVICE_FAULT)));
    EXPECT_THAT(hrx_sim_last_fault(), testing::HasSubstr("nothing orders the two"));
  }
}
