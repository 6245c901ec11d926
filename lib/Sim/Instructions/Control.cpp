// Branches, and the scalar instructions that reach beyond their operands.
#include "Executor/DecodedCode.h"
#include "Instructions/InstructionSet.h"

#include <chrono>

namespace hrx::sim {
namespace {

template <auto Condition> Action branch(Statement &statement) {
  uint64_t address =
      statement.context.nextAddress + 4 * static_cast<int16_t>(statement.immediate());
  const Instruction *target = findInstruction(statement.context.function, address);
  return [=](Wave &wave) {
    if (Condition(wave))
      wave.jump(target ? target : wave.decoded->instructionAt(address));
  };
}

Action nothing(Statement &) {
  return [](Wave &) {};
}

template <Wave::State State> Action enter(Statement &) {
  return [](Wave &wave) { wave.state = State; };
}

Action trap(Statement &) {
  return [](Wave &) { throw Fault{Fault::Trap, "the kernel trapped"}; };
}

/// Saves the next address, jumps, or both.
template <bool Saves, bool Jumps> Action programCounter(Statement &statement) {
  uint16_t link = Saves ? statement.scalarRegister(0) : uint16_t{sgpr::Discard};
  ScalarSource target = Jumps ? ScalarSource(statement.term(Saves), Format::B64) : ScalarSource();
  return [=, next = statement.context.nextAddress](Wave &wave) {
    if (Jumps)
      wave.jump(wave.decoded->instructionAt(target.read(wave)));
    wave.setPair(link, next);
  };
}

/// A field of a hardware register. Only MODE has any effect here.
struct HardwareField {
  explicit HardwareField(uint16_t code)
      : isMode((code & 63) == 1), shift(code >> 6 & 31), mask(~0u >> (31 - (code >> 11)) << shift) {
  }
  bool isMode;
  unsigned shift;
  uint32_t mask;
};

Action getRegister(Statement &statement) {
  HardwareField field(statement.immediate());
  if (!field.isMode)
    throw Unsupported{"of the hardware registers, only MODE can be read"};
  return [field, to = statement.scalarRegister(0)](Wave &wave) {
    wave.sgprs[to] = (wave.modeRegister & field.mask) >> field.shift;
  };
}

Action setRegister(Statement &statement) {
  return [field = HardwareField(statement.immediate()),
          value = ScalarSource(statement.term(1), Format::B32)](Wave &wave) {
    if (field.isMode)
      wave.setMode((wave.modeRegister & ~field.mask) |
                   (value.read(wave) << field.shift & field.mask));
  };
}

template <uint32_t Mask> Action setModeField(Statement &statement) {
  return [bits = statement.immediate() << std::countr_zero(Mask) & Mask](Wave &wave) {
    wave.setMode((wave.modeRegister & ~Mask) | bits);
  };
}

/// The clock ticks at 100 MHz.
Action readClock(Statement &statement) {
  return [to = statement.scalarRegister(0)](Wave &wave) {
    wave.setPair(to, std::chrono::steady_clock::now().time_since_epoch() /
                         std::chrono::nanoseconds(10));
  };
}

Action messageWithReply(Statement &statement) {
  constexpr uint8_t getRealTime = 131;
  if (static_cast<uint8_t>(statement.immediate()) != getRealTime)
    throw Unsupported{"unsupported message"};
  return readClock(statement);
}

/// Sets EXEC to a function of the source and EXEC, and saves the old or the new EXEC.
Decoder updateExec(uint64_t (*combine)(uint64_t, uint64_t), bool savesOld) {
  return [=](Statement &statement) -> Action {
    bool wide = statement.mnemonic.ends_with("64");
    return
        [=, to = statement.scalarRegister(0),
         source = ScalarSource(statement.term(1), wide ? Format::B64 : Format::B32)](Wave &wave) {
          uint64_t old = wave.pair(sgpr::Exec);
          uint64_t exec = combine(source.read(wave), old) & (wide ? ~uint64_t{0} : 0xFFFF'FFFF);
          for (unsigned word = 0; word <= wide; ++word) {
            wave.sgprs[to + word] = (savesOld ? old : exec) >> 32 * word;
            wave.sgprs[sgpr::Exec + word] = exec >> 32 * word;
          }
          wave.sgprs[sgpr::Scc] = exec != 0;
        };
  };
}

/// Adds M0 to the number of one register.
template <bool IndexesSource> Action relativeMove(Statement &statement) {
  return [to = statement.scalarRegister(0), from = statement.scalarRegister(1),
          words = statement.term(0).count](Wave &wave) {
    // Hardware substitutes register 0 for a source that is out of range, and drops such a write.
    uint64_t indexed = uint64_t{IndexesSource ? from : to} + wave.sgprs[sgpr::M0];
    bool isInRange = indexed + words <= sgpr::Vcc;
    if (IndexesSource || isInRange)
      std::memmove(&wave.sgprs[IndexesSource ? to : indexed],
                   &wave.sgprs[IndexesSource ? indexed * isInRange : from], 4 * words);
  };
}

Action setRegisterIndex(Statement &statement) {
  return [index = ScalarSource(statement.term(0), Format::B32)](Wave &wave) {
    wave.sgprs[sgpr::M0] = index.read(wave) & 0xFF;
  };
}

} // namespace

void addControlInstructions(InstructionSet &set) {
  const std::pair<const char *, Action (*)(Statement &)> rows[] = {
      {"s_branch", branch<[](Wave &) { return true; }>},
      {"s_cbranch_scc0", branch<[](Wave &wave) { return !wave.sgprs[sgpr::Scc]; }>},
      {"s_cbranch_scc1", branch<[](Wave &wave) { return wave.sgprs[sgpr::Scc]; }>},
      {"s_cbranch_vccz", branch<[](Wave &wave) { return !wave.mask(sgpr::Vcc); }>},
      {"s_cbranch_vccnz", branch<[](Wave &wave) { return wave.mask(sgpr::Vcc); }>},
      {"s_cbranch_execz", branch<[](Wave &wave) { return !wave.exec(); }>},
      {"s_cbranch_execnz", branch<[](Wave &wave) { return wave.exec(); }>},
      {"s_getpc_b64", programCounter<true, false>},
      {"s_setpc_b64", programCounter<false, true>},
      {"s_swappc_b64", programCounter<true, true>},
      {"s_endpgm", enter<Wave::State::Ended>},
      {"s_sleep s_sleep_var", enter<Wave::State::Preempted>},
      {"s_trap", trap},
      {"s_setprio s_inst_prefetch s_set_inst_prefetch_distance s_wakeup "
       "s_set_gpr_idx_off s_prefetch_data s_prefetch_inst s_prefetch_inst_pc_rel",
       nothing},
      {"s_getreg_b32", getRegister},
      {"s_setreg_b32 s_setreg_imm32_b32", setRegister},
      {"s_round_mode", setModeField<mode::Rounding>},
      {"s_denorm_mode", setModeField<mode::Denormals>},
      {"s_memtime s_memrealtime", readClock},
      {"s_sendmsg_rtn_b64", messageWithReply},
      {"s_movrels_b32 s_movrels_b64", relativeMove<true>},
      {"s_movreld_b32 s_movreld_b64", relativeMove<false>},
      {"s_set_gpr_idx_on s_set_gpr_idx_idx", setRegisterIndex},
  };
  for (auto [names, decoder] : rows)
    set.add(names, decoder);

  using Word = uint64_t;
  const std::pair<std::string, Word (*)(Word, Word)> execRows[] = {
      {"and", [](Word source, Word exec) { return source & exec; }},
      {"or", [](Word source, Word exec) { return source | exec; }},
      {"xor", [](Word source, Word exec) { return source ^ exec; }},
      {"nand", [](Word source, Word exec) { return ~(source & exec); }},
      {"nor", [](Word source, Word exec) { return ~(source | exec); }},
      {"xnor", [](Word source, Word exec) { return ~(source ^ exec); }},
      {"and_not0", [](Word source, Word exec) { return ~source & exec; }},
      {"andn1", [](Word source, Word exec) { return ~source & exec; }},
      {"and_not1", [](Word source, Word exec) { return source & ~exec; }},
      {"andn2", [](Word source, Word exec) { return source & ~exec; }},
      {"or_not0", [](Word source, Word exec) { return ~source | exec; }},
      {"orn1", [](Word source, Word exec) { return ~source | exec; }},
      {"or_not1", [](Word source, Word exec) { return source | ~exec; }},
      {"orn2", [](Word source, Word exec) { return source | ~exec; }},
  };
  for (const auto &[name, combine] : execRows) {
    set.add("_saveexec_b32 _saveexec_b64", updateExec(combine, true), "s_" + name);
    set.add("_wrexec_b32 _wrexec_b64", updateExec(combine, false), "s_" + name);
  }
}

} // namespace hrx::sim
