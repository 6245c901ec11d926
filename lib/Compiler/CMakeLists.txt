hrx_add_mlir_library(hrxCompiler
  SOURCES BuildId.cpp Containment.cpp Pipeline.cpp Report.cpp Schedule.cpp SharedCode.cpp Targets.cpp
  LINK hrxBackend hrxDescribe hrxImport hrxPassOrder hrxSources)
set_source_files_properties(Pipeline.cpp PROPERTIES COMPILE_DEFINITIONS HRX_VERSION="${PROJECT_VERSION}")
# The cache tells one build of the compiler from another by this id.
target_link_options(hrxCompiler INTERFACE LINKER:--build-id=fast)

# Apart, because hrx-opt needs no more of the compiler.
hrx_add_mlir_library(hrxPassOrder SOURCES PassOrder.cpp LINK hrxConversion hrxTransforms)

# Apart, so that it can be fuzzed without the back end.
hrx_add_mlir_library(hrxSources SOURCES DiagnosticCollector.cpp Excerpt.cpp Message.cpp Sources.cpp
  LINK hrxArtifact hrxSyntax)
