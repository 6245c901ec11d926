add_executable(hrx-opt hrx-opt.cpp)
target_link_libraries(hrx-opt PRIVATE hrxBackend hrxPassOrder MLIROptLib)
target_precompile_headers(hrx-opt REUSE_FROM hrxPrecompiled)
