#include "Rules/Usage.h"

#include "Instructions/MemoryOperation.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;

namespace hrx::sim {
namespace {

using Words = std::initializer_list<StringRef>;

/// Reads an instruction's sort and its operands' roles from its mnemonic.
class Describer {
public:
  Describer(StringRef text, const Context &context, Usage &usage)
      : text(text), statement(text, context), name(statement.mnemonic), terms(statement.terms),
        manual(context.chip.architecture.manual), usage(usage) {}

  void describe() {
    usage.opcode = llvm::hash_value(name);
    if (startsWith({"v_"}))
      describeVectorAlu();
    else if (startsWith({"s_wait"}))
      describeWait();
    else if (startsWith({"s_load", "s_buffer", "s_prefetch", "s_dcache", "s_gl1", "s_memtime",
                         "s_memrealtime", "s_sendmsg_rtn"}))
      describeScalarMemory();
    else if (startsWith({"s_"}))
      describeScalarAlu();
    else
      describeVectorMemory();
  }

private:
  bool startsWith(Words prefixes) const {
    return llvm::any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
  }
  bool contains(Words parts) const {
    return llvm::any_of(parts, [&](StringRef part) { return name.contains(part); });
  }
  void markIf(bool condition, uint32_t traits) { usage.traits |= condition ? traits : 0; }
  void join(Queue queue) { usage.queues |= 1 << static_cast<unsigned>(queue); }

  /// Of `roles`, those that suit the term's register file count. A constant is no operand.
  void add(const Term &term, uint16_t roles, Operand::Halves halves = Operand::Both) {
    markIf(term.isLiteral, trait::HasLiteral);
    if (term.kind == Term::Vector) {
      halves = term.isHighHalf ? Operand::High : term.isLowHalf ? Operand::Low : halves;
      roles &= role::VectorResult | role::VectorSource;
      usage.operands.push_back({term.index, term.count, roles, halves});
    } else if (term.kind == Term::Scalar && term.index < sgpr::Scc) {
      addScalar(term.index, term.count, roles & (role::ScalarResult | role::ScalarSource));
    }
  }

  void addScalar(unsigned index, uint16_t count, uint16_t roles) {
    usage.operands.push_back({static_cast<uint16_t>(firstScalar + index), count, roles});
    markIf(index / 2 == sgpr::Exec / 2 && (roles & role::Result), trait::SetsExec);
    for (unsigned end = std::min(index + count, sgpr::Ttmp + 16u); index < end; ++index) {
      if (roles & role::Source)
        usage.scalarsRead.set(index);
      if (roles & role::Result)
        usage.scalarsWritten.set(index);
    }
  }
  void addMask(unsigned index, uint16_t roles) {
    addScalar(index, statement.context.lanes / 32, roles);
  }

  void describeVectorAlu() {
    // The halves of a dual instruction are named as `v_dual_` and the rest of a mnemonic.
    bool isDual = name.consume_front("v_dual_");
    name.consume_front("v_");
    usage.traits |= trait::Valu;
    classifyVectorAlu();

    bool swaps = contains({"swap"}), isCmpx = startsWith({"cmpx"});
    bool hasFlag = contains({"_co_", "div_scale", "mad_u64_u32", "mad_i64_i32"});
    size_t results = isCmpx && (manual & manual::Rdna) ? 0 : swaps || hasFlag ? 2 : 1;
    bool updates = swaps || contains({"mac_", "dot2c", "dot4c", "dot8c", "dot2acc"});
    bool isProduct = usage.is(trait::Mfma | trait::Wmma | trait::Dot);
    for (auto [position, term] : llvm::enumerate(terms)) {
      uint16_t source =
          isProduct && (position == 0 || position == 3) ? role::Accumulator : role::Factor;
      source |= position + 1 == terms.size() && !isDual ? roleOfLastScalar() : role::Constant;
      if (position >= results)
        add(term, source);
      else
        add(term, role::Result | (updates ? source : 0),
            contains({"mixlo"})   ? Operand::Low
            : contains({"mixhi"}) ? Operand::High
                                  : Operand::Both);
    }
    if (isCmpx)
      addMask(sgpr::Exec, role::ScalarResult);
    else if (startsWith({"div_fmas"}))
      addMask(sgpr::Vcc, role::Implied);
    else if (isDual && startsWith({"cndmask"}))
      addMask(sgpr::Vcc, role::LaneMask);
  }

  uint16_t roleOfLastScalar() const {
    return startsWith({"cndmask"})                   ? role::LaneMask
           : contains({"_co_ci_", "addc_", "subb"})  ? role::CarryIn
           : startsWith({"readlane_", "writelane_"}) ? role::LaneSelect
                                                     : role::Constant;
  }

