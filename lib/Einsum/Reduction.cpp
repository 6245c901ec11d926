// Neighbouring lanes share the terms of one output, and then combine their totals.
#include "Shapes.h"

#include <algorithm>
#include <bit>

namespace hrx::einsum {

/// The lanes that are in one wave on every chip.
static constexpr int64_t smallestWave = 32;
static constexpr int64_t fewestTerms = 32;
static constexpr int64_t runsForEachLane = 4;
/// Enough to fill a large GPU.
static constexpr int64_t wantedWorkgroups = 512;
/// With this many outputs, a wave for each does that too.
static constexpr int64_t manyOutputs = 2048;
static constexpr int64_t fewestTermsInPart = 8192;

static bool suitsWaves(const Step &step) {
  int64_t outputs = sizeOf(step.kept), terms = sizeOf(step.reduced);
  if (outputs == 0 || terms < fewestTerms)
    return false;
  // A work-item for each output would not fill a wave, and the data is too small for strides to
  // hurt.
  if (outputs < smallestWorkgroup && terms <= fewestTermsInPart)
    return true;
  std::optional<Axis> fastest = fastestAxis(joined(step.kept, step.reduced), step.largest());
  return fastest && std::ranges::count(step.reduced, fastest->id, &Axis::id) != 0;
}

static int64_t usefulParts(const Step &step) {
  return std::clamp<int64_t>(sizeOf(step.reduced) / fewestTermsInPart, 1,
                             ceilDiv(wantedWorkgroups, sizeOf(step.kept)));
}

static Value combineLanes(KernelWriter &kernel, Value own, const Run &run, int64_t lanes) {
  Binary reduction = kernel.step.reduction;
  ValueType scalar{kernel.step.compute};
  if (run.length != 1)
    own = kernel.let("own", "vector.reduce<{}> {}, {} : {}, {}", opOf(reduction), own,
                     kernel.constant("identity", identityOf(reduction), scalar),
                     kernel.computed(run).spelling(), scalar.spelling());
  if (lanes > smallestWave)
    return kernel.let("total", "kernel.workgroup.reduce<{}> {} : {}", opOf(reduction), own,
                      scalar.spelling());
  return kernel.let("total", "kernel.subgroup.reduce<{}> {} {{cluster_size = {}}} : {}",
                    opOf(reduction), own, lanes, scalar.spelling());
}

static Status writeReduction(KernelWriter &kernel) {
  const Step &step = kernel.step;
  const Tensor &leader = step.largest();
  Axes outputs = step.arrange(step.kept, leader), terms = step.arrange(step.reduced, leader);
  Run run = kernel.widestRun(terms, leader);
  int64_t results = sizeOf(outputs) * step.parts();
  int64_t lanes =
      std::clamp<int64_t>(std::bit_floor<uint64_t>(sizeOf(terms) / run.length / runsForEachLane), 4,
                          results >= manyOutputs ? smallestWave : largestWorkgroup);
  int64_t size = lanes > smallestWave ? lanes : workgroupSizeFor(saturatingProduct(results, lanes));
  int64_t teams = size / lanes;

  Value workgroup = kernel.launch(ceilDiv(results, teams), size);
  auto [team, lane] =
      kernel.divide("team", "lane", kernel.let("id", "kernel.workitem.id<x> : index"), lanes, size);
  Value result = kernel.multiplyAdd("result", workgroup, teams, team), isWanted;
  if (results % teams != 0) {
    kernel.comment("Spare lanes repeat the last result, so that every wave stays whole.");
    isWanted = kernel.isBelow("is_wanted", result, results);
    result = kernel.let("clamped", "index.min {}, {} : index", result, index(results - 1));
  }
  Position position;
  auto [part, element] = kernel.takePart(result, "element", sizeOf(outputs), position);
  position = joined(position, locate(kernel, outputs, element));
  Value first =
      kernel.multiplyAdd("first", kernel.multiplyAdd("share", part, lanes, lane), run.length);
  Value own = kernel.reduce(position, terms, first, step.parts() * lanes * run.length, run);
  Value total = combineLanes(kernel, own, run, lanes);
  kernel.when(kernel.both(kernel.let("is_first", "index.cmp eq, {}, %c0 : index", lane), isWanted),
              [&] { kernel.store(total, position, {}); });
  return kernel.finish(text("Reduction: {} {} share each result, and each reads {} at a time.",
                            lanes, lanes > smallestWave ? "work-items" : "lanes of a wave",
                            counted(run.length, "term")));
}

const Shape waveReduction{.suits = suitsWaves,
                          .usefulParts = usefulParts,
                          .write = writeReduction,
                          .keepsPartsTogether = true};

} // namespace hrx::einsum
