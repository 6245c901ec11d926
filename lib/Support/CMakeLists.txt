hrx_add_library(hrxSupport
  SOURCES DataType.cpp DeferredSignals.cpp Destination.cpp File.cpp Outputs.cpp StagedFile.cpp)
set_target_properties(hrxSupport PROPERTIES POSITION_INDEPENDENT_CODE ON)