  void classifyVectorAlu() {
    markIf(startsWith({"exp_", "log_", "rcp_", "rsq_", "sqrt_", "sin_", "cos_"}),
           trait::Transcendental);
    markIf(startsWith({"wmma"}), trait::Wmma);
    markIf(startsWith({"dot"}), trait::Dot);
    markIf(startsWith({"permlane"}), trait::Permlane);
    markIf(startsWith({"readlane", "readfirstlane", "writelane"}), trait::SingleLane);
    markIf(statement.encoding.ends_with("dpp"), trait::Dpp);

    // Where `op_sel` has an element for each operand, the last is the destination's.
    auto selected = statement.takeList("op_sel");
    markIf(statement.take("dst_sel").value_or("DWORD") != "DWORD" ||
               (!selected.empty() && selected.size() == terms.size() && selected.back()),
           trait::MovesResult);
    markIf(name == "pk_fma_f32" && llvm::equal(selected, std::array{0u, 1u, 0u}),
           trait::BroadcastsHighFactor);

    if (startsWith({"mfma"})) {
      bool isCdna2 = manual & manual::Cdna2;
      usage.traits |= name.ends_with("f64")                ? trait::Dgemm
                      : name.ends_with("_f32") && !isCdna2 ? trait::Sgemm
                                                           : trait::Xdl;
      // This holds for the products of one block, which are those that are simulated.
      usage.passes = (usage.is(trait::Xdl) && !isCdna2 ? 4 : 8) * (contains({"32x32"}) ? 2 : 1);
    }
  }

  void describeScalarAlu() {
    if (name == "s_nop")
      usage.waitStates = (statement.immediate() & 0xF) + 1;
    usage.traits |= trait::Salu;
    markIf(startsWith({"s_branch", "s_cbranch", "s_setpc", "s_swappc"}), trait::Branches);
    markIf(startsWith({"s_branch", "s_setpc", "s_swappc", "s_endpgm"}), trait::NeverFallsThrough);
    if (startsWith({"s_branch", "s_cbranch"}))
      usage.target = findInstruction(statement.context.function,
                                     statement.context.nextAddress +
                                         4 * static_cast<int16_t>(statement.immediate()));

    bool hasResult = !startsWith(
        {"s_cmp", "s_bitcmp", "s_setpc", "s_set_gpr", "s_sleep", "s_barrier", "s_setreg"});
    bool updates = startsWith({"s_cmov", "s_addk", "s_mulk", "s_bitset", "s_fmac"});
    for (auto [position, term] : llvm::enumerate(terms))
      add(term, position > 0 || !hasResult ? role::Constant
                : updates                  ? role::Result | role::Constant
                                           : role::Result);
    if (contains({"_saveexec", "_wrexec"}))
      addMask(sgpr::Exec, role::ScalarResult);
    else if (startsWith({"s_cbranch_vcc"}))
      addMask(sgpr::Vcc, role::Constant);
    else if (startsWith({"s_movrel"}))
      addScalar(sgpr::M0, 1, role::Implied);
    markIf(startsWith({"s_setreg"}), trait::SetsHardwareRegister);
    if (startsWith({"s_setreg", "s_getreg"}))
      usage.operands.push_back(
          {.first = static_cast<uint16_t>(firstHardwareRegister + statement.immediate() % 64),
           .roles = hasResult ? role::Constant : role::ScalarResult});
  }

  void describeScalarMemory() {
    markIf(!startsWith({"s_sendmsg"}), trait::Smem);
    bool isPrefetch = startsWith({"s_prefetch"});
    if (!isPrefetch)
      join(Queue::Scalar);
    for (auto [position, term] : llvm::enumerate(terms))
      add(term, position == 0 && !isPrefetch ? role::Result : role::Constant);
  }

  void describeVectorMemory() {
    auto [isLds, use, returns] = memoryOperationOf(text);
    bool stores = use == Use::Write || use == Use::Atomic;
    usage.traits |= isLds ? trait::Lds : trait::Vmem;
    markIf(startsWith({"buffer_"}), trait::Buffer);
    markIf(startsWith({"flat_"}), trait::Flat);
    markIf(use == Use::Atomic && !isLds, trait::Atomic);
    markIf(startsWith({"buffer_wbl2", "global_wb"}), trait::WriteBack);
    markIf(stores && !isLds && !startsWith({"scratch_"}), trait::Publishes);

    // An access is not issued before the vector ALU has written its results.
    usage.aluWaits = alu::VectorResults;
    if (isLds || usage.is(trait::Flat))
      join(Queue::Lds);
    if (!isLds && (returns || name == "global_inv"))
      join(Queue::VectorLoads);
    else if (!isLds && (stores || usage.is(trait::WriteBack)))
      join(Queue::VectorStores);

    size_t data = usage.is(trait::Buffer) ? 0 : returns + 1;
    for (auto [position, term] : llvm::enumerate(terms)) {
      bool isResult = returns && position == 0;
      bool isData = position == data && stores;
      uint16_t roles = isResult ? role::VectorResult : 0;
      if (isData && term.count > 2 && !isLds &&
          (!usage.is(trait::Buffer) || terms.back().kind != Term::Scalar))
        roles |= role::WideData;
      else if (isData || !isResult)
        roles |= role::Factor | role::Constant;
      add(term, roles, isResult || isData ? transferredHalves(isResult) : Operand::Both);
    }
  }

