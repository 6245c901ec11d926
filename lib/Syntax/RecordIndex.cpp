// The grammar of the top level, which the records of every back end share:
//
//   file   ::= record*
//   record ::= (op-name | `#` name `=` term) part*
//   part   ::= (`=` | `:` | `,` | `->`) term | brackets | braces | any token but an op-name
//
// An op's name is a word with a dot. A term may be one too, as the type `kernel.async.token` is.
// A known record that has a body ends with it. Line breaks mean nothing.
#include "hrx/Syntax/RecordIndex.h"

#include "llvm/ADT/STLExtras.h"

namespace hrx {

using llvm::StringRef;

static bool isOneOf(const Token &token, StringRef punctuation) {
  return token.kind == Token::Punctuation && token.text.size() == 1 &&
         punctuation.contains(token.text.front());
}

static bool demandsTerm(const Token &token) {
  return isOneOf(token, "=:,([<") || token.text == "->";
}

/// From a `{` to its `}`, or to `End`. No other bracket counts, so one that a statement leaves open
/// does not hide later records.
static const Token *findClosingBrace(const Token *token) {
  for (size_t open = 0; token->kind != Token::End; ++token) {
    if (token->text == "{")
      ++open;
    else if (token->text == "}" && --open == 0)
      break;
  }
  return token;
}

/// `token` lies outside braces, and is not the file's first.
static bool startsRecord(const Token *token, bool isInBrackets) {
  if (token->kind == Token::End || token->text == "}")
    return true;
  const Token &before = token[-1], &after = token[1];
  // An alias or a known record is no part of another, so it also ends one that has broken off.
  if (token->kind == Token::Hash)
    return after.text == "=" && before.text != "=";
  bool isOpName = token->kind == Token::Word && token->text.contains('.');
  if (isOpName && recordKind(token->text) != RecordKind::Unknown && !isOneOf(after, ",)]>"))
    return true;
  if (demandsTerm(before))
    return false;
  // No list holds a name after a region or before a symbol, so its bracket was left open.
  if (isInBrackets)
    return isOpName && (before.text == "}" || after.kind == Token::Symbol);
  // A statement that has strayed from its body is an `Unknown` record of its own.
  return isOpName || (token->kind == Token::Value && after.text == "=");
}

/// 0 where only the start of the next record tells the end.
static int regionCount(RecordKind kind) {
  using enum RecordKind;
  return kind == Kernel ? 2 : llvm::is_contained({Function, Template, Program, Case}, kind);
}

static Record delimit(const Token *first, unsigned file) {
  Record record{first->kind == Token::Hash ? RecordKind::Alias : recordKind(first->text), file};
  int regionsLeft = regionCount(record.kind);
  size_t brackets = 0;
  const Token *token = first;
  for (bool isComplete = false; !isComplete;) {
    if (token->text == "{") {
      token = findClosingBrace(token);
      record.lacksBrace = token->kind == Token::End;
      if (record.lacksBrace)
        break;
      isComplete = brackets == 0 && --regionsLeft == 0 && token[1].text != "loc";
    } else if (isOneOf(*token, "([<")) {
      ++brackets;
    } else if (isOneOf(*token, ")]>") && brackets > 0) {
      --brackets;
    }
    ++token;
    isComplete |= startsRecord(token, brackets > 0);
  }
  record.tokens = {first, token};
  return record;
}

/// header ::= op-name [`<` term `>`] (word [brackets])* symbol
static void readHeader(Record &record) {
  const Token *first = record.tokens.begin();
  if (record.kind == RecordKind::Template && record.tokens.size() > 2 && first[1].text == "<")
    record.family = familyName(first[2]);
  for (const Token *token = first + 1; token < &record.end() && !record.symbol; ++token) {
    StringRef modifier = token[-1].text == "(" && token - 1 != first ? token[-2].text : "";
    if (token->text == "{")
      token = findClosingBrace(token);
    else if (token->text == "public")
      record.isPublic = true;
    else if (token->kind == Token::Symbol && modifier == "target")
      record.target = token->name();
    else if (token->kind == Token::String && modifier == "export" &&
             record.kind == RecordKind::Kernel)
      record.exportedName = decodeString(*token).value_or("");
    else if (token->kind == Token::Symbol && !demandsTerm(token[-1]))
      record.symbol = token;
  }
  if (record.kind == RecordKind::Kernel && record.exportedName.empty())
    record.exportedName = record.name();
}

std::vector<Record> findRecords(llvm::ArrayRef<Token> tokens, unsigned file) {
  std::vector<Record> records;
  for (const Token *next = tokens.begin(); next->kind != Token::End; next = &records.back().end())
    readHeader(records.emplace_back(delimit(next, file)));
  return records;
}

} // namespace hrx
