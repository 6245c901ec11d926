add_library(hrxSharedModule SHARED SharedModule.cpp ${PROJECT_SOURCE_DIR}/lib/Compiler/BuildId.cpp)
target_include_directories(hrxSharedModule PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_options(hrxSharedModule PRIVATE LINKER:--build-id=0x0123456789)
set_target_properties(hrxSharedModule PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

hrx_add_unit_test(CompilerTests SOURCES BuildIdTest.cpp EmbeddingTest.cpp MessagesTest.cpp
  ReportTest.cpp
  LINK hrxCompiler hrxSharedModule)
target_include_directories(CompilerTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_options(CompilerTests PRIVATE -O0)

# Apart, because it replaces one of the compiler's passes.
hrx_add_unit_test(FaultyPassTests SOURCES FaultyPassTest.cpp LINK hrxDriver)
target_compile_options(FaultyPassTests PRIVATE -O0)

# Both provoke fatal errors, after which a build is abandoned with all its memory.
set_tests_properties(CompilerTests FaultyPassTests PROPERTIES
  ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