  Operand::Halves transferredHalves(bool isLoad) const {
    if (contains({"d16_hi"}))
      return Operand::High;
    bool isNarrow = isLoad ? contains({"d16"}) : contains({"_b8", "_b16", "_byte", "_short"});
    return isNarrow ? Operand::Low : Operand::Both;
  }

  void describeWait() {
    using enum Queue;
    unsigned immediate = statement.immediate();
    auto wait = [&](Queue queue, unsigned count) {
      usage.traits |= trait::WaitsForMemory;
      usage.waits[static_cast<size_t>(queue)] = count & 63;
    };
    // The counts are in the text of `s_waitcnt`, and in the immediate of the other waits.
    auto waitOn = [&](StringRef counter, std::initializer_list<Queue> queues) {
      unsigned count = immediate;
      if (name == "s_waitcnt"
              ? text.split(counter).second.split('(').second.consumeInteger(10, count)
              : !name.ends_with(counter))
        return;
      for (Queue queue : queues)
        wait(queue, count);
    };
    if (name == "s_wait_idle" || (name == "s_waitcnt" && manual == manual::Rdna4)) {
      for (Queue queue : {VectorLoads, VectorStores, Lds, Scalar})
        wait(queue, 0);
      usage.aluWaits = ~0;
    } else if (name == "s_wait_alu" || name == "s_waitcnt_depctr") {
      usage.aluWaits = (immediate & 0xF000 ? 0 : alu::VectorResults) |
                       (immediate & 0x0E00 ? 0 : alu::ScalarResultsOfValu) |
                       (immediate & 0x0002 ? 0 : alu::VccOfValu) |
                       (immediate & 0x0001 ? 0 : alu::ResultsOfSalu);
    } else if (name.ends_with("cnt_dscnt")) {
      wait(contains({"load"}) ? VectorLoads : VectorStores, immediate >> 8);
      wait(Lds, immediate);
    } else if (manual & manual::Cdna) {
      waitOn("vmcnt", {VectorLoads, VectorStores});
      waitOn("lgkmcnt", {Lds, Scalar});
    } else {
      waitOn("vmcnt", {VectorLoads});
      waitOn("vscnt", {VectorStores});
      waitOn("lgkmcnt", {Lds, Scalar});
      waitOn("loadcnt", {VectorLoads});
      waitOn("storecnt", {VectorStores});
      waitOn("dscnt", {Lds});
      waitOn("kmcnt", {Scalar});
    }
  }

  StringRef text;
  Statement statement;
  StringRef name;
  llvm::ArrayRef<Term> terms;
  Manuals manual;
  Usage &usage;
};

} // namespace

std::string registerName(unsigned number) {
  if (number < firstAccumulationRegister)
    return "v" + std::to_string(number);
  if (number < firstScalar)
    return "a" + std::to_string(number - firstAccumulationRegister);
  unsigned index = number - firstScalar;
  return number >= firstHardwareRegister ? "the hardware register"
         : index >= sgpr::Exec           ? "exec"
         : index == sgpr::M0             ? "m0"
         : index >= sgpr::Ttmp           ? "ttmp" + std::to_string(index - sgpr::Ttmp)
         : index >= sgpr::Vcc            ? "vcc"
                                         : "s" + std::to_string(index);
}

const Operand *Usage::find(uint16_t roles) const {
  const auto *found = llvm::find_if(operands, [&](auto &operand) { return operand.roles & roles; });
  return found == operands.end() ? nullptr : found;
}

Usage usageOf(StringRef text, const Context &context) {
  Usage usage;
  auto [first, second] = text.split(" :: ");
  for (StringRef part : {first, second})
    if (!part.empty())
      Describer(part, context, usage).describe();
  return usage;
}

std::optional<unsigned> sharedRegister(const Usage &first, uint16_t firstRoles, const Usage &second,
                                       uint16_t secondRoles, uint64_t ignored) {
  for (const Operand &earlier : first.operands)
    if (earlier.roles & firstRoles)
      for (const Operand &later : second.operands)
        if (uint64_t shared = later.roles & secondRoles ? earlier.overlap(later) & ~ignored : 0)
          return earlier.first + std::countr_zero(shared);
  return std::nullopt;
}

} // namespace hrx::sim
