// A memory instruction adds a uniform base, an unsigned 32-bit offset and a constant for free.
// LLVM cannot take a constant out of an offset unless it can tell that the rest stays unsigned;
// the facts can.
#include "hrx/Analysis/Facts.h"
#include "hrx/Analysis/MemoryAccess.h"
#include "hrx/Analysis/Uniformity.h"
#include "hrx/Dialect/Emitter.h"
#include "hrx/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hrx {
#define GEN_PASS_DEF_FORMADDRESSES
#include "hrx/Transforms.h.inc"

namespace {
/// A value as `rest + constant`. A null `rest` is zero.
struct Split {
  Value rest;
  int64_t constant = 0;
};

class AddressFormer {
public:
  explicit AddressFormer(loom::KernelOp kernel)
      : body(kernel.getDevice()), facts(kernel), uniformity(kernel) {
    facts.analyze(body.front());
  }

  void run() {
    body.walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<loom::LoadOp, loom::StoreOp>(
          [&](auto access) { settleAlignment(access); });
      for (const MemoryAccess &access : accessesOf(op))
        access.operand->set(reform(op, access.address()));
    });
    eraseDeadOps(body);
  }

private:
  /// Real kernels lay views of words at any byte of a buffer, and a scalar load would ignore the
  /// low bits of such an address. So only the buffer itself is taken to suit its elements.
  template <typename Op> void settleAlignment(Op access) {
    constexpr uint64_t widestAccess = 16;
    Fact fact = facts.of(access.getAddress());
    access.setAlignment(std::max(llvm::MinAlign(fact.divisor, widestAccess),
                                 llvm::MinAlign(fact.offsetDivisor, access.getAlignment())));
  }

  Fact rangeOfRest(Value value, int64_t constant) const {
    return Fact::difference(facts.of(value), Fact::exactly(constant), value.getType());
  }

  Split split(Value value, unsigned depth = 0) {
    constexpr unsigned maxDepth = 24;
    if (std::optional<int64_t> constant = loom::integerValue(value);
        constant && llvm::isInt<32>(*constant))
      return {{}, *constant};
    if (auto found = splits.find(value); found != splits.end())
      return found->second;
    Split result =
        depth < maxDepth && value.getDefiningOp() ? splitResult(value, depth + 1) : Split{value};
    if (result.constant == 0 || !llvm::isInt<32>(result.constant))
      result = {value};
    return splits[value] = result;
  }

  /// The rest is built beside the op that it comes from, where the same facts hold.
  Split splitResult(Value value, unsigned depth) {
    Operation *op = value.getDefiningOp();
    Emitter b(op);
    if (isa<loom::AssumeOp, loom::BoundedOp>(op)) {
      Split inner = split(op->getOperand(cast<OpResult>(value).getResultNumber()), depth);
      if (inner.constant == 0 || !inner.rest)
        return inner;
      Fact range = rangeOfRest(value, inner.constant);
      return {b.make<loom::BoundedOp>(inner.rest, range.min, range.max), inner.constant};
    }
    if (isa<arith::AddIOp, arith::SubIOp>(op)) {
      Split left = split(op->getOperand(0), depth), right = split(op->getOperand(1), depth);
      if (left.constant == 0 && right.constant == 0)
        return {value};
      auto rest = [&](const Split &side) { return side.rest ? side.rest : b.i64(0); };
      if (isa<arith::AddIOp>(op))
        return {b.add(rest(left), rest(right)), left.constant + right.constant};
      return {b.sub(rest(left), rest(right)), left.constant - right.constant};
    }
    if (isa<arith::MulIOp>(op)) {
      Split factor = split(op->getOperand(1), depth);
      Split scaled = factor.rest ? Split{} : split(op->getOperand(0), depth);
      if (scaled.rest && scaled.constant != 0)
        return {b.mul(scaled.rest, factor.constant), scaled.constant * factor.constant};
    }
    return {value};
  }

  struct Term {
    Value bytes;
    Fact range;
    bool isUniform;
  };

  Value reform(Operation *access, Value address) {
    constexpr size_t maxTerms = 8;
    Emitter b(access);
    SmallVector<Term> terms;
    int64_t constant = 0;
    for (size_t taken = 0; taken < maxTerms; ++taken) {
      auto advance = address.getDefiningOp<loom::AdvanceOp>();
      if (!advance)
        break;
      address = advance.getBuffer();
      Value bytes = advance.getBytes();
      Split parts = split(bytes);
      if (parts.rest && facts.of(bytes).fitsUnsigned32() &&
          !rangeOfRest(bytes, parts.constant).fitsUnsigned32())
        parts = {bytes};
      constant += parts.constant;
      if (!parts.rest)
        continue;
      Term term{parts.rest, rangeOfRest(bytes, parts.constant), uniformity.isUniform(bytes)};
      // Two offsets that differ between lanes are cheapest added while they are 32 bits wide.
      if (!terms.empty() && !term.isUniform) {
        Fact total = Fact::sum(term.range, terms.back().range, bytes.getType());
        if (total.fitsUnsigned32()) {
          terms.back() = {b.add(term.bytes, terms.back().bytes), total, false};
          continue;
        }
      }
      terms.push_back(term);
    }
    for (bool uniform : {true, false})
      for (const Term &term : llvm::reverse(terms))
        if (term.isUniform == uniform)
          address = b.make<loom::AdvanceOp>(
              address, b.make<loom::BoundedOp>(term.bytes, term.range.min, term.range.max));
    return b.createOrFold<loom::AdvanceOp>(address, b.i64(constant));
  }

  Region &body;
  Facts facts;
  Uniformity uniformity;
  DenseMap<Value, Split> splits;
};

struct FormAddressesPass : impl::FormAddressesBase<FormAddressesPass> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<loom::KernelOp>())
      AddressFormer(kernel).run();
  }
};
} // namespace

} // namespace hrx
