find_package(benchmark REQUIRED)
hrx_add_subdirectories()
