hrx_add_unit_test(CompilerTests SOURCES MessagesTest.cpp LINK hrxCompiler)
target_include_directories(CompilerTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_options(CompilerTests PRIVATE -O0)
