// Where each top-level record of a file lies, and what it is called.
#pragma once

#include "hrx/Syntax/Lexer.h"
#include "hrx/Syntax/RecordKinds.h"

namespace hrx {

/// Nothing in it has been checked. That is left to whoever reads its tokens.
struct Record {
  /// Such as `kernel.def`, or the name of an alias.
  llvm::StringRef op() const { return tokens.front().text; }
  llvm::StringRef name() const { return symbol ? symbol->name() : ""; }
  /// The first token after it.
  const Token &end() const { return *tokens.end(); }
  /// For any back end.
  bool definesTarget() const { return kind == RecordKind::Target || op().ends_with(".target"); }

  RecordKind kind;
  unsigned file;
  llvm::ArrayRef<Token> tokens;
  /// Null if it has none.
  const Token *symbol = nullptr;
  /// The family that a template implements.
  llvm::StringRef family;
  /// From its modifiers. Only a kernel has an exported name, which is its symbol by default.
  llvm::StringRef target;
  std::string exportedName;
  bool isPublic = false;
  /// One of its braces is never closed, so it holds the rest of the file.
  bool lacksBrace = false;
};

/// Takes all that `tokenize` gave for the file of this number. Each token but `End` goes into
/// exactly one record, whatever errors the file has.
std::vector<Record> findRecords(llvm::ArrayRef<Token> tokens, unsigned file);

/// June names a family by a bare word, December by a symbol.
inline llvm::StringRef familyName(const Token &token) {
  return token.kind == Token::Symbol ? token.name() : token.text;
}

} // namespace hrx
