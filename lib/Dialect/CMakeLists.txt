hrx_add_mlir_library(hrxDialect
  SOURCES Accessor.cpp BitStream.cpp Diagnostics.cpp Effects.cpp Emitter.cpp EncodingNames.cpp
    Encodings.cpp LoomDialect.cpp LoomOps.cpp NumberFormat.cpp Predicates.cpp ScalarType.cpp
    Signature.cpp
  LINK hrxSupport MLIRArithDialect MLIRMathDialect MLIRSCFDialect MLIRVectorDialect)
