add_executable(hrx-run hrx-run.cpp)
target_compile_definitions(hrx-run PRIVATE HRX_VERSION="${PROJECT_VERSION}")
target_link_libraries(hrx-run PRIVATE hrxRun CLI11::CLI11)
set_target_properties(hrx-run PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
