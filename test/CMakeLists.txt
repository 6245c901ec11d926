find_package(GTest REQUIRED)
hrx_add_subdirectories()

find_program(HRX_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${HRX_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR})

# The run above executes code for the first of these.
list(SUBLIST HRX_FULLY_TESTED_TARGETS 1 -1 other_targets)
foreach(target IN LISTS other_targets)
  add_test(NAME execution-${target} COMMAND ${HRX_LIT} --succinct --verbose --param target=${target}
    ${CMAKE_CURRENT_BINARY_DIR}/Execution)
endforeach()
