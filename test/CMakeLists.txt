find_package(GTest REQUIRED)
hrx_add_subdirectories()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
find_program(HRX_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME lit COMMAND ${HRX_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR})

# lit's own run covers gfx1100. These stand for the other simulated families.
foreach(chip IN ITEMS gfx1201 gfx942)
  add_test(NAME execution-${chip} COMMAND ${HRX_LIT} --succinct --verbose --param target=${chip}
    ${CMAKE_CURRENT_BINARY_DIR}/Execution)
endforeach()
