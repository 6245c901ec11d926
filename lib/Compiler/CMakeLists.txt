hrx_add_mlir_library(hrxCompiler
  SOURCES Pipeline.cpp Report.cpp Schedule.cpp SharedCode.cpp Targets.cpp
  LINK hrxAMDGPU hrxConversion hrxDescribe hrxImport hrxLog hrxSources)
set_source_files_properties(Pipeline.cpp PROPERTIES COMPILE_DEFINITIONS HRX_VERSION="${PROJECT_VERSION}")

# Header-only, so that hrxc loads no shared library for it at start-up.
hrx_add_library(hrxLog SOURCES Log.cpp)
target_compile_definitions(hrxLog PRIVATE SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)
target_compile_options(hrxLog PRIVATE -O1)

# Apart, so that it can be fuzzed without the back end.
hrx_add_mlir_library(hrxSources SOURCES DiagnosticCollector.cpp Excerpt.cpp Expand.cpp Message.cpp
  LINK hrxArtifact hrxSyntax)
