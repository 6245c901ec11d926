hrx_add_mlir_library(hrxSyntax
  SOURCES Lexer.cpp Placeholders.cpp RecordIndex.cpp RecordKinds.cpp Source.cpp TokenReader.cpp
  LINK hrxDialect)
