// Ids and counts, with their ranges.
#include "KernelLowering.h"

#include "hrx/Analysis/Facts.h"

namespace hrx {
#define GEN_PASS_DEF_LOWERQUERIES
#include "hrx/Conversions.h.inc"

using loom::QueryKind;

namespace {
class QueryLowering {
public:
  QueryLowering(loom::KernelOp kernel, const Chip &chip)
      : kernel(kernel), facts(kernel), b(kernel),
        instructions(createInstructions(kernel, chip, b)) {}

  void lower(loom::QueryOp query) {
    b.setInsertionPoint(query);
    b.setLoc(query.getLoc());
    replaceOp(query, b.resize(ask(query.getKind(), query.getAxis()), 64));
  }

private:
  /// Gives an i32.
  Value ask(QueryKind kind, unsigned axis = 0) {
    Fact fact = facts.ofQuery(kind, axis);
    if (fact.constant())
      return b.i32(fact.min);
    unsigned waveSize = *kernel.getSubgroupSize();
    switch (kind) {
    case QueryKind::WorkitemId:
    case QueryKind::WorkgroupId: {
      Value id = kind == QueryKind::WorkitemId ? instructions->workitemId(axis)
                                               : instructions->workgroupId(axis);
      auto range =
          LLVM::ConstantRangeAttr::get(b.getContext(), APInt(32, 0), APInt(32, fact.max + 1));
      id.getDefiningOp<LLVM::CallIntrinsicOp>().setResAttrsAttr(
          b.getArrayAttr(b.getDictionaryAttr(b.getNamedAttr("llvm.range", range))));
      return id;
    }
    case QueryKind::WorkgroupCount:
      return instructions->workgroupCount(axis);
    case QueryKind::LaneId:
      return b.mask(flatId(), waveSize - 1);
    default:
      return b.shiftRight(instructions->asUniform(flatId()), llvm::Log2_32(waveSize));
    }
  }

  Value flatId() {
    return flatWorkitemId(b, kernel,
                          [&](unsigned axis) { return ask(QueryKind::WorkitemId, axis); });
  }

  loom::KernelOp kernel;
  Facts facts;
  Emitter b;
  std::unique_ptr<InstructionSet> instructions;
};

struct LowerQueriesPass : KernelPass<impl::LowerQueriesBase<LowerQueriesPass>> {
  LogicalResult lower(loom::KernelOp kernel, const Chip &chip) override {
    QueryLowering lowering(kernel, chip);
    kernel.getDevice().walk([&](loom::QueryOp query) { lowering.lower(query); });
    return success();
  }
};
} // namespace

} // namespace hrx
