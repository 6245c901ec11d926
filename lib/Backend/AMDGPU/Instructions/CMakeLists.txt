hrx_add_mlir_library(hrxAMDGPUInstructions
  SOURCES Kernels.cpp Lanes.cpp Maths.cpp Matrices.cpp Memory.cpp
  LINK hrxConversion)
