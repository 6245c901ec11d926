# execution.test compiles the programs and runs this beside them.
add_executable(ProgramTests ProgramTest.cpp)
target_compile_options(ProgramTests PRIVATE -O0)
target_link_libraries(ProgramTests PRIVATE hrxRuntime hrxMockHsa GTest::gmock GTest::gtest_main)
set_target_properties(ProgramTests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
