find_program(HRX_MLIR_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
file(GLOB definitions CONFIGURE_DEPENDS *.td)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/hrx)

function(hrx_tablegen source output)
  set(path ${PROJECT_BINARY_DIR}/generated/hrx/${output})
  add_custom_command(OUTPUT ${path} DEPENDS ${definitions} VERBATIM
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${HRX_MLIR_TBLGEN} ${ARGN} -I . -I ${LLVM_INCLUDE_DIR} ${source}
      --write-if-changed -o ${path})
  set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()

hrx_tablegen(Loom.td LoomDialect.h.inc -gen-dialect-decls)
hrx_tablegen(Loom.td LoomDialect.cpp.inc -gen-dialect-defs)
hrx_tablegen(Loom.td LoomEnums.h.inc -gen-enum-decls)
hrx_tablegen(Loom.td LoomEnums.cpp.inc -gen-enum-defs)
hrx_tablegen(Loom.td LoomTypes.h.inc -gen-typedef-decls)
hrx_tablegen(Loom.td LoomTypes.cpp.inc -gen-typedef-defs)
hrx_tablegen(Loom.td LoomOps.h.inc -gen-op-decls)
hrx_tablegen(Loom.td LoomOps.cpp.inc -gen-op-defs)
hrx_tablegen(Traits.td LoomInterfaces.h.inc -gen-op-interface-decls)
hrx_tablegen(Traits.td LoomInterfaces.cpp.inc -gen-op-interface-defs)
hrx_tablegen(Transforms.td Transforms.h.inc -gen-pass-decls -name Transform)
hrx_tablegen(Conversions.td Conversions.h.inc -gen-pass-decls -name Conversion)
add_custom_target(hrxGenerated DEPENDS ${generated})
