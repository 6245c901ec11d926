hrx_add_unit_test(EinsumTests SOURCES PlanTest.cpp LINK hrxEinsum)
target_compile_options(EinsumTests PRIVATE -O0)

# library.test runs it.
add_executable(EinsumClient EinsumClient.c)
target_compile_options(EinsumClient PRIVATE -std=c99 -pedantic)
target_link_libraries(EinsumClient PRIVATE hrx::einsum)
set_target_properties(EinsumClient PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
