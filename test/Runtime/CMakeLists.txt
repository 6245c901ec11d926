add_library(hrxMockHsa SHARED MockHsa.cpp)
target_include_directories(hrxMockHsa SYSTEM PUBLIC ${HRX_HSA_INCLUDE_DIR})
set_target_properties(hrxMockHsa PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

hrx_add_unit_test(RuntimeTests
  SOURCES DeviceTest.cpp HazardsTest.cpp LaunchTest.cpp OrderingTest.cpp
  LINK hrxRuntime hrxMockHsa)
