hrx_add_library(hrxSimExecutor
  SOURCES
    Executor/ByteSet.cpp Executor/CodeObject.cpp Executor/DecodedCode.cpp Executor/Disassembler.cpp
    Executor/Dispatch.cpp Executor/GlobalMemory.cpp Executor/GridClock.cpp Executor/Lds.cpp
    Executor/Memory.cpp Executor/OutsideWrites.cpp Executor/Races.cpp Executor/Shadow.cpp
    Executor/Slices.cpp Executor/SpinLoops.cpp Executor/WaveOrder.cpp Executor/Workgroup.cpp
    Instructions/Addressing.cpp Instructions/Control.cpp Instructions/CrossLane.cpp
    Instructions/FloatRows.cpp Instructions/InstructionSet.cpp Instructions/IntegerRows.cpp
    Instructions/LoadsAndStores.cpp Instructions/Matrix.cpp Instructions/MemoryOperation.cpp
    Instructions/ScalarAlu.cpp Instructions/Statement.cpp Instructions/Synchronization.cpp
    Instructions/VectorAlu.cpp Instructions/VectorOperands.cpp
    Rules/AluWaits.cpp Rules/RuleChecker.cpp Rules/Spacing.cpp Rules/SpacingRules.cpp
    Rules/Usage.cpp Rules/WaitCounters.cpp
  LINK hrxArtifact LLVMAMDGPUDisassembler LLVMDebugInfoDWARF LLVMObject Threads::Threads)
target_include_directories(hrxSimExecutor PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(hrxSimExecutor SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
set_target_properties(hrxSimExecutor PROPERTIES POSITION_INDEPENDENT_CODE ON)
# hsa_init checks for these instructions before any of this code runs. The loop hints are wishes:
# a row that calls the maths library cannot be vectorised.
target_compile_options(hrxSimExecutor PRIVATE
  -march=x86-64-v3 -ffp-contract=off -fno-math-errno -Wno-pass-failed)
target_precompile_headers(hrxSimExecutor PRIVATE
  <algorithm> <atomic> <cmath> <functional> <immintrin.h> <map> <memory> <mutex> <vector>
  <llvm/ADT/StringExtras.h> <llvm/ADT/StringMap.h> <llvm/Support/FormatVariadic.h>)

add_library(hrx-sim SHARED
  Chip.cpp Hsa/Agents.cpp Hsa/Executables.cpp Hsa/Ordering.cpp Hsa/Pools.cpp Hsa/Queues.cpp
  Hsa/Runtime.cpp Hsa/Scheduler.cpp Hsa/Signals.cpp)
target_link_libraries(hrx-sim PRIVATE hrxSimExecutor)
target_include_directories(hrx-sim INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_precompile_headers(hrx-sim PRIVATE Hsa/Runtime.h)
# It is never unloaded, as its threads may outlive the last dlclose.
target_link_options(hrx-sim PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--no-undefined,-z,nodelete)
# The version script alone chooses the exports.
set_target_properties(hrx-sim PROPERTIES
  CXX_VISIBILITY_PRESET default LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
