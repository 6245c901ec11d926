hrx_add_mlir_library(hrxCheck
  SOURCES CaseReader.cpp Check.cpp Compare.cpp Generators.cpp Sample.cpp Session.cpp
    SuiteReader.cpp Value.cpp
  LINK hrxDriver hrxHost)
