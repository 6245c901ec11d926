// docs/reference/hardware-rules.md gives the sources in full. Rows for what is not simulated are
// left out.
#include "Rules/SpacingRules.h"

namespace hrx::sim {
namespace {

using namespace manual;
using namespace role;
using namespace trait;

constexpr RuleSource general{"the ISA manual's table of software-inserted wait states",
                             Measure::WaitStates, &Checks::waitStates};
constexpr RuleSource matrix{"the ISA manual's table of NOPs for matrix opcodes",
                            Measure::WaitStates, &Checks::waitStates};
constexpr RuleSource wmma{"the ISA manual's rule for WMMA", Measure::VectorInstructions,
                          &Checks::waitStates};
constexpr RuleSource replay{"the ISA manual's rule for xnack", Measure::Clause,
                            &Checks::replayedClauses};
constexpr RuleSource mixedProducts{"gfx950's erratum for unlike MFMAs", Measure::WaitStates,
                                   &Checks::errata};
constexpr RuleSource transcendentalUse{"RDNA3's erratum for transcendentals",
                                       Measure::TranscendentalLatency, &Checks::errata};
constexpr RuleSource permlaneExec{"RDNA3's erratum for v_permlane", Measure::VectorInstructions,
                                  &Checks::errata};

constexpr SpacingRule::Need passesPlus(int constant) { return {constant, true}; }
/// No more loads than this can be outstanding.
constexpr SpacingRule::Need wholeClause{64};

bool unlike(const Usage &first, const Usage &second) { return first.opcode != second.opcode; }

bool addsToWholeResult(const Usage &first, const Usage &second) {
  const Operand *result = first.find(VectorResult), *addend = second.find(Accumulator);
  return result && addend && result->first == addend->first && result->count == addend->count;
}
bool addsToPart(const Usage &first, const Usage &second) {
  return !addsToWholeResult(first, second);
}
/// A chain of products has its sum forwarded.
bool unchained(const Usage &first, const Usage &second) {
  return addsToPart(first, second) || first.passes != second.passes;
}

bool eitherOverwritesItsSource(const Usage &first, const Usage &second) {
  return sharedRegister(first, Result, first, Source) ||
         sharedRegister(second, Result, second, Source);
}
bool bothLoad(const Usage &first, const Usage &second) {
  return first.find(Result) && second.find(Result);
}
bool loadsOverwriteOwnSource(const Usage &first, const Usage &second) {
  return bothLoad(first, second) && eitherOverwritesItsSource(first, second);
}

constexpr uint16_t anyVector = VectorSource | VectorResult;
constexpr Manuals laterCdna = Cdna3 | Cdna4;

// clang-format off
constexpr SpacingRule rules[] = {
  {general, Cdna, {SetsHardwareRegister, ScalarResult}, {Salu, Constant | ScalarResult}, {2}},
  {general, Cdna, {Salu, ScalarResult}, {Salu, Implied}, {1}},
  {general, Cdna, {Valu, ScalarResult}, {Valu, LaneSelect | Implied}, {4}},
  {general, Cdna, {Valu, ScalarResult}, {Vmem, Constant}, {5}},
  {general, Cdna, {Valu, VectorResult}, {Dpp, VectorSource}, {2}},
  {general, Cdna, {SetsExec, 0, Salu}, {Dpp}, {5}},
  {general, Cdna2, {Vmem, WideData}, {Valu, VectorResult}, {1}},
  {general, laterCdna, {Vmem, WideData}, {Valu, VectorResult}, {2}},
  {general, laterCdna, {Valu, ScalarResult}, {Valu, Constant | LaneMask}, {2}},
  {general, laterCdna, {SetsExec, 0, Salu}, {SingleLane}, {4}},
  {general, laterCdna, {Valu, VectorResult}, {SingleLane, VectorSource}, {1}},
  {general, laterCdna, {MovesResult, VectorResult}, {Valu, VectorSource}, {1}},
  {general, laterCdna, {MovesResult, VectorResult}, {MovesResult, VectorResult}, {1}},
  {general, laterCdna, {Transcendental, VectorResult}, {Valu, VectorSource, Transcendental}, {1}},
  {general, Cdna4, {SetsExec, 0, Salu}, {Permlane}, {4}},
  {general, Cdna4, {Valu, VectorResult}, {Permlane, VectorSource}, {2}},

  {matrix, Cdna, {Valu, VectorResult, Dot | Mfma}, {Mfma, VectorSource}, {2}},
  {matrix, Cdna, {SetsExec, 0, Salu}, {Mfma}, {4}},
  {matrix, Cdna, {Dot, VectorResult}, {Dot, Factor}, {3}},
  {matrix, Cdna, {Dot, VectorResult}, {Valu | Memory, anyVector}, {3}, unlike},

  {matrix, Cdna2, {Xdl, VectorResult}, {Xdl, Accumulator}, passesPlus(0), addsToPart},
  {matrix, Cdna2, {Xdl, VectorResult}, {Dgemm, Accumulator}, passesPlus(1), addsToPart},
  {matrix, Cdna3, {Xdl, VectorResult}, {Mfma, Accumulator}, passesPlus(1), unchained},
  {matrix, Cdna4, {Xdl, VectorResult}, {Mfma, Accumulator}, passesPlus(2), unchained},
  {matrix, Cdna2 | Cdna3, {Xdl, VectorResult}, {Mfma, Factor}, passesPlus(3)},
  {matrix, Cdna2 | Cdna3, {Xdl, VectorResult}, {Valu, anyVector, Mfma}, passesPlus(3)},
  {matrix, Cdna2 | Cdna3, {Xdl, VectorResult}, {Memory, VectorSource}, passesPlus(3)},
  {matrix, Cdna4, {Xdl, VectorResult}, {Mfma, Factor}, passesPlus(4)},
  {matrix, Cdna4, {Xdl, VectorResult}, {Valu, anyVector, Mfma}, passesPlus(4)},
  {matrix, Cdna4, {Xdl, VectorResult}, {Memory, VectorSource}, passesPlus(4)},
  {matrix, Cdna2, {Xdl, Accumulator}, {Valu, VectorResult, Mfma}, passesPlus(3)},
  {matrix, laterCdna, {Xdl, Accumulator}, {Valu, VectorResult, Mfma}, passesPlus(-1)},

  {matrix, Cdna3, {Sgemm, VectorResult}, {Mfma, Accumulator}, passesPlus(0), unchained},
  {matrix, Cdna4, {Sgemm, VectorResult}, {Sgemm | Dgemm, Accumulator}, passesPlus(0), unchained},
  {matrix, laterCdna, {Sgemm, VectorResult}, {Mfma, Factor}, passesPlus(2)},
  {matrix, laterCdna, {Sgemm, VectorResult}, {Valu, anyVector, Mfma}, passesPlus(2)},
  {matrix, laterCdna, {Sgemm, VectorResult}, {Memory, VectorSource}, passesPlus(2)},

  {matrix, Cdna2 | Cdna3, {Dgemm, VectorResult}, {Sgemm | Dgemm, Accumulator}, {9}, unchained},
  {matrix, Cdna2 | Cdna3, {Dgemm, VectorResult}, {Mfma, Factor}, {11}},
  {matrix, Cdna2 | Cdna3, {Dgemm, VectorResult}, {Valu, anyVector, Mfma}, {11}},
  {matrix, Cdna4, {Dgemm, VectorResult}, {Sgemm | Dgemm, Accumulator}, {17}, unchained},
  {matrix, Cdna4, {Dgemm, VectorResult}, {Mfma, Factor}, {19}},
  {matrix, Cdna4, {Dgemm, VectorResult}, {Valu, anyVector, Mfma}, {19}},
  {matrix, Cdna, {Dgemm, VectorResult}, {Memory, VectorSource}, {18}},

  {wmma, Rdna3 | Rdna35 | Rdna4, {Wmma, VectorResult}, {Wmma, Factor}, {1}},

  {replay, Cdna, {Smem, Source}, {Smem, Result}, wholeClause, bothLoad},
  {replay, Cdna, {Vmem, Source, Atomic}, {Vmem, Result, Atomic}, wholeClause, bothLoad},
  {replay, Cdna, {Smem}, {Smem}, {1}, loadsOverwriteOwnSource},
  {replay, Cdna, {Vmem, 0, Atomic}, {Vmem, 0, Atomic}, {1}, loadsOverwriteOwnSource},

  {mixedProducts, Cdna4, {Xdl, VectorResult}, {Xdl, Accumulator}, passesPlus(1), unlike},
  {transcendentalUse, Rdna3, {Transcendental, VectorResult}, {Valu, VectorSource}, {6}},
  {permlaneExec, Rdna3 | Rdna35, {SetsExec, 0, Salu}, {Permlane}, {1}},
};
// clang-format on

} // namespace

std::span<const SpacingRule> spacingRules() { return rules; }

} // namespace hrx::sim
