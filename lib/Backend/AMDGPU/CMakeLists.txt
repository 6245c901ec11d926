find_file(HRX_OCML_BITCODE ocml.bc REQUIRED
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode /opt/rocm/amdgcn/bitcode
  DOC "The device maths library to embed")

hrx_add_library(hrxAMDGPU
  SOURCES
    AMDGPU.cpp AddressModes.cpp Atomics.cpp DeviceMaths.cpp InstructionMix.cpp
    KernelUsage.cpp Linker.cpp LongBlocks.cpp LongLives.cpp LongRegions.cpp MergeObjects.cpp
    Occupancy.cpp WideVectors.cpp
    Workarounds/ConstantLanes.cpp Workarounds/Dpp.cpp Workarounds/Effects.cpp Workarounds/Floats.cpp
    Workarounds/Forwarding.cpp Workarounds/Integers.cpp Workarounds/Lanes.cpp
    Workarounds/MachineCode.cpp Workarounds/MachineRewriting.cpp Workarounds/Registers.cpp
    Workarounds/Rewriting.cpp Workarounds/ScalarLoads.cpp Workarounds/Table.cpp
    Workarounds/WaitStates.cpp Workarounds/Waits.cpp
  LINK hrxArtifact hrxRunLLVM lldELF lldCommon LLVMAMDGPUDisassembler LLVMObjCopy Threads::Threads)
set_source_files_properties(DeviceMaths.cpp PROPERTIES
  COMPILE_DEFINITIONS HRX_OCML_BITCODE="${HRX_OCML_BITCODE}" OBJECT_DEPENDS ${HRX_OCML_BITCODE})

# lld's call of llvm::cl::ResetAllOptionOccurrences() goes to keepLLVMOptions() of Linker.cpp.
set(reset_options _ZN4llvm2cl25ResetAllOptionOccurrencesEv)
target_link_options(hrxAMDGPU INTERFACE LINKER:--wrap=${reset_options})
set_source_files_properties(Linker.cpp PROPERTIES
  COMPILE_DEFINITIONS HRX_RESET_OPTIONS_SYMBOL="${reset_options}")

add_subdirectory(Instructions)
