// The analyses meet ops that they have never heard of, and go by what each declares.
#include "hrx/Analysis/BufferAccess.h"
#include "hrx/Analysis/PromiseFlow.h"
#include "hrx/Analysis/TouchedBytes.h"
#include "hrx/Analysis/Uniformity.h"
#include "hrx/Dialect/Emitter.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

namespace hrx::stranger {

template <typename Self, template <typename> class... Traits>
struct StrangerOp : Op<Self, MemoryEffectOpInterface::Trait, Traits...> {
  using Op<Self, MemoryEffectOpInterface::Trait, Traits...>::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// Copies four words from its first address to its second.
struct CopyOp : StrangerOp<CopyOp, loom::FootprintOpInterface::Trait> {
  using StrangerOp::StrangerOp;
  static StringRef getOperationName() { return "stranger.copy"; }
  void getEffects(Effects &effects) {
    effects.emplace_back(MemoryEffects::Read::get(), &getOperation()->getOpOperand(0));
    effects.emplace_back(MemoryEffects::Write::get(), &getOperation()->getOpOperand(1));
  }
  loom::Footprint getFootprint(OpOperand &) {
    return {IntegerType::get(getContext(), 32), 4, {{4, Value()}}};
  }
};

/// Says that it has no effects, and nothing more.
struct PureOp : StrangerOp<PureOp> {
  using StrangerOp::StrangerOp;
  static StringRef getOperationName() { return "stranger.pure"; }
  void getEffects(Effects &) {}
};

/// Any other op of this dialect declares nothing at all.
struct StrangerDialect : Dialect {
  explicit StrangerDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<StrangerDialect>()) {
    addOperations<CopyOp, PureOp>();
    allowUnknownOperations();
  }
  static StringRef getDialectNamespace() { return "stranger"; }
};

class EffectsTest : public testing::Test {
protected:
  EffectsTest() { context.loadDialect<loom::LoomDialect, StrangerDialect>(); }

