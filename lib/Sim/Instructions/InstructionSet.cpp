#include "Instructions/InstructionSet.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace hrx::sim {
namespace {

const InstructionSet &instructionSet() {
  // Never destroyed: a kernel may still be running when the process exits.
  static const InstructionSet *set = [] {
    auto *set = new InstructionSet;
    for (auto add : {addControlInstructions, addScalarInstructions, addVectorInstructions,
                     addCrossLaneInstructions, addMatrixInstructions, addMemoryInstructions,
                     addSynchronizationInstructions})
      add(*set);
    return set;
  }();
  return *set;
}

} // namespace

void InstructionSet::add(StringRef names, const Decoder &decoder, StringRef prefix) {
  for (StringRef name : llvm::split(names, ' '))
    decoders[prefix.str() + name.str()] = decoder;
}

const Decoder *InstructionSet::find(StringRef mnemonic) const {
  auto found = decoders.find(mnemonic);
  return found == decoders.end() ? nullptr : &found->second;
}

void decode(StringRef text, const Context &context, Instruction &instruction) {
  instruction.kind = kindOfInstruction(text);
  instruction.coherence = coherenceOf(text, context.chip.architecture);
  if (instruction.kind == InstructionKind::Wait && !instructionSet().find(text.split(' ').first))
    return;
  auto [firstText, secondText] = text.split(" :: ");
  Statement statement(firstText, context);
  if (!secondText.empty()) {
    Statement second(secondText, context);
    instruction.run = decodeDualIssue(statement, second);
  } else if (const Decoder *decoder = instructionSet().find(statement.mnemonic)) {
    instruction.run = (*decoder)(statement);
  } else {
    throw Unsupported{"unknown instruction " + statement.mnemonic.str()};
  }
  statement.checkAllTaken();
}

} // namespace hrx::sim
