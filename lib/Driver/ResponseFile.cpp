#include "hrx/Driver/BuildFiles.h"

#include "hrx/Support/File.h"

#include "llvm/ADT/StringExtras.h"

#include <deque>

namespace hrx {

using llvm::StringRef;

namespace {
/// LLVM's reader would drop an empty argument, and let an open quote take the rest of the file.
class WordReader {
public:
  explicit WordReader(StringRef text) : text(text), rest(text) {}

  Result<std::vector<std::string>> readAll() {
    std::vector<std::string> words;
    for (bool startsWord = true; !rest.empty();) {
      // A backslash at the end of a line, or of the file, continues the line.
      if (rest.consume_front("\\\r\n") || rest.consume_front("\\\n") ||
          rest.consume_front("\\\r") || (rest == "\\" && rest.consume_front("\\")))
        continue;
      if (llvm::isSpace(rest.front())) {
        startsWord = true;
        take();
        continue;
      }
      if (std::exchange(startsWord, false))
        words.emplace_back();
      if (rest.front() == '"' || rest.front() == '\'')
        HRX_TRY(readQuoted(words.back()));
      else
        words.back() += takeEscaped();
    }
    return words;
  }

private:
  char take() { return std::exchange(rest, rest.drop_front()).front(); }

  char takeEscaped() {
    char first = take();
    return first == '\\' && !rest.empty() ? take() : first;
  }

  Status readQuoted(std::string &word) {
    StringRef before = text.drop_back(rest.size());
    char quote = take();
    std::string quoted;
    while (!rest.empty() && rest.front() != quote)
      quoted += takeEscaped();
    // The apostrophes of two words, as in `-o Bob's.hsaco -g --header Bob's.h`, are no pair.
    auto isLetter = [](char c) { return llvm::isAlnum(c) || !llvm::isASCII(c); };
    bool joinsWords = quote == '\'' && !word.empty() && isLetter(word.back()) && rest.size() > 1 &&
                      isLetter(rest[1]) && llvm::any_of(quoted, llvm::isSpace);
    if (rest.empty() || joinsWords)
      return Failure{"the " + std::string(1, quote) + " at line " +
                     std::to_string(before.count('\n') + 1) +
                     " opens a quote that its argument does not close; write \\" + quote +
                     " for the character itself"};
    take();
    word += quoted;
    return {};
  }

  StringRef text, rest;
};
} // namespace

static Result<std::vector<std::string>> readResponseFile(const std::string &path) {
  Result<std::string> text = readTextFile(path, "arguments");
  HRX_TRY(text);
  Result<std::vector<std::string>> words = WordReader(*text).readAll();
  if (!words)
    return Failure{"in '" + path + "': " + words.failure().message};
  return words;
}

Result<std::vector<std::string>>
expandResponseFiles(std::span<const std::string> arguments,
                    const std::function<bool(const std::string &flag)> &takesValue,
                    std::vector<std::string> &filesRead) {
  constexpr size_t maxFiles = 1000;
  std::deque<std::string> pending(arguments.begin(), arguments.end());
  std::vector<std::string> expanded;
  bool isValue = false;
  while (!pending.empty()) {
    std::string argument = std::move(pending.front());
    pending.pop_front();
    if (isValue || !argument.starts_with('@')) {
      isValue = !isValue && argument.starts_with('-') && takesValue(argument);
      expanded.push_back(std::move(argument));
      continue;
    }
    const std::string &path = filesRead.emplace_back(argument.substr(1));
    if (filesRead.size() > maxFiles)
      return Failure{"too many response files; does '" + path + "' name itself?"};
    Result<std::vector<std::string>> words = readResponseFile(path);
    HRX_TRY(words);
    pending.insert(pending.begin(), words->begin(), words->end());
  }
  return expanded;
}

} // namespace hrx
