hrx_add_mlir_library(hrxImport
  SOURCES
    Accesses.cpp AsyncCopies.cpp Atomics.cpp Bytes.cpp Calls.cpp Collectives.cpp Commands.cpp
    ControlFlow.cpp Conversions.cpp Declarations.cpp Elementwise.cpp Encodings.cpp Fragments.cpp
    Functions.cpp LateSizes.cpp LoomType.cpp OpTable.cpp Packing.cpp Parser.cpp Predicates.cpp
    ReadOnlyData.cpp Records.cpp Reductions.cpp Size.cpp SizedResults.cpp StandIns.cpp
    StrideClaims.cpp Types.cpp Vectors.cpp Views.cpp
  LINK hrxSyntax)
