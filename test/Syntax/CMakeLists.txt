hrx_add_unit_test(SyntaxTests SOURCES LexerTest.cpp RecordIndexTest.cpp LINK hrxSyntax)
target_compile_definitions(SyntaxTests PRIVATE HRX_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
