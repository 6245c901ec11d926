hrx_add_unit_test(BackendTests SOURCES PassHooksTest.cpp AMDGPU/LinkerTest.cpp LINK hrxBackend)
target_include_directories(BackendTests PRIVATE . ${PROJECT_SOURCE_DIR}/lib/Backend)
