add_library(hrxMockHsa SHARED MockHsa.cpp)
target_include_directories(hrxMockHsa SYSTEM PUBLIC ${HRX_HSA_INCLUDE_DIR})
set_target_properties(hrxMockHsa PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

hrx_add_unit_test(RuntimeTests
  SOURCES DeviceTest.cpp HazardsTest.cpp LaunchTest.cpp OrderingTest.cpp
  LINK hrxRuntime hrxMockHsa)

# simulated.loom runs these two.
add_executable(SimulatedTests SimulatedTest.cpp)
target_compile_definitions(SimulatedTests PRIVATE HRX_SIMULATOR_PATH="$<TARGET_FILE:hrx-sim>")
target_compile_options(SimulatedTests PRIVATE -O1)
target_link_libraries(SimulatedTests PRIVATE hrxRuntime hrx-sim GTest::gmock GTest::gtest_main)

add_executable(CClient CClient.c)
target_compile_options(CClient PRIVATE -std=c99 -pedantic)
target_link_libraries(CClient PRIVATE hrx)

set_target_properties(SimulatedTests CClient PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
