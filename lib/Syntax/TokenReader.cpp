#include "hrx/Syntax/TokenReader.h"

#include "hrx/Dialect/Limits.h"

namespace hrx {

TokenReader::Nested::Nested(TokenReader &reader) : depth(reader.depth) {
  if (depth >= limits::nesting)
    reader.fail(reader.peek(), Diag::LimitExceeded, "the depth of nesting", limits::nesting);
  ++depth;
}

LogicalResult TokenReader::checkTokens() const {
  if (!tokens.back().text.empty())
    return report(locate(tokens.back()), Diag::LimitExceeded, "the number of tokens in this file",
                  limits::sourceTokens);
  for (const Token &token : tokens)
    if (int64_t(token.text.size()) > limits::tokenLength && !token.text.starts_with("\""))
      return report(locate(token), Diag::LimitExceeded, "the length of this name or number",
                    limits::tokenLength);
  return success();
}

void TokenReader::failExpected(const Twine &what) {
  const Token &found = peek();
  if (found.kind == Token::Invalid && found.text.starts_with("\""))
    fail(found, Diag::BadString);
  if (found.kind == Token::Invalid)
    fail(found, Diag::StrayCharacter,
         llvm::all_of(found.text, llvm::isPrint)
             ? "'" + found.text.str() + "'"
             : "character (bytes 0x" + llvm::toHex(found.text) + ")");
  std::string spelling =
      found.kind == Token::End ? "the end of the file" : "'" + found.text.str() + "'";
  // What is missing before a line break belongs to the line before.
  const Token &previous = cursor[found.startsLine && cursor != tokens.data() ? -1 : 0];
  bool startsStatement = what.str() == "an op";
  fail(startsStatement ? found : previous, Diag::Expected, what.str(), spelling);
}

const Token &TokenReader::expect(StringRef text) {
  if (!at(text))
    failExpected("'" + text + "'");
  return next();
}

const Token &TokenReader::expect(Token::Kind kind) {
  static constexpr StringLiteral descriptions[] = {"a word",
                                                   "a value such as '%x'",
                                                   "a symbol such as '@f'",
                                                   "an encoding such as '#dense'",
                                                   "a label",
                                                   "an integer",
                                                   "a float",
                                                   "a string"};
  if (!at(kind))
    failExpected(descriptions[kind]);
  return next();
}

void TokenReader::demandRoom(size_t items) {
  if (int64_t(items) >= limits::listItems)
    fail(peek(), Diag::LimitExceeded, "the length of this list", limits::listItems);
}

void TokenReader::list(function_ref<void()> item) {
  size_t items = 0;
  do {
    demandRoom(items++);
    item();
  } while (accept(","));
}

void TokenReader::list(StringRef open, StringRef close, function_ref<void()> item) {
  expect(open);
  if (!at(close))
    list(item);
  expect(close);
}

void TokenReader::skipBalanced() {
  int64_t open = 0;
  do {
    const Token &token = next();
    if (token.kind == Token::Punctuation)
      open += StringRef("({[").contains(token.text[0]) - StringRef(")}]").contains(token.text[0]);
  } while (open > 0 && !at(Token::End));
}

int64_t TokenReader::integer() {
  const Token &token = expect(Token::Integer);
  StringRef digits = token.text;
  bool negative = digits.consume_front("-");
  unsigned radix = digits.consume_front_insensitive("0x") ? 16 : 10;
  uint64_t magnitude = 0;
  if (digits.getAsInteger(radix, magnitude) || magnitude > uint64_t(INT64_MAX) + negative)
    fail(token, Diag::IntegerTooLarge, token.text);
  return int64_t(negative ? 0 - magnitude : magnitude);
}

SmallVector<int64_t> TokenReader::integerList() {
  SmallVector<int64_t> values;
  list("[", "]", [&] { values.push_back(integer()); });
  return values;
}

std::string TokenReader::string() {
  const Token &token = expect(Token::String);
  std::optional<std::string> text = decodeString(token);
  if (!text)
    fail(token, Diag::BadString);
  return *text;
}

size_t TokenReader::choose(const Token &word, StringRef what, ArrayRef<StringRef> choices) {
  const StringRef *choice = llvm::find(choices, word.text);
  if (choice != choices.end())
    return choice - choices.begin();
  std::string hint = suggestion(word.text, choices);
  if (hint.empty() && !choices.empty())
    hint = "; the choices are " + llvm::join(choices, ", ");
  fail(word, Diag::UnknownWord, what, word.text, hint);
}

Attribute TokenReader::literal() {
  Builder builder(context);
  if (at(Token::Integer))
    return builder.getI64IntegerAttr(integer());
  if (at("true") || at("false"))
    return builder.getBoolAttr(next().text == "true");
  double number = 0;
  if (!(at(Token::Float) || at("inf") || at("nan")) || peek().text.getAsDouble(number))
    failExpected("a number");
  next();
  return builder.getF64FloatAttr(number);
}

DictionaryAttr TokenReader::attributeEntries(StringRef open, StringRef close) {
  NamedAttrList entries;
  list(open, close, [&] {
    const Token &key = expect(Token::Word);
    expect("=");
    if (entries.set(key.text, attribute()))
      fail(key, Diag::Redefinition, key.text);
  });
  return entries.getDictionary(context);
}

DictionaryAttr TokenReader::encoding() {
  StringRef family = expect(Token::Hash).name();
  if (Alias alias = aliases.lookup(family); alias.encoding && !at("<")) {
    valuesRead += alias.values;
    return alias.encoding;
  }
  Builder builder(context);
  return builder.getDictionaryAttr(
      {{"family", builder.getStringAttr(family)},
       {"parameters", at("<") ? attributeEntries("<", ">") : builder.getDictionaryAttr({})}});
}

void TokenReader::encodingAlias() {
  const Token &name = expect(Token::Hash);
  expect("=");
  valuesRead = 0;
  DictionaryAttr value = encoding();
  if (valuesRead > limits::encodingValues)
    fail(name, Diag::LimitExceeded, "the number of values in this encoding",
         limits::encodingValues);
  aliases[name.name()] = {value, valuesRead};
}

Attribute TokenReader::attribute() {
  Nested nested(*this);
  ++valuesRead;
  if (at(Token::String))
    return StringAttr::get(context, string());
  if (at(Token::Hash))
    return encoding();
  if (at("{"))
    return attributeEntries("{", "}");
  if (at("[")) {
    SmallVector<Attribute> items;
    list("[", "]", [&] { items.push_back(attribute()); });
    return ArrayAttr::get(context, items);
  }
  bool isLiteralWord = at("true") || at("false") || at("inf") || at("nan");
  if (at(Token::Symbol) || (at(Token::Word) && !isLiteralWord))
    return StringAttr::get(context, next().text);
  return literal();
}

} // namespace hrx
