# Each reader's libFuzzer target. Only the `fuzz` preset instruments them; in any other build they
# can still replay inputs.
function(hrx_add_fuzzer name)
  add_executable(${name} ${name}.cpp)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

hrx_add_fuzzer(BundleFuzzer hrxArtifact)
hrx_add_fuzzer(CodeObjectFuzzer hrxSimExecutor)
hrx_add_fuzzer(ManifestFuzzer hrxArtifact)
hrx_add_fuzzer(NpyFuzzer hrxHost)
hrx_add_fuzzer(ParserFuzzer hrxImport)
hrx_add_fuzzer(PlaceholderFuzzer hrxSources)
target_sources(CodeObjectFuzzer PRIVATE ${PROJECT_SOURCE_DIR}/lib/Sim/Chip.cpp)
target_precompile_headers(ParserFuzzer REUSE_FROM hrxPrecompiled)
target_precompile_headers(PlaceholderFuzzer REUSE_FROM hrxPrecompiled)
