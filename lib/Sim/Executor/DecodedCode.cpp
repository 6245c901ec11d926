#include "Executor/DecodedCode.h"

#include "Executor/Disassembler.h"
#include "Executor/SpinLoops.h"
#include "Instructions/InstructionSet.h"
#include "Rules/RuleChecker.h"

#include "llvm/Support/FormatVariadic.h"

namespace hrx::sim {
namespace {

/// Code that is never reached may hold anything, so the refusal waits until a wave gets there.
Action refusal(std::string reason) {
  return [reason = std::move(reason)](Wave &) { throw Fault{Fault::IllegalInstruction, reason}; };
}

/// Between `s_set_gpr_idx_on` and `s_set_gpr_idx_off`, CDNA's moves are RDNA's relative moves.
class IndexingMode {
public:
  std::string rewrite(const std::string &text) {
    llvm::StringRef rest = text;
    if (rest.starts_with("s_set_gpr_idx_off"))
      move = "";
    else if (rest.starts_with("s_set_gpr_idx_on"))
      move = rest.ends_with("(SRC0)")  ? "v_movrels_b32"
             : rest.ends_with("(DST)") ? "v_movreld_b32"
                                       : "v_indexed";
    else if (!move.empty() && rest.starts_with("v_"))
      return (rest.consume_front("v_mov_b32") ? move : "v_indexed") + rest.str();
    return text;
  }

private:
  std::string move;
};

} // namespace

DecodedCode::DecodedCode(const CodeObject &code, std::string processor, unsigned lanes,
                         bool mayBeReplayed)
    : code(code), processor(std::move(processor)), lanes(lanes), mayBeReplayed(mayBeReplayed) {}

DecodedCode::~DecodedCode() = default;

std::span<const std::byte> DecodedCode::bytesIn(ByteRange range) const {
  return {code.image().at(range.begin), range.end - range.begin};
}

const Instruction *DecodedCode::instructionAt(uint64_t address) {
  std::lock_guard lock(mutex);
  if (ByteRange range = code.functionAround(address); range.begin < range.end) {
    auto [function, isNew] = functions.try_emplace(range.begin);
    if (isNew)
      function->second = decodeFunction(range);
    if (const Instruction *instruction = findInstruction(function->second.instructions, address))
      return instruction;
  }
  throw Fault{Fault::IllegalInstruction,
              llvm::formatv("jump to {0:x}, where no instruction starts", address)};
}

std::string DecodedCode::textAt(uint64_t address) {
  std::lock_guard lock(mutex);
  uint64_t end = code.functionAround(address).end;
  return address < end ? disassembler->disassemble(bytesIn({address, end})).text : "";
}

DecodedCode::Function DecodedCode::decodeFunction(ByteRange range) {
  if (!disassembler)
    disassembler = std::make_unique<Disassembler>(processor, code.chip().architecture, lanes);

  std::vector<Instruction> instructions;
  std::vector<std::string> texts;
  IndexingMode indexing;
  for (uint64_t address = range.begin; address + sizeof(uint32_t) <= range.end;) {
    Disassembly disassembly = disassembler->disassemble(bytesIn({address, range.end}));
    instructions.push_back({.address = address});
    texts.push_back(indexing.rewrite(disassembly.text));
    address += disassembly.size;
  }
  instructions.push_back(
      {.run = refusal("ran past the end of the function"), .address = range.end});

  // What cannot be executed ends every path through it.
  std::vector<Usage> usages(instructions.size(), {.traits = trait::NeverFallsThrough});
  for (size_t index = 0; index < texts.size(); ++index) {
    Instruction &instruction = instructions[index];
    Context context{code.chip(), lanes, instructions, instructions[index + 1].address};
    std::memcpy(&context.firstWord, code.image().at(instruction.address), sizeof(uint32_t));
    try {
      if (texts[index].empty())
        throw Unsupported{llvm::formatv("the word {0:x8} is no instruction", context.firstWord)};
      decode(texts[index], context, instruction);
      usages[index] = usageOf(texts[index], context);
    } catch (const Unsupported &unsupported) {
      instruction.run = refusal(unsupported.reason);
      instruction.kind = InstructionKind::Salu;
    }
  }
  RuleChecker::prepare(instructions, usages, code.chip().architecture.manual, lanes, mayBeReplayed);
  markSpinLoops(instructions, texts);
  return {std::move(instructions), std::move(usages)};
}

uint16_t traitsOf(const Kernel &kernel) {
  uint16_t traits = 0;
  uint64_t end = kernel.code->functionAround(kernel.entry).end;
  for (const Instruction *instruction =
           kernel.code->decoded(kernel.lanes).instructionAt(kernel.entry);
       instruction->address < end; ++instruction)
    traits |= instruction->coherence.traits;
  return traits;
}

} // namespace hrx::sim
