# For diagnostics-covered.test.
add_executable(recording-hrxc RecordingCompiler.cpp $<TARGET_OBJECTS:hrxc>)
target_link_libraries(recording-hrxc PRIVATE hrxDriver)
set_target_properties(recording-hrxc PROPERTIES
  OUTPUT_NAME hrxc RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/recording)
