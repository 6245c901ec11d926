#include "MachineRewriting.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"

namespace hrx {

using namespace llvm;

unsigned opcodeNamed(const TargetInstrInfo &opcodes, StringRef name) {
  for (unsigned opcode : seq(opcodes.getNumOpcodes()))
    if (opcodes.getName(opcode) == name)
      return opcode;
  reportFatalInternalError("LLVM has no instruction named " + name);
}

MachineInstrBuilder followWith(MachineInstr &first, unsigned opcode) {
  MachineOperand &result = first.getOperand(0);
  Register seen = result.getReg();
  result.setReg(first.getMF()->getRegInfo().cloneVirtualRegister(seen));
  return BuildMI(*first.getParent(), std::next(first.getIterator()), first.getDebugLoc(),
                 opcodesOf(first).get(opcode), seen);
}

void copyResult(MachineInstr &instruction) {
  MachineInstrBuilder copy = followWith(instruction, TargetOpcode::COPY);
  copy.addReg(instruction.getOperand(0).getReg());
}

void insertEmptyAssembly(MachineInstr &before, unsigned effects) {
  BuildMI(*before.getParent(), before, before.getDebugLoc(),
          opcodesOf(before).get(TargetOpcode::INLINEASM))
      .addExternalSymbol("")
      .addImm(effects);
}

const TargetSubtargetInfo &subtargetFor(MachineFunction &function, StringRef chip) {
  Function &kernel = function.getFunction();
  AttributeList attributes = kernel.getAttributes();
  kernel.addFnAttr("target-cpu", chip);
  const TargetSubtargetInfo *subtarget = function.getTarget().getSubtargetImpl(kernel);
  kernel.setAttributes(attributes);
  return *subtarget;
}

HazardRules::HazardRules(MachineFunction &function, StringRef chip) {
  if (!chip.empty()) {
    standIn.emplace(function.getFunction(), function.getTarget(), subtargetFor(function, chip),
                    function.getContext(), function.getFunctionNumber());
    standIn->initTargetMachineFunctionInfo(standIn->getSubtarget());
  }
  const MachineFunction &ruled = standIn ? *standIn : function;
  rules.reset(ruled.getSubtarget().getInstrInfo()->CreateTargetPostRAHazardRecognizer(ruled));
}

} // namespace hrx
