// What the compiler has to say about its input, as data.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hrx {

struct Message {
  enum class Severity : uint8_t { Error, Warning, Note };

  struct Place {
    /// A source's name, or `@NAME@` for the text of a placeholder.
    std::string file;
    /// Both count from 1, and a column is a byte.
    unsigned line = 1;
    unsigned column = 1;
    /// The line's text, so that a message can be shown without its source. Of a long line, only the
    /// part around the column.
    std::string quote;
    /// The column at which `quote` starts.
    unsigned quoteColumn = 1;

    auto operator<=>(const Place &) const = default;
  };

  struct Note {
    std::optional<Place> place;
    std::string text;

    auto operator<=>(const Note &) const = default;
  };

  /// Its name in Diagnostics.def. Empty for one that is not about the input, such as a crash.
  std::string id;
  Severity severity = Severity::Error;
  std::optional<Place> place;
  std::string text;
  std::vector<Note> notes;

  auto operator<=>(const Message &) const = default;
};

/// As the tools show them: `file:line:column: error: text`, the quoted line and a caret.
std::string formatMessages(std::span<const Message> messages);

} // namespace hrx
