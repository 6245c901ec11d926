find_package(GTest REQUIRED)
hrx_add_subdirectories()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
find_program(HRX_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME lit COMMAND ${HRX_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR})
