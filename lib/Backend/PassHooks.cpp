#include "PassHooks.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"

namespace hrx {

using namespace llvm;

template <typename Unit> using RemedyOn = void (*)(Unit &);

static void applyTo(Function &function, ArrayRef<Remedy> remedies) {
  for (Remedy remedy : remedies)
    if (auto *onFunction = std::get_if<RemedyOn<Function>>(&remedy))
      (*onFunction)(function);
    else
      for (Instruction &instruction : make_early_inc_range(instructions(function)))
        std::get<RemedyOn<Instruction>>(remedy)(instruction);
}

namespace {
class RemedyPass : public FunctionPass {
public:
  static inline char id = 0;
  explicit RemedyPass(ArrayRef<Remedy> remedies) : FunctionPass(id), remedies(remedies) {}

  StringRef getPassName() const override { return "Work round faults in what follows"; }
  void getAnalysisUsage(AnalysisUsage &usage) const override { usage.setPreservesCFG(); }

  bool runOnFunction(Function &function) override {
    applyTo(function, remedies);
    return true;
  }

private:
  SmallVector<Remedy> remedies;
};

class MachineRemedyPass : public MachineFunctionPass {
public:
  static inline char id = 0;
  explicit MachineRemedyPass(ArrayRef<Remedy> remedies)
      : MachineFunctionPass(id), remedies(remedies) {}

  StringRef getPassName() const override { return "Work round faults in machine code"; }

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    for (Remedy remedy : remedies)
      if (auto *onFunction = std::get_if<RemedyOn<MachineFunction>>(&remedy))
        (*onFunction)(function);
      else
        for (MachineBasicBlock &block : function)
          for (MachineInstr &instruction : make_early_inc_range(block))
            std::get<RemedyOn<MachineInstr>>(remedy)(instruction);
    return true;
  }

private:
  SmallVector<Remedy> remedies;
};
} // namespace

static Pass *createRemedyPass(ArrayRef<Remedy> remedies) {
  if (std::holds_alternative<RemedyOn<MachineFunction>>(remedies.front()) ||
      std::holds_alternative<RemedyOn<MachineInstr>>(remedies.front()))
    return new MachineRemedyPass(remedies);
  return new RemedyPass(remedies);
}

PassHooks::PassHooks(ArrayRef<PassChange> changes, std::vector<Step> steps)
    : changes(changes), steps(std::move(steps)) {
  for (const PassChange &change : changes)
    unmetPasses.insert(change.pass);
  for (const Step &step : this->steps)
    unmetPasses.insert(step.before);
}

SmallVector<Remedy> PassHooks::meet(StringRef pass) {
  SmallVector<Remedy> remedies;
  for (const Step &step : steps)
    if (step.before == pass)
      remedies.push_back(step.remedy);
  unmetPasses.erase(pass);
  return remedies;
}

void PassHooks::runBeforeOptimiser(Module &module) {
  SmallVector<Remedy> remedies = meet(optimiser);
  for (Function &function : module)
    if (!function.isDeclaration())
      applyTo(function, remedies);
}

void PassHooks::attach(PassInstrumentationCallbacks &callbacks, FunctionAnalysisManager &analyses) {
  callbacks.registerBeforeNonSkippedPassCallback(
      [this, &analyses](StringRef pass, const Any &unit) {
        SmallVector<Remedy> remedies = meet(pass);
        if (remedies.empty())
          return;
        auto &function = const_cast<Function &>(*any_cast<const Function *>(unit));
        // These remedies only ever add instructions.
        unsigned size = function.getInstructionCount();
        applyTo(function, remedies);
        if (function.getInstructionCount() != size)
          analyses.invalidate(function, PreservedAnalyses::allInSet<CFGAnalyses>());
      });
}

SmallVector<Pass *> PassHooks::substitute(Pass *pass) {
  const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
  StringRef name = info ? info->getPassArgument() : "";
  SmallVector<Pass *> passes;
  bool isLeftOut = false;
  for (const PassChange &change : changes) {
    if (change.pass != name)
      continue;
    if (change.createBefore)
      passes.push_back(change.createBefore());
    else
      isLeftOut = true;
  }
  if (SmallVector<Remedy> remedies = meet(name); !remedies.empty())
    passes.push_back(createRemedyPass(remedies));
  if (isLeftOut)
    delete pass;
  else
    passes.push_back(pass);
  return passes;
}

Error PassHooks::checkAllPassesMet() const {
  if (unmetPasses.empty())
    return Error::success();
  return createStringError("LLVM has no pass '" + *unmetPasses.begin() +
                           "', at which hrxc must change its pipeline");
}

} // namespace hrx
