hrx_add_unit_test(BatchTests SOURCES BatchTest.cpp LINK hrxDriver)

# Lets header.py make up manifests that no single source would give.
add_executable(manifest-to-header ManifestToHeader.cpp)
target_link_libraries(manifest-to-header PRIVATE hrxDriver)
set_target_properties(manifest-to-header PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
