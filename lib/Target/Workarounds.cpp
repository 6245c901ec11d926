#include "Workarounds.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

namespace hrx {

using namespace llvm;

/// A mask of the active lanes is a copy of EXEC. LLVM would read EXEC itself in its place, after
/// switching all lanes on. So the operand goes to a vector register first.
static void pinOperand(IntrinsicInst &setInactive) {
  Value *value = setInactive.getArgOperand(0);
  if (isa<Constant>(value))
    return;
  auto *type = FunctionType::get(value->getType(), value->getType(), /*isVarArg=*/false);
  IRBuilder<> b(&setInactive);
  setInactive.setArgOperand(
      0, b.CreateCall(InlineAsm::get(type, "", "=v,0", /*hasSideEffects=*/false), value));
}

/// Merged with a load or a store, a conversion of five to seven halves cannot be selected.
static void convertByLanes(CastInst &cast) {
  auto *type = dyn_cast<FixedVectorType>(cast.getType());
  if (!type || type->getNumElements() < 4 || isPowerOf2_32(type->getNumElements()))
    return;
  IRBuilder<> b(&cast);
  Value *result = PoisonValue::get(type);
  for (unsigned lane : seq(type->getNumElements())) {
    Value *source = b.CreateExtractElement(cast.getOperand(0), lane);
    result = b.CreateInsertElement(
        result, b.CreateCast(cast.getOpcode(), source, type->getElementType()), lane);
  }
  cast.replaceAllUsesWith(result);
  cast.eraseFromParent();
}

/// LLVM turns the extension of a one-lane vector into that of its lane and back, for ever. A scalar
/// that becomes a vector by a bit cast is left alone.
static void castToOneLane(Instruction &instruction) {
  auto *type = dyn_cast<FixedVectorType>(instruction.getType());
  if (!type || type->getNumElements() != 1)
    return;
  IRBuilder<> b(&instruction);
  auto *extension = dyn_cast<CastInst>(&instruction);
  Value *lane = extension ? b.CreateCast(extension->getOpcode(),
                                         b.CreateExtractElement(extension->getOperand(0), 0UL),
                                         type->getElementType())
                          : instruction.getOperand(1);
  instruction.replaceAllUsesWith(b.CreateBitCast(lane, type));
  instruction.eraseFromParent();
}

/// LLVM turns `x one K ? y : K` into `x one K ? y : x`, which differs if x is a NaN.
static void hideConstant(FCmpInst &test) {
  using namespace PatternMatch;
  Value *constant = test.getOperand(1);
  bool isProne = is_contained({FCmpInst::FCMP_ONE, FCmpInst::FCMP_UEQ}, test.getPredicate());
  if (isProne && isa<Constant>(constant) && !match(constant, m_CombineOr(m_AnyZeroFP(), m_Inf())))
    test.setOperand(1, IRBuilder<>(&test).CreateArithmeticFence(constant, constant->getType()));
}

/// LLVM rounds an aligned load of an odd number of narrow lanes up. In LDS, that reads what nothing
/// wrote or another wave is writing, and the simulator rightly reports both.
static void loadExactly(LoadInst &load) {
  auto *type = dyn_cast<FixedVectorType>(load.getType());
  if (!type || load.getPointerAddressSpace() != AMDGPUAS::LOCAL_ADDRESS ||
      isPowerOf2_32(type->getNumElements()) ||
      !is_contained({8U, 16U}, type->getScalarSizeInBits()))
    return;
  IRBuilder<> b(&load);
  Value *result = PoisonValue::get(type);
  for (unsigned first = 0; first < type->getNumElements();) {
    unsigned lanes = bit_floor(type->getNumElements() - first);
    unsigned bytes = first * type->getScalarSizeInBits() / 8;
    Value *part = b.CreateAlignedLoad(FixedVectorType::get(type->getElementType(), lanes),
                                      b.CreatePtrAdd(load.getPointerOperand(), b.getInt32(bytes)),
                                      commonAlignment(load.getAlign(), bytes), load.isVolatile());
    for (unsigned lane : seq(lanes))
      result = b.CreateInsertElement(result, b.CreateExtractElement(part, lane), first++);
  }
  load.replaceAllUsesWith(result);
  load.eraseFromParent();
}

static void prepareForSelection(Instruction &instruction) {
  TypeSwitch<Instruction *>(&instruction)
      .Case<FPExtInst, FPTruncInst>([](CastInst *cast) { convertByLanes(*cast); })
      .Case<ZExtInst, SExtInst, InsertElementInst>([](auto *op) { castToOneLane(*op); })
      .Case([](FCmpInst *test) { hideConstant(*test); })
      .Case([](LoadInst *load) { loadExactly(*load); })
      .Case([](IntrinsicInst *call) {
        if (call->getIntrinsicID() == Intrinsic::amdgcn_set_inactive)
          pinOperand(*call);
      });
}

/// LLVM makes an addition of an atomic that changes nothing, and then fails to widen it to a word.
static void addNothing(Instruction &instruction) {
  auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
  if (atomic && atomic->getType()->getScalarSizeInBits() < 32 &&
      is_contained({AtomicRMWInst::Or, AtomicRMWInst::Xor, AtomicRMWInst::Sub},
                   atomic->getOperation()) &&
      PatternMatch::match(atomic->getValOperand(), PatternMatch::m_Zero()))
    atomic->setOperation(AtomicRMWInst::Add);
}

/// LLVM moves a load down into the branch that uses it, past any fence or barrier, though not past
/// a store. So each fence gets an empty statement that counts as one.
static void keepLoadsAbove(MachineInstr &fence, const TargetInstrInfo &opcodes) {
  BuildMI(*fence.getParent(), fence, fence.getDebugLoc(), opcodes.get(TargetOpcode::INLINEASM))
      .addExternalSymbol("")
      .addImm(InlineAsm::Extra_HasSideEffects | InlineAsm::Extra_MayStore);
}

/// Keeps an instruction and its users from being merged. The register allocator drops the copy.
static void copyResult(MachineInstr &instruction, const TargetInstrInfo &opcodes) {
  MachineOperand &result = instruction.getOperand(0);
  Register seen = result.getReg();
  result.setReg(instruction.getMF()->getRegInfo().cloneVirtualRegister(seen));
  BuildMI(*instruction.getParent(), std::next(instruction.getIterator()), instruction.getDebugLoc(),
          opcodes.get(TargetOpcode::COPY), seen)
      .addReg(result.getReg());
}

/// LLVM folds a DPP move into an instruction with 64-bit operands, a form that RDNA lacks.
static void keepOutOfWideUsers(MachineInstr &move, const TargetInstrInfo &opcodes) {
  MachineRegisterInfo &registers = move.getMF()->getRegInfo();
  auto isWide = [&](const MachineOperand &operand) {
    return operand.isReg() && operand.getReg().isVirtual() && operand.getSubReg() == 0 &&
           StringRef(registers.getTargetRegisterInfo()->getRegClassName(
                         registers.getRegClass(operand.getReg())))
               .starts_with("VReg_");
  };
  if (any_of(registers.use_nodbg_instructions(move.getOperand(0).getReg()),
             [&](const MachineInstr &user) { return any_of(user.operands(), isWide); }))
    copyResult(move, opcodes);
}

namespace {
class Workaround : public FunctionPass {
public:
  using Action = void (*)(Instruction &);
  static inline char id = 0;
  explicit Workaround(Action action) : FunctionPass(id), action(action) {}

