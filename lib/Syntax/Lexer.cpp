#include "hrx/Syntax/Lexer.h"

#include "hrx/Dialect/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace hrx {

using llvm::StringRef;

namespace {
class Lexer {
public:
  explicit Lexer(StringRef text) : rest(text) {}

  std::vector<Token> run() {
    while (skipSpace()) {
      lexToken();
      if (tokens.back().text == "<" && tokens.size() > 1 &&
          llvm::is_contained({"vector", "view", "tensor", "tile"}, tokens.end()[-2].text))
        lexDimensions();
    }
    take(Token::End, rest.size());
    return std::move(tokens);
  }

private:
  char at(size_t position) const { return position < rest.size() ? rest[position] : '\0'; }

  /// False at the end of the text, or at the limit.
  bool skipSpace() {
    while (!rest.empty()) {
      if (rest.starts_with("//"))
        rest = rest.substr(rest.find_first_of("\r\n"));
      else if (llvm::isSpace(rest.front())) {
        startsLine |= rest.front() == '\n';
        rest = rest.drop_front();
      } else
        return int64_t(tokens.size()) < limits::sourceTokens;
    }
    return false;
  }

  void take(Token::Kind kind, size_t length) {
    tokens.push_back({rest.take_front(length), kind, startsLine});
    rest = rest.substr(length);
    startsLine = false;
  }

  size_t endOfName(bool allowDots) const {
    size_t end = 1;
    for (char c; c = at(end), llvm::isAlnum(c) || c == '_' || c == '$' ||
                                  (c == '-' && at(end + 1) != '>') || (c == '.' && allowDots);)
      ++end;
    return end;
  }

  size_t endOfDigits(size_t start) const {
    return start + rest.substr(start).take_while(llvm::isDigit).size();
  }

  void lexSigil(Token::Kind kind) {
    size_t end = endOfName(kind != Token::Value);
    take(end > 1 ? kind : Token::Invalid, end);
  }

  void lexNumber() {
    size_t start = at(0) == '-' ? 1 : 0;
    if (rest.substr(start).starts_with_insensitive("0x") && llvm::isHexDigit(at(start + 2)))
      return take(Token::Integer,
                  start + 2 + rest.substr(start + 2).take_while(llvm::isHexDigit).size());
    size_t integerEnd = endOfDigits(start);
    size_t end = integerEnd;
    if (at(end) == '.' && llvm::isDigit(at(end + 1)))
      end = endOfDigits(end + 1);
    if (llvm::toLower(at(end)) == 'e') {
      size_t digits = end + (at(end + 1) == '-' || at(end + 1) == '+' ? 2 : 1);
      if (llvm::isDigit(at(digits)))
        end = endOfDigits(digits);
    }
    take(end == integerEnd ? Token::Integer : Token::Float, end);
  }

  void lexString() {
    size_t end = 1;
    while (end < rest.size() && rest[end] != '"' && rest[end] != '\n')
      end += rest[end] == '\\' ? 2 : 1;
    at(end) == '"' ? take(Token::String, end + 1) : take(Token::Invalid, end);
  }

  void lexToken() {
    char first = rest.front();
    if (llvm::isAlpha(first) || first == '_' || first == '$')
      return take(Token::Word, endOfName(true));
    if (llvm::isDigit(first) || (first == '-' && llvm::isDigit(at(1))))
      return lexNumber();
    if (rest.starts_with("-inf") || rest.starts_with("-nan"))
      return take(Token::Float, 4);
    if (rest.starts_with("->"))
      return take(Token::Punctuation, 2);
    if (size_t sigil = StringRef("%@#^").find(first); sigil != StringRef::npos)
      return lexSigil(Token::Kind(Token::Value + sigil));
    if (first == '"')
      return lexString();
    if (StringRef("(){}[]<>=:,|").contains(first))
      return take(Token::Punctuation, 1);
    take(Token::Invalid, llvm::getNumBytesForUTF8(first));
  }

  /// dimensions ::= ((digits | `[` value `]`) `x`)*
  void lexDimensions() {
    while (skipSpace()) {
      if (llvm::isDigit(rest.front()))
        take(Token::Integer, endOfDigits(0));
      else if (rest.front() == '[')
        for (int part = 0; part < 3 && skipSpace(); ++part)
          lexToken();
      else
        return;
      if (!skipSpace() || !rest.consume_front("x"))
        return;
    }
  }

  StringRef rest;
  bool startsLine = true;
  std::vector<Token> tokens;
};
} // namespace

std::vector<Token> tokenize(StringRef text) { return Lexer(text).run(); }

} // namespace hrx
