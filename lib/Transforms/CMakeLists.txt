hrx_add_mlir_library(hrxTransforms
  SOURCES
    BindConfig.cpp CarriedLayouts.cpp FormAddresses.cpp Link.cpp LowerViews.cpp NarrowIntegers.cpp SelectKernels.cpp
    Specialize.cpp Templates.cpp
  LINK hrxAnalysis)
