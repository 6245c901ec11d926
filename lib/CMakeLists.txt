# Parsing MLIR's headers is nine tenths of compiling a file that uses them, so do it once.
file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
hrx_add_library(hrxPrecompiled SOURCES ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp
  LINK hrxStaticLLVM)
target_include_directories(hrxPrecompiled SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_precompile_headers(hrxPrecompiled PRIVATE Precompiled.h)
add_dependencies(hrxPrecompiled hrxGenerated)

hrx_add_subdirectories()
