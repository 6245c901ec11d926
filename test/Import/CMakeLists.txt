add_executable(print-op-page PrintOpPage.cpp)
set_target_properties(print-op-page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(print-op-page PRIVATE hrxImport)
