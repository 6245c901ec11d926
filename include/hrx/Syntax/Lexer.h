// Loom's tokens.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace hrx {

struct Token {
  enum Kind : uint8_t {
    Word,
    /// `%name`
    Value,
    /// `@name`
    Symbol,
    /// `#name`
    Hash,
    /// `^name`
    Label,
    Integer,
    Float,
    String,
    Punctuation,
    /// A character that starts no token, or a string with no end.
    Invalid,
    /// These two come only from `tokenizeAsWritten`. A comment ends before its line break.
    Comment,
    /// Placeholders, with any parts of a word or number that touch them: `@N@x4x@TYPE@`.
    Placeholder,
    End,
  };

  /// Includes any sigil or quotes.
  llvm::StringRef text;
  Kind kind;
  /// No part of the grammar: it tells where to pick up after an error.
  bool startsLine;

  llvm::StringRef name() const { return text.drop_front(); }
};

/// The last token is `End`. The `x` that separates a shaped type's dimensions gives no token.
/// Past the limit on tokens, the rest of the text is left out, and `End` holds it.
std::vector<Token> tokenize(llvm::StringRef text);

/// For a file whose placeholders are not filled. Only white space lies between these tokens, so
/// comments and the `x` of a shape are among them. A value, symbol, encoding, label or string keeps
/// its kind if it holds placeholders, as `%row@N@` does.
std::vector<Token> tokenizeAsWritten(llvm::StringRef text);

/// What a `String` token stands for, unless it has a bad escape.
std::optional<std::string> decodeString(const Token &token);

} // namespace hrx
