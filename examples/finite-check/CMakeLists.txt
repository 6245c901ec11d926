add_executable(finite-check main.cpp)
target_link_libraries(finite-check PRIVATE hrx::runtime)
set_target_properties(finite-check PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
