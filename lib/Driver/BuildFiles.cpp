#include "hrx/Driver/BuildFiles.h"

#include "hrx/Artifact/File.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

#include <deque>

namespace hrx {

static Result<std::vector<std::string>> readResponseFile(const std::string &path) {
  Result<std::string> text = readTextFile(path, "arguments");
  HRX_TRY(text);
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(*text, saver, words);
  return std::vector<std::string>(words.begin(), words.end());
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

static Result<std::string> escapeForMake(const std::string &path) {
  if (path.find_first_of("\n\r\t;=|") != std::string::npos || path.ends_with('\\'))
    return Failure{"a depfile cannot name '" + path +
                   "': Make has no escape for a line break, a tab, ';', '=', '|' or a final '\\'"};
  // A bare word might be one of Make's directives.
  std::string escaped = path.find_first_of("./") == std::string::npos ? "./" : "";
  size_t backslashes = 0;
  for (char c : path) {
    // Backslashes are plain, except in a run that ends at a special character.
    if (c == ' ' || c == '#' || c == ':')
      escaped.append(backslashes + 1, '\\');
    escaped.append(c == '$' ? 2 : 1, c);
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return escaped;
}

Result<std::string> writeDepfile(const std::string &output, std::span<const std::string> inputs) {
  // In a target, `%` is a pattern to Make, and Ninja does not know the escape for it.
  auto canBeTarget = [](const std::string &path) { return path.find('%') == std::string::npos; };
  if (!canBeTarget(output))
    return Failure{"a depfile cannot name '" + output + "': Make would take '%' for a pattern"};
  Result<std::string> target = escapeForMake(output);
  HRX_TRY(target);
  std::string rule = *target + ":";
  // Without a rule of its own, an input that is later removed would stop Make.
  std::string emptyRules;
  for (const std::string &input : inputs) {
    Result<std::string> escaped = escapeForMake(input);
    HRX_TRY(escaped);
    rule += " \\\n  " + *escaped;
    if (canBeTarget(input))
      emptyRules += *escaped + " :\n";
  }
  return rule + "\n" + emptyRules;
}

} // namespace hrx
