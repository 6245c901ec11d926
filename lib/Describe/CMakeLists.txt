hrx_add_mlir_library(hrxDescribe
  SOURCES Kernels.cpp Programs.cpp
  LINK hrxArtifact hrxTransforms)
