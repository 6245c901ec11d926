// What all the tools do with their arguments, their errors and standard output.
#pragma once

#include "hrx/Support/Result.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace hrx {

using Words = std::vector<std::string>;

inline constexpr int exitFailed = 1;
inline constexpr int exitBadCommandLine = 2;

inline std::pair<std::string, std::string> splitBinding(const std::string &flag,
                                                        const std::string &text) {
  size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw CLI::ValidationError(flag, "expected NAME=VALUE, but found '" + text + "'");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

/// A failure is the fault of the flag's value.
template <typename T> T valueOf(const std::string &flag, Result<T> result) {
  if (!result)
    throw CLI::ValidationError(flag, result.failure().message);
  return *result;
}

inline bool takesValue(const CLI::App &app, const std::string &flag) {
  const CLI::Option *option = app.get_option_no_throw(flag);
  return option && option->get_items_expected_min() > 0;
}

/// Puts each flag, and each value, in a word of its own. Left to itself, CLI11 takes the next flag
/// for a value that is empty or missing, and keeps the `=` of `-o=k.hsaco`.
inline Words separateValues(const CLI::App &app, const Words &arguments,
                            const std::string &flagThatMayBeEmpty) {
  auto isFlag = [&](const std::string &word) {
    return word.starts_with("--") ||
           (word.size() > 1 && word[0] == '-' && app.get_option_no_throw(word.substr(0, 2)));
  };
  Words words;
  auto next = arguments.begin();
  while (next != arguments.end() && *next != "--") {
    std::string word = *next++;
    if (!isFlag(word)) {
      words.push_back(word);
      continue;
    }
    // Short flags may be run together, as in -go.
    while (word.size() > 2 && word[1] != '-' && !takesValue(app, word.substr(0, 2)) &&
           word[2] != '-' && isFlag("-" + word.substr(2))) {
      words.push_back(word.substr(0, 2));
      word.erase(1, 1);
    }
    std::string flag = word.substr(0, word[1] == '-' ? word.find('=') : 2);
    if (!takesValue(app, flag)) {
      if (word == flag + "=" && app.get_option_no_throw(flag))
        throw CLI::ValidationError(flag, "nothing follows the '='");
      words.push_back(word);
      continue;
    }

    std::string value;
    if (word != flag)
      value = word.substr(flag.size() + (word[flag.size()] == '='));
    else if (next == arguments.end())
      throw CLI::ValidationError(flag + " needs a value");
    else if (value = *next++; isFlag(value))
      throw CLI::ValidationError(flag + " needs a value, but '" + value + "' is a flag; write " +
                                 flag + "=" + value + " if it is the value");
    if (value.find_first_not_of(app.get_option(flag)->get_delimiter()) == value.npos &&
        flag != flagThatMayBeEmpty)
      throw CLI::ValidationError(flag + " needs a value, but it is empty");
    words.insert(words.end(), {flag, value});
  }
  words.insert(words.end(), next, arguments.end());
  return words;
}

inline void parseArguments(CLI::App &app, const Words &arguments,
                           const std::string &flagThatMayBeEmpty = "") {
  Words words = separateValues(app, arguments, flagThatMayBeEmpty);
  app.parse(Words(words.rbegin(), words.rend()));
}

/// The whole of a tool's `main`. `run` adds its options to the app, parses the arguments and gives
/// the exit status. It throws a `CLI::ParseError` for a bad command line.
inline int runTool(const std::string &name, const std::string &description,
                   Result<int> (*run)(CLI::App &, const Words &), const Words &arguments) {
  auto fail = [&](int status, std::string_view message) {
    std::cerr << name << ": error: " << message << '\n';
    return status;
  };
  int status = 0;
  try {
    CLI::App app(description, name);
    try {
      Result<int> result = run(app, arguments);
      if (!result)
        return fail(exitFailed, result.failure().message);
      status = *result;
    } catch (const CLI::Success &answered) {
      status = app.exit(answered);
    }
  } catch (const CLI::ParseError &error) {
    return fail(exitBadCommandLine, error.what());
  } catch (const std::bad_alloc &) {
    return fail(exitFailed, "out of memory");
  } catch (const std::exception &error) {
    return fail(exitFailed, error.what());
  }
  if (!std::cout.flush() && status == 0)
    return fail(exitFailed, "cannot write to standard output");
  return status;
}

} // namespace hrx
