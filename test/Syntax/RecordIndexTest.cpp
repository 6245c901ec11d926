#include "hrx/Syntax/RecordIndex.h"

#include <gmock/gmock.h>

#include <random>

using namespace hrx;
using Texts = std::vector<std::string>;

static Texts split(const std::string &text) {
  std::vector<Token> tokens = tokenize(text);
  Texts texts;
  for (const Record &record : findRecords(tokens, 0))
    texts.emplace_back(record.tokens.front().text.begin(), record.tokens.back().text.end());
  return texts;
}

/// Checks that the records are found again, whether they share a line or each word has its own.
static void expectFound(Texts records) {
  for (char space : {' ', '\n'}) {
    std::string text;
    for (std::string &record : records) {
      std::ranges::replace(record, ' ', space);
      text += record + space;
    }
    EXPECT_EQ(split(text), records);
  }
}

TEST(RecordIndex, FindsRecordsWhateverTheLineBreaks) {
  expectFound({"#plain = #encoding.layout.dense", "kernel.def @a() { } launch() { kernel.return }",
               "kernel.def @b() { } launch() { } loc(\"b\":1:1)",
               "template.decl @wait(%t: kernel.async.token) -> (kernel.async.token)",
               "func.template<func.def> @f() { func.return }", "check.benchmark<@c> {n = 1}"});
}

TEST(RecordIndex, FindsTheEndsOfRecordsForOtherBackEnds) {
  expectFound({"global.variable @device : hal.device", "x86.target<avx2> @cpu",
               "low.func.def target(@cpu) @f(%x: reg<a b.c>) asm { kernel.def }",
               "vm.import @g() -> vm.ref , vm.list", "kernel.def @k() { } launch() { }"});
}

TEST(RecordIndex, FindsTheRecordsAfterABrokenOne) {
  for (const char *broken : {"kernel.decl @k(%n: index", "config.decl @k :", "config.def @k =",
                             "func.def @f(%v: vector<4xf32) { }", "func.def @f() { a.b ( [ }",
                             "kernel.def @k() { } lunch() { }", "}", "%x = index.add %a, %b"}) {
    expectFound({"x86.target @t", broken, "config.decl @next : index"});
    if (!llvm::StringRef(broken).ends_with("="))
      expectFound({broken, "#next = #dense"});
  }
  expectFound({"check.case @c { }", "kernel @misspelled() { }"});
}

TEST(RecordIndex, ReadsWhatNamesAreLookedUpBy) {
  std::vector<Token> tokens = tokenize(R"(
      kernel.def target(@chip) export("a\u0062", {key = @other}) @k() { } launch() { }
      kernel.def @plain() { } launch() { }
      template.def<@family> public priority(2) @f() { }
      check.benchmark<@case>
      low.func.def @open() { kernel.def @lost)");
  std::vector<Record> records = findRecords(tokens, 7);
  ASSERT_EQ(records.size(), 5U);
  EXPECT_EQ(records[0].kind, RecordKind::Kernel);
  EXPECT_EQ(records[0].file, 7U);
  EXPECT_EQ(records[0].name(), "k");
  EXPECT_EQ(records[0].target, "chip");
  EXPECT_EQ(records[0].exportedName, "ab");
  EXPECT_FALSE(records[0].isPublic);
  EXPECT_EQ(records[1].exportedName, "plain");
  EXPECT_EQ(records[2].family, "family");
  EXPECT_EQ(records[2].name(), "f");
  EXPECT_TRUE(records[2].isPublic);
  EXPECT_EQ(records[3].symbol, nullptr);
  EXPECT_FALSE(records[3].lacksBrace);
  EXPECT_EQ(records[4].kind, RecordKind::Unknown);
  EXPECT_EQ(records[4].name(), "open");
  EXPECT_TRUE(records[4].lacksBrace);
}

TEST(RecordIndex, PutsEveryTokenInOneRecord) {
  const char *words[] = {
      "kernel.def", "template.def", "a.b",    "#e",   "@s", "%v", "=", "{", "}", "(", ")",
      "<",          "loc",          "export", "\"s\""};
  for (unsigned seed = 1; seed <= 5000; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int word = 0; word < 10; ++word)
      text += words[random() % std::size(words)] + std::string(" ");
    std::string joined;
    for (const std::string &record : split(text))
      joined += record + " ";
    ASSERT_EQ(joined, text);
  }
}