  StringRef getPassName() const override { return "Work round faults in what follows"; }
  void getAnalysisUsage(AnalysisUsage &usage) const override { usage.setPreservesCFG(); }

  bool runOnFunction(Function &function) override {
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      action(instruction);
    return true;
  }

private:
  Action action;
};

/// LLVM does not install AMDGPU's opcodes and register classes, so this goes by their names.
class MachineWorkaround : public MachineFunctionPass {
public:
  using Action = void (*)(MachineInstr &, const TargetInstrInfo &);
  static inline char id = 0;
  MachineWorkaround(StringRef opcode, Action action)
      : MachineFunctionPass(id), opcode(opcode), action(action) {}

  StringRef getPassName() const override { return "Work round a fault of the next pass"; }

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    const TargetInstrInfo &opcodes = *function.getSubtarget().getInstrInfo();
    for (MachineBasicBlock &block : function)
      for (MachineInstr &instruction : block)
        if (opcodes.getName(instruction.getOpcode()) == opcode)
          action(instruction, opcodes);
    return true;
  }

private:
  StringRef opcode;
  Action action;
};
} // namespace

Pass *createWorkaroundBefore(StringRef pass) {
  if (pass == "amdgpu-late-codegenprepare")
    return new Workaround(prepareForSelection);
  if (pass == "atomic-expand")
    return new Workaround(addNothing);
  if (pass == "machine-sink")
    return new MachineWorkaround("ATOMIC_FENCE", keepLoadsAbove);
  if (pass == "gcn-dpp-combine")
    return new MachineWorkaround("V_MOV_B32_dpp", keepOutOfWideUsers);
  // It would give an indexed move an SDWA form, which loses the registers that it may read.
  if (pass == "si-peephole-sdwa")
    return new MachineWorkaround("V_MOVRELS_B32_e32", copyResult);
  return nullptr;
}

} // namespace hrx
