find_file(HRX_OCML_BITCODE ocml.bc REQUIRED
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode /opt/rocm/amdgcn/bitcode
  DOC "The device maths library to embed")

set(absent_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM absent_targets AMDGPU)
list(TRANSFORM absent_targets REPLACE ".+" "ABSENT(\\0)")
list(JOIN absent_targets "\n" absent_targets)
configure_file(StaticLinkStubs.cpp.in StaticLinkStubs.cpp @ONLY)

hrx_add_library(hrxAMDGPU
  SOURCES
    AddressModes.cpp Atomics.cpp CodeGen.cpp DeviceMaths.cpp InstructionMix.cpp
    KernelUsage.cpp Linker.cpp LongBlocks.cpp LongLives.cpp LongRegions.cpp MergeObjects.cpp
    Occupancy.cpp WideVectors.cpp
    Workarounds/ConstantLanes.cpp Workarounds/Dpp.cpp Workarounds/Effects.cpp Workarounds/Floats.cpp
    Workarounds/Forwarding.cpp Workarounds/Hooks.cpp Workarounds/Integers.cpp Workarounds/Lanes.cpp
    Workarounds/MachineCode.cpp Workarounds/MachineRewriting.cpp Workarounds/Registers.cpp
    Workarounds/Rewriting.cpp Workarounds/ScalarLoads.cpp Workarounds/Table.cpp
    Workarounds/WaitStates.cpp Workarounds/Waits.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/StaticLinkStubs.cpp
  LINK hrxTarget lldELF lldCommon LLVMAMDGPUDisassembler LLVMObjCopy hrxStaticLLVM Threads::Threads)
set_source_files_properties(DeviceMaths.cpp PROPERTIES
  COMPILE_DEFINITIONS HRX_OCML_BITCODE="${HRX_OCML_BITCODE}" OBJECT_DEPENDS ${HRX_OCML_BITCODE})
