# hrx_add_library(NAME SOURCES ... [LINK ...]): one layer of lib/, as an archive.
function(hrx_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC ${arg_LINK})
endfunction()

# hrx_add_subdirectories(): adds each folder below this one that has a CMakeLists.txt.
function(hrx_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# hrx_add_unit_test(NAME SOURCES ... [LINK ...]): a GoogleTest program that CTest runs.
function(hrx_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(${name} PRIVATE ${arg_LINK} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# hrx_add_mlir_library(NAME SOURCES ... [LINK ...]): the same, with the precompiled header.
function(hrx_add_mlir_library name)
  hrx_add_library(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC hrxPrecompiled)
  target_precompile_headers(${name} REUSE_FROM hrxPrecompiled)
  add_dependencies(${name} hrxGenerated)
endfunction()
