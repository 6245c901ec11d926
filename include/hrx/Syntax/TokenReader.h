// Reads tokens, literals and attributes, and reports what was expected instead.
#pragma once

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Syntax/Lexer.h"
#include "hrx/Syntax/Source.h"

namespace hrx {

/// Abandons the statement being parsed. Its error is reported already.
struct SyntaxError {};

class TokenReader {
public:
  TokenReader(const Source &source, MLIRContext *context)
      : context(context), source(source), tokens(tokenize(source.text())), cursor(tokens.data()) {}

  /// Reports a token that is too long, or too many of them. Nothing more should be read then.
  LogicalResult checkTokens() const;

  ArrayRef<Token> allTokens() const { return tokens; }
  const Token &peek(size_t ahead = 0) const { return *std::min(cursor + ahead, &tokens.back()); }
  const Token &next() { return cursor->kind == Token::End ? *cursor : *cursor++; }
  void rewind(const Token &token) { cursor = &token; }

  /// Words and punctuation are matched by their text.
  bool at(StringRef text) const { return cursor->text == text; }
  bool at(Token::Kind kind) const { return cursor->kind == kind; }
  bool accept(StringRef text) { return at(text) && (next(), true); }
  const Token &expect(StringRef text);
  const Token &expect(Token::Kind kind);

  Location locate(const Token &token) const { return source.locate(token.text); }

  template <typename... Args>
  [[noreturn]] void fail(const Token &token, Diag diagnostic, const Args &...args) {
    ++errorCount;
    report(locate(token), diagnostic, args...);
    throw SyntaxError();
  }
  [[noreturn]] void failExpected(const Twine &what);

  /// Fails at the next token if a list that has `items` already may have no more.
  void demandRoom(size_t items);
  /// item (`,` item)*
  void list(function_ref<void()> item);
  /// open [list] close
  void list(StringRef open, StringRef close, function_ref<void()> item);
  /// Passes one token, or a bracket and all that it encloses.
  void skipBalanced();

  int64_t integer();
  SmallVector<int64_t> integerList();
  std::string string();

  /// The position in `choices` of a word; `what` says what kind of word it is.
  size_t choose(const Token &word, StringRef what, ArrayRef<StringRef> choices);
  size_t choose(StringRef what, ArrayRef<StringRef> choices) {
    return choose(expect(Token::Word), what, choices);
  }
  template <typename Enum> Enum keyword(const Token &word, StringRef what) {
    SmallVector<StringRef, 16> spellings;
    for (StringRef spelling; !(spelling = stringifyEnum(Enum(spellings.size()))).empty();)
      spellings.push_back(spelling);
    return Enum(choose(word, what, spellings));
  }
  template <typename Enum> Enum keyword(StringRef what) {
    return keyword<Enum>(expect(Token::Word), what);
  }

  /// A number or boolean: an i64, f64 or bool attribute.
  Attribute literal();
  /// A literal, string, word, symbol, list, dictionary or encoding. The three kinds of text are
  /// string attributes; an encoding is a dictionary of its `family` and its `parameters`.
  Attribute attribute();
  /// encoding ::= `#` family [`<` (key `=` attribute),* `>`]
  DictionaryAttr encoding();
  /// `#` name `=` encoding
  void encodingAlias();

  /// Counts one level of nesting while it lives.
  class Nested {
  public:
    explicit Nested(TokenReader &reader);
    Nested(const Nested &) = delete;
    ~Nested() { --depth; }

  private:
    int64_t &depth;
  };

  MLIRContext *const context;
  int64_t errorCount = 0;

private:
  DictionaryAttr attributeEntries(StringRef open, StringRef close);

  const Source &source;
  std::vector<Token> tokens;
  const Token *cursor;
  int64_t depth = 0;

  struct Alias {
    DictionaryAttr encoding;
    int64_t values = 0;
  };
  llvm::StringMap<Alias> aliases;
  /// An alias counts as all that it stands for.
  int64_t valuesRead = 0;
};

} // namespace hrx
