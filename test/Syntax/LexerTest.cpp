#include "hrx/Syntax/Lexer.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <random>

using namespace hrx;
using llvm::StringRef;
using testing::ElementsAre;

static std::vector<std::string> textsOf(const std::vector<Token> &tokens) {
  std::vector<std::string> texts;
  for (const Token &token : tokens)
    if (token.kind != Token::End)
      texts.push_back(token.text.str());
  return texts;
}

/// The tokens' texts, with the white space that follows each in `text`.
static std::string rebuild(StringRef text) {
  std::string rebuilt;
  for (const Token &token : tokenizeAsWritten(text)) {
    StringRef rest = text.substr(rebuilt.size());
    rebuilt += rest.drop_back(rest.ltrim().size());
    rebuilt += token.text;
  }
  return rebuilt;
}

TEST(Lexer, KeepsCommentsOnlyAsWritten) {
  StringRef text = "// head\r\na \"//\" // tail @N@\n  // own\nb//";
  EXPECT_THAT(textsOf(tokenize(text)), ElementsAre("a", "\"//\"", "b"));
  std::vector<Token> tokens = tokenizeAsWritten(text);
  ASSERT_THAT(textsOf(tokens),
              ElementsAre("// head", "a", "\"//\"", "// tail @N@", "// own", "b", "//"));
  EXPECT_EQ(tokens[3].kind, Token::Comment);
  EXPECT_FALSE(tokens[3].startsLine);
  EXPECT_TRUE(tokens[4].startsLine);
}

TEST(Lexer, KeepsTheSeparatorsOfAShapeOnlyAsWritten) {
  StringRef text = "view // why\n<0x[%n]xf32>";
  EXPECT_THAT(textsOf(tokenize(text)), ElementsAre("view", "<", "0", "[", "%n", "]", "f32", ">"));
  EXPECT_THAT(textsOf(tokenizeAsWritten(text)),
              ElementsAre("view", "// why", "<", "0", "x", "[", "%n", "]", "x", "f32", ">"));
}

TEST(Lexer, JoinsAPlaceholderWithWhatTouchesIt) {
  const std::pair<StringRef, Token::Kind> cases[] = {
      {"@BODY@", Token::Placeholder},      {"@A@@B@", Token::Placeholder},
      {"@M@x@N@xf32", Token::Placeholder}, {"scalar.@OP@f", Token::Placeholder},
      {"-@N@", Token::Placeholder},        {"1.@DIGITS@e+@POWER@", Token::Placeholder},
      {"%row@N@_end", Token::Value},       {"%@NAME@", Token::Value},
      {"@conv@N@", Token::Symbol},         {"@@NAME@", Token::Symbol},
      {"@n_@P@_@SIZE@", Token::Symbol},    {"#ggml.@FORMAT@", Token::Hash},
      {"\"k_@N@\"", Token::String},        {"@plain", Token::Symbol}};
  for (auto [text, kind] : cases) {
    std::string line = "(" + text.str() + "->";
    std::vector<Token> tokens = tokenizeAsWritten(line);
    ASSERT_THAT(textsOf(tokens), ElementsAre("(", text.str(), "->"));
    EXPECT_EQ(tokens[1].kind, kind) << line;
  }
  EXPECT_THAT(textsOf(tokenizeAsWritten("%a @B@")), ElementsAre("%a", "@B@"));
}

TEST(Lexer, RebuildsEveryExampleFromItsTokens) {
  int files = 0;
  for (const auto &entry : std::filesystem::recursive_directory_iterator(HRX_EXAMPLES)) {
    if (entry.path().extension() != ".loom")
      continue;
    ++files;
    std::ifstream file(entry.path());
    std::string text(std::istreambuf_iterator<char>(file), {});
    EXPECT_EQ(rebuild(text), text) << entry.path();
    for (const Token &token : tokenizeAsWritten(text))
      EXPECT_NE(token.kind, Token::Invalid) << entry.path() << ": " << token.text.str();
  }
  EXPECT_GT(files, 0);
}

TEST(Lexer, RebuildsAnyTextFromItsTokens) {
  const char *pieces[] = {"view<", "4", "x",  "[", "]",  "%",  "@",  "@N@", "a",    ".",
                          "-",     ">", "//", " ", "\n", "\r", "\"", "\\",  "\xE2", "0x"};
  for (unsigned seed = 1; seed <= 5000; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int piece = 0; piece < 12; ++piece)
      text += pieces[random() % std::size(pieces)];
    ASSERT_EQ(rebuild(text), text);
  }
}
