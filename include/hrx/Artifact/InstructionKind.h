// The kinds by which `hrxc --report` counts instructions, and the simulator those that it executes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hrx {

enum class InstructionKind : uint8_t { Valu, Salu, Vmem, Smem, Lds, Wait };

inline constexpr std::array instructionKindNames{"valu", "salu", "vmem", "smem", "lds", "wait"};

/// By kind.
using InstructionCounts = std::array<uint64_t, instructionKindNames.size()>;

/// Of one of AMD's instructions, as LLVM's disassembler prints it but without the indent.
InstructionKind kindOfInstruction(std::string_view text);

} // namespace hrx
