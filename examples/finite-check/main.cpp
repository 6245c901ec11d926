// Counts the non-finite values of a large tensor in several passes. It computes no grids and places
// no barriers or waits: the loader derives them from the compiled file.
//
//   hrxc finite-check.loom -o finite-check.hsaco
//   finite-check finite-check.hsaco [--simulator]
#include <hrx/hrx.hpp>

#include <iostream>
#include <limits>

/// One count for each 4096 values.
static hrx::Buffer allocateCounts(const hrx::Device &device, uint64_t values) {
  return device.allocate((values + 4095) / 4096 * sizeof(int32_t));
}

static int32_t countNonFinite(const hrx::Device &device, const hrx::Module &module,
                              const hrx::Buffer &tensor) {
  uint64_t n = tensor.size() / sizeof(float);
  hrx::Buffer counts = allocateCounts(device, n);
  module.kernel("count_non_finite").dispatch({n, tensor, counts});

  hrx::Kernel sumCounts = module.kernel("sum_counts");
  while ((n = counts.size() / sizeof(int32_t)) > 1) {
    hrx::Buffer sums = allocateCounts(device, n);
    sumCounts.dispatch({n, counts, sums});
    // This releases a buffer that is still in use, which is safe.
    counts = std::move(sums);
  }
  return hrx::download<int32_t>(counts).front();
}

int main(int argc, char **argv) try {
  bool simulate = argc == 3 && argv[2] == std::string("--simulator");
  if (argc != 2 && !simulate) {
    std::cerr << "usage: finite-check FILE.hsaco [--simulator]\n";
    return 2;
  }
  hrx::Device device = simulate ? hrx::Device::simulator() : hrx::Device();
  hrx::Module module = device.loadFile(argv[1]);

  constexpr uint64_t size = 17'000'000;
  hrx::Buffer tensor = device.allocate(size * sizeof(float));
  auto element = [&](uint64_t i) { return tensor.slice(i * sizeof(float), sizeof(float)); };
  hrx::fill(tensor, std::numeric_limits<float>::max());
  hrx::fill(element(0), std::numeric_limits<float>::infinity());
  hrx::fill(element(size / 2), std::numeric_limits<float>::quiet_NaN());
  hrx::fill(element(size - 1), -std::numeric_limits<float>::infinity());

  int32_t count = countNonFinite(device, module, tensor);
  std::cout << count << " of " << size << " values are not finite ("
            << device.statistics().dispatches << " passes on " << device.name() << ")\n";
  return 0;
} catch (const std::exception &error) {
  std::cerr << "finite-check: " << error.what() << '\n';
  return 1;
}
