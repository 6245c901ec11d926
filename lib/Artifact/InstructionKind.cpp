#include "hrx/Artifact/InstructionKind.h"

#include <algorithm>

namespace hrx {

/// Waits, no-ops and the upkeep of caches. The simulator passes over one that it has no row for.
static constexpr std::string_view waitPrefixes[] = {
    "s_wait",       "s_delay_alu",
    "s_nop",        "s_clause",
    "v_nop",        "s_dcache_inv",
    "s_icache_inv", "s_gl1_inv",
    "buffer_gl",    "buffer_inv",
    "buffer_wb",    "global_inv",
    "global_wb",    "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"};
static constexpr std::string_view scalarMemoryPrefixes[] = {"s_load", "s_buffer", "s_prefetch"};

InstructionKind kindOfInstruction(std::string_view text) {
  auto isPrefix = [&](std::string_view prefix) { return text.starts_with(prefix); };
  if (isPrefix("v_") && !isPrefix("v_nop"))
    return InstructionKind::Valu;
  if (std::ranges::any_of(waitPrefixes, isPrefix))
    return InstructionKind::Wait;
  if (std::ranges::any_of(scalarMemoryPrefixes, isPrefix))
    return InstructionKind::Smem;
  return isPrefix("s_")    ? InstructionKind::Salu
         : isPrefix("ds_") ? InstructionKind::Lds
                           : InstructionKind::Vmem;
}

} // namespace hrx
