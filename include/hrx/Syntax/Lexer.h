// Loom's tokens.
#pragma once

#include "llvm/ADT/StringRef.h"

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

} // namespace hrx
