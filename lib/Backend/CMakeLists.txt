hrx_add_subdirectories()
