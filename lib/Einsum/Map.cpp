// Each work-item computes a run of the output on its own, with a loop for any reduction.
#include "Shapes.h"

#include <algorithm>

namespace hrx::einsum {

/// Enough to keep a large GPU's memory busy.
static constexpr int64_t wantedItems = 1 << 16;
static constexpr int64_t fewestTermsToSplit = 256;
static constexpr int64_t fewestTermsInPart = 16;

static Status writeMap(KernelWriter &kernel, const Axes &outputs, const Run &run) {
  const Step &step = kernel.step;
  if (sizeOf(outputs) == 0)
    return kernel.finish("The output is empty, so the grid is too.");
  int64_t runs = sizeOf(outputs) / run.length, items = runs * step.parts();
  int64_t size = workgroupSizeFor(items);
  Value workgroup = kernel.launch(ceilDiv(items, size), size);
  Value item = kernel.multiplyAdd("item", workgroup, size,
                                  kernel.let("id", "kernel.workitem.id<x> : index"));
  if (items % size != 0)
    kernel.line("kernel.exit {} : i1",
                kernel.let("is_spare", "index.cmp sge, {}, {} : index", item, index(items)));
  Position position;
  auto [part, own] = kernel.takePart(item, "run", runs, position);
  position =
      joined(position, locate(kernel, outputs, kernel.multiplyAdd("element", own, run.length)));

  if (step.reduced.empty()) {
    Values loaded;
    for (const Tensor &input : step.inputs)
      loaded.push_back(kernel.load(input, offsetIn(kernel, input, position), run));
    kernel.store(kernel.combine(loaded, run), position, run);
  } else {
    Axes terms =
        sizeOf(step.reduced) == 0 ? step.reduced : step.arrange(step.reduced, step.largest());
    kernel.store(kernel.reduce(position, terms, part, step.parts(), run), position, run);
  }
  return kernel.finish(
      text("Map: each work-item computes {}{}.", counted(run.length, "element"),
           step.part ? text(", from one in every {} terms", step.parts()) : std::string()));
}

static Axes outputsOf(const Step &step, const Tensor &leader) {
  return sizeOf(step.kept) == 0 ? step.kept : step.arrange(step.kept, leader);
}

const Shape vectorMap{.suits = [](const Step &) { return true; },
                      .usefulParts = [](const Step &step) -> int64_t {
                        int64_t terms = sizeOf(step.reduced), outputs = sizeOf(step.kept);
                        if (outputs == 0 || terms < fewestTermsToSplit)
                          return 1;
                        return std::min(ceilDiv(wantedItems, outputs), terms / fewestTermsInPart);
                      },
                      .write =
                          [](KernelWriter &kernel) {
                            const Tensor &leader = kernel.step.largest();
                            Axes outputs = outputsOf(kernel.step, leader);
                            return writeMap(kernel, outputs, kernel.widestRun(outputs, leader));
                          }};

const Shape naiveMap{.suits = vectorMap.suits,
                     .usefulParts = [](const Step &) -> int64_t { return 1; },
                     .write =
                         [](KernelWriter &kernel) {
                           return writeMap(kernel, outputsOf(kernel.step, kernel.step.output), {});
                         }};

} // namespace hrx::einsum