  /// A specialised kernel of the buffers %a, %b and %c and the number %n.
  void parse(StringRef body) {
    module = parseSourceString<ModuleOp>(llvm::formatv(R"(
      loom.kernel "k" attributes {{
        arg_names = ["a", "b", "c", "n"], arg_types = ["buffer", "buffer", "buffer", "index"],
        subgroup_size = 32 : i32, workgroup_size = array<i64: 32, 1, 1>,
        min_workgroups = array<i64: 1, 1, 1>, max_workgroups = array<i64: 1, 1, 1>} {{
        loom.return
      } device {{
      ^bb0(%a: !loom.buffer, %b: !loom.buffer, %c: !loom.buffer, %n: i64):
        {0}
        loom.return
      })",
                                                       body)
                                             .str(),
                                         &context);
    if (!module)
      throw std::invalid_argument("the kernel does not parse");
    kernel = *module->getOps<loom::KernelOp>().begin();
  }

  Value argument(unsigned number) { return kernel.getDevice().getArgument(number); }

  /// The op that has a unit attribute of this name.
  Operation *marked(StringRef name) {
    Operation *found = nullptr;
    kernel.walk([&](Operation *op) { found = op->hasAttr(name) ? op : found; });
    return found;
  }

  using Uses = std::array<unsigned, 3>;
  Uses uses() {
    BufferAccess buffers(kernel);
    return {buffers.usesOf(argument(0)), buffers.usesOf(argument(1)), buffers.usesOf(argument(2))};
  }

  /// The bytes that a launch may touch in each buffer. No range stands for the whole buffer.
  using Ranges = std::vector<std::string>;
  Ranges mayTouch() {
    Ranges ranges;
    for (const auto &buffer : findTouchedBytes(kernel, SmallVector<Fact>(4), false).buffers) {
      std::string &text = ranges.emplace_back();
      for (const TouchedBytes::Range &range : buffer.may)
        text += (range.writes ? "write " : "read ") + range.begin + " to " + range.end;
    }
    ranges.pop_back();
    return ranges;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  loom::KernelOp kernel;
};

static constexpr StringRef loadsOfAAndB = R"(
    %x = loom.load %a align 4 : i32
    %y = loom.load %b align 4 : i32
)";

TEST_F(EffectsTest, AnOpThatDeclaresNothingWritesUnknownBytes) {
  parse(loadsOfAAndB);
  EXPECT_EQ(uses(), (Uses{Reads, Reads, 0}));
  EXPECT_EQ(mayTouch(), (Ranges{"read 0 to 4", "read 0 to 4", ""}));
  EXPECT_TRUE(BufferAccess(kernel).isInvariant(argument(0)));

  parse(loadsOfAAndB.str() + R"(
    %inner = loom.advance %b, %n
    "stranger.poke"(%inner) {poke} : (!loom.buffer) -> ())");
  EXPECT_EQ(uses(), (Uses{Reads, Reads | Writes, 0}));
  EXPECT_EQ(mayTouch(), (Ranges{"read 0 to 4", "", ""}));
  EXPECT_FALSE(BufferAccess(kernel).isInvariant(argument(0)));
  EXPECT_TRUE(isUse(marked("poke")->getOpOperand(0)));
}

TEST_F(EffectsTest, EachAddressHasTheEffectsAndFootprintDeclaredForIt) {
  parse(R"(
    %eight = arith.constant 8 : i64
    %target = loom.advance %c, %eight
    "stranger.copy"(%a, %target) : (!loom.buffer, !loom.buffer) -> ())");
  EXPECT_EQ(uses(), (Uses{Reads, 0, Writes}));
  EXPECT_EQ(mayTouch(), (Ranges{"read 0 to 16", "", "write 8 to 24"}));
}

TEST_F(EffectsTest, AnAddressThatTheEffectsLeaveOutIsWritten) {
  parse(R"("stranger.copy"(%a, %b, %c) : (!loom.buffer, !loom.buffer, !loom.buffer) -> ())");
  EXPECT_EQ(uses(), (Uses{Reads, Writes, Reads | Writes}));
}

TEST_F(EffectsTest, AnAddressFromAnUnknownOpMayLieInAnyArgument) {
  parse(loadsOfAAndB.str() + R"(
    %somewhere = "stranger.pure"(%n) : (i64) -> !loom.buffer
    loom.store %x, %somewhere align 4 : i32)");
  EXPECT_EQ(uses(), (Uses{Reads | Writes, Reads | Writes, Writes}));
  EXPECT_EQ(mayTouch(), (Ranges{"", "", ""}));
}

TEST_F(EffectsTest, LoopsHandAddressesOnWithoutTouchingThem) {
  parse(R"(
    %go = arith.cmpi slt, %n, %n : i64
    %r:2 = scf.while (%p = %a, %q = %b) : (!loom.buffer, !loom.buffer)
        -> (!loom.buffer, !loom.buffer) {
      scf.condition(%go) %p, %q : !loom.buffer, !loom.buffer
    } do {
    ^bb0(%p: !loom.buffer, %q: !loom.buffer):
      %s:2 = scf.for %i = %n to %n step %n iter_args(%u = %q, %v = %c)
          -> (!loom.buffer, !loom.buffer) : i64 {
        scf.yield %u, %v : !loom.buffer, !loom.buffer
      }
      scf.yield %s#0, %s#1 : !loom.buffer, !loom.buffer
    }
    loom.store %n, %r#1 align 8 : i64
    %x = loom.load %r#0 align 4 : i32)");
  EXPECT_EQ(uses(), (Uses{Reads, Reads | Writes, Reads | Writes}));
}

TEST_F(EffectsTest, AnUnknownOpDiffersByLaneEvenIfItIsPure) {
  parse(R"(
    %x = arith.addi %n, %n {known} : i64
    %y = "stranger.pure"(%n) {pure} : (i64) -> i64
    %z = "stranger.other"(%n) {other} : (i64) -> i64
    "stranger.region"() ({
      %w = arith.addi %n, %n {inside} : i64
    }) : () -> ())");
  Uniformity uniformity(kernel);
  EXPECT_TRUE(uniformity.isUniform(marked("known")->getResult(0)));
  EXPECT_FALSE(uniformity.isUniform(marked("pure")->getResult(0)));
  EXPECT_FALSE(uniformity.isUniform(marked("other")->getResult(0)));
  EXPECT_TRUE(uniformity.runsOnWholeWaves(marked("known")));
  EXPECT_FALSE(uniformity.runsOnWholeWaves(marked("inside")));
  EXPECT_FALSE(isUse(marked("known")->getOpOperand(0)));
  EXPECT_TRUE(isUse(marked("pure")->getOpOperand(0)));
}

TEST_F(EffectsTest, DivergenceGoesRoundALoopAsOftenAsItTakes) {
  // Each iteration moves the values one place down, but for the last, which stays as it is.
  constexpr int moved = 20;
  std::string initial, next, types = "i64";
  for (int place : llvm::seq(moved)) {
    initial += llvm::formatv("%v{0} = %n, ", place);
    next += place + 1 < moved ? llvm::formatv("%v{0}, ", place + 1).str() : "%lane, ";
    types += ", i64";
  }
  parse(llvm::formatv(R"(
    %lane = loom.query lane_id
    %r:{0} = scf.for %i = %n to %n step %n iter_args({1}%kept = %n) -> ({3}) : i64 {{
      scf.yield {2}%kept : {3}
    } {{loop})",
                      moved + 1, initial, next, types)
            .str());
  Uniformity uniformity(kernel);
  EXPECT_FALSE(uniformity.isUniform(marked("loop")->getResult(0)));
  EXPECT_TRUE(uniformity.isUniform(marked("loop")->getResult(moved)));
}

TEST_F(EffectsTest, LanesThatLeaveALoopAtDifferentTimesDisagreeOnlyAfterIt) {
  auto countUpTo = [&](StringRef end) {
    parse(llvm::formatv(R"(
      %lane = loom.query lane_id
      %w = scf.while (%p = %n) : (i64) -> i64 {{
        %go = arith.cmpi slt, %p, {0} : i64
        scf.condition(%go) %p : i64
      } do {{
      ^bb0(%q: i64):
        %next = arith.addi %q, %n {{in_while} : i64
        scf.yield %next : i64
      }
      %f = scf.for %i = %n to {0} step %n iter_args(%sum = %n) -> i64 : i64 {{
        %next = arith.addi %sum, %i {{in_for} : i64
        scf.yield %next : i64
      })",
                        end)
              .str());
  };
  for (bool isEndUniform : {true, false}) {
    countUpTo(isEndUniform ? "%n" : "%lane");
    Uniformity uniformity(kernel);
    for (Operation *inside : {marked("in_while"), marked("in_for")}) {
      EXPECT_TRUE(uniformity.isUniform(inside->getResult(0)));
      EXPECT_EQ(uniformity.runsOnWholeWaves(inside), isEndUniform);
      EXPECT_EQ(uniformity.isUniform(inside->getParentOp()->getResult(0)), isEndUniform);
    }
  }
}

TEST_F(EffectsTest, DivergenceReachesTheTestOfAWhileFromItsBody) {
  parse(R"(
    %lane = loom.query lane_id
    %r:2 = scf.while (%kept = %n, %p = %n) : (i64, i64) -> (i64, i64) {
      %go = arith.cmpi slt, %p, %n {test} : i64
      scf.condition(%go) %p, %kept : i64, i64
    } do {
    ^bb0(%q: i64, %kept: i64):
      %same = arith.addi %kept, %n {same} : i64
      scf.yield %same, %lane : i64, i64
    })");
  Uniformity uniformity(kernel);
  Operation *loop = marked("test")->getParentOp();
  EXPECT_FALSE(uniformity.isUniform(marked("test")->getResult(0)));
  EXPECT_EQ(uniformity.outermostDivergence(marked("test")), loop);
  EXPECT_TRUE(uniformity.isUniform(marked("same")->getResult(0)));
  EXPECT_FALSE(uniformity.isUniform(loop->getResult(1)));
}

TEST_F(EffectsTest, OnlyAPlainLoadGoesWhenItsResultIsUnused) {
  parse(R"(
    %0 = loom.load %a align 8 {plain} : i64
    %1 = loom.load %a align 8 {is_volatile} : i64
    %2 = loom.atomic.load %a relaxed device {load} : i64
    %3 = loom.atomic.update addi %n, %a relaxed device {update} : i64
    %4 = loom.atomic.cmpxchg %n, %n, %a relaxed device else relaxed {exchange} : i64
    loom.fence acquire device {fence})");
  eraseDeadOps(kernel.getDevice());
  EXPECT_FALSE(marked("plain"));
  for (const char *kept : {"is_volatile", "load", "update", "exchange", "fence"})
    EXPECT_TRUE(marked(kept)) << kept;
}

} // namespace hrx::stranger
