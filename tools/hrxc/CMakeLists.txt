add_executable(hrxc hrxc.cpp)
target_compile_definitions(hrxc PRIVATE HRX_VERSION="${PROJECT_VERSION}")
target_compile_options(hrxc PRIVATE -O1)
target_link_libraries(hrxc PRIVATE hrxDriver CLI11::CLI11)
# The cache tells one build of the compiler from another by this id.
target_link_options(hrxc PRIVATE LINKER:--build-id=fast)
hrx_link_for_startup(hrxc)
