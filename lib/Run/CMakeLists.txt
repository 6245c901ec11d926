hrx_add_library(hrxRun
  SOURCES Bindings.cpp DrawProgram.cpp Info.cpp Parameters.cpp Profile.cpp Run.cpp
  LINK hrxHost)

# Apart, because it needs the compiler and hrx-run must not link LLVM.
hrx_add_library(hrxRunEinsum SOURCES Einsum.cpp LINK hrxCompiler hrxEinsum hrxHost)
