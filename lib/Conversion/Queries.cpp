// Ids and counts. Kernels have no hidden arguments, so the grid comes from the dispatch packet.
#include "KernelLowering.h"

#include "hrx/Analysis/Facts.h"

namespace hrx {
#define GEN_PASS_DEF_LOWERQUERIES
#include "hrx/Conversions.h.inc"

using loom::QueryKind;

namespace {
class QueryLowering {
public:
  explicit QueryLowering(loom::KernelOp kernel) : kernel(kernel), facts(kernel), b(kernel) {}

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
      Value id = amdgcn(b,
                        (kind == QueryKind::WorkitemId ? "workitem.id." : "workgroup.id.") +
                            Twine("xyz"[axis]),
                        b.getI32Type(), {});
      auto range =
          LLVM::ConstantRangeAttr::get(b.getContext(), APInt(32, 0), APInt(32, fact.max + 1));
      id.getDefiningOp<LLVM::CallIntrinsicOp>().setResAttrsAttr(
          b.getArrayAttr(b.getDictionaryAttr(b.getNamedAttr("llvm.range", range))));
      return id;
    }
    case QueryKind::WorkgroupCount:
      return b.make<arith::DivUIOp>(gridItems(axis), ask(QueryKind::WorkgroupSize, axis));
    case QueryKind::LaneId:
      return b.mask(flatId(), waveSize - 1);
    default:
      // Telling LLVM that it is uniform moves what depends on it to the scalar unit.
      return b.shiftRight(amdgcn(b, "readfirstlane", b.getI32Type(), flatId()),
                          llvm::Log2_32(waveSize));
    }
  }

  Value flatId() {
    return flatWorkitemId(b, kernel,
                          [&](unsigned axis) { return ask(QueryKind::WorkitemId, axis); });
  }

  Value gridItems(unsigned axis) {
    // hsa_kernel_dispatch_packet_t::grid_size_x is its fourth word, and y and z follow.
    constexpr int32_t gridSizeWord = 3;
    constexpr unsigned constantAddressSpace = 4;
    auto pointer = LLVM::LLVMPointerType::get(b.getContext(), constantAddressSpace);
    Value field =
        b.make<LLVM::GEPOp>(pointer, b.getI32Type(), amdgcn(b, "dispatch.ptr", pointer, {}),
                            ArrayRef<LLVM::GEPArg>{gridSizeWord + int32_t(axis)});
    return b.make<LLVM::LoadOp>(b.getI32Type(), field, 4);
  }

  loom::KernelOp kernel;
  Facts facts;
  Emitter b;
};

struct LowerQueriesPass : KernelPass<impl::LowerQueriesBase<LowerQueriesPass>> {
  LogicalResult lower(loom::KernelOp kernel, const Chip &) override {
    QueryLowering lowering(kernel);
    kernel.getDevice().walk([&](loom::QueryOp query) { lowering.lower(query); });
    return success();
  }
};
} // namespace

} // namespace hrx
