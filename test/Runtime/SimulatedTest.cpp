// Real kernels on the simulator, which reorders whatever is not ordered and reports races.
// simulated.loom compiles the kernels and runs this program.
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

/// A device, and a model on the host that does the same commands one after another.
class RandomProgram {
public:
  RandomProgram(const Device &device, unsigned seed)
      : device(device), module(device.loadFile(std::getenv("HRX_TEST_KERNELS"))),
        mix(module.kernel("mix")), random(seed) {
    for (hrx_memory memory : {HRX_MEMORY_DEVICE, HRX_MEMORY_DEVICE, HRX_MEMORY_HOST}) {
      Words &words = model.emplace_back(wordCount);
      std::ranges::generate(words, std::ref(random));
      upload(buffers.emplace_back(device.allocate(4 * wordCount, memory)), words);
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
    default:
      return addCommand(nullptr, random() % 5)();
    }
  }

  void dispatch() { addCommand(nullptr, 2)(); }

  void expectSequentialResult() {
    for (size_t i = 0; i < buffers.size(); ++i)
      EXPECT_EQ(download<uint32_t>(buffers[i]), model[i]);
  }

private:
  using Effect = std::function<void()>;

  struct Range {
    hrx_slice slice;
    std::span<uint32_t> words;
  };

  Range randomRange(uint32_t size) {
    size_t buffer = random() % buffers.size();
    size_t start = random() % (wordCount + 1 - size);
    return {buffers[buffer].slice(4 * start, 4 * size),
            std::span(model[buffer]).subspan(start, size)};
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
  Module module;
  Kernel mix;
  std::mt19937 random;
  std::vector<Buffer> buffers;
  std::vector<Words> model;
  Graph graph = device.createGraph();
  std::vector<Effect> graphEffects;
};

Device openSimulator(unsigned seed, hrx_device_options options = {}) {
  hrx_sim_set_seed(seed);
  options.hsa_library = HRX_SIMULATOR_PATH;
  return Device(options);
}

void runRandomProgram(const Device &device, unsigned seed) {
  RandomProgram program(device, seed);
  for (int i = 0; i < 100; ++i)
    program.step();
  program.expectSequentialResult();
}

} // namespace

TEST(Simulated, RandomProgramsGiveTheSequentialResult) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Device device = openSimulator(seed, {.flags = seed % 4 == 0 ? HRX_DEVICE_AGENT_FENCES : 0U,
                                         .max_in_flight = seed % 3 == 0 ? 1 + seed / 3 : 0});
    ASSERT_NO_THROW(runRandomProgram(device, seed)) << hrx_sim_last_fault();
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
    device.get()->device->omitBarrierBits();
    auto race = [&] {
      RandomProgram program(device, seed);
      for (int i = 0; i < 100; ++i)
        program.dispatch();
      device.wait();
    };
    EXPECT_THAT(race,
                testing::Throws<Error>(testing::Property(&Error::code, HRX_ERROR_DEVICE_FAULT)));
    EXPECT_THAT(hrx_sim_last_fault(), testing::HasSubstr("nothing orders the two"));
  }
}
