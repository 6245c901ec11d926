hrx_add_mlir_library(hrxDialect
  SOURCES BitStream.cpp Diagnostics.cpp Emitter.cpp Encodings.cpp LoomDialect.cpp LoomOps.cpp Predicates.cpp ScalarType.cpp
  LINK MLIRArithDialect MLIRMathDialect MLIRSCFDialect MLIRVectorDialect)
