// Source text after its placeholders are filled, and the way back to what the user wrote.
#pragma once

#include "mlir/IR/Location.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <string>
#include <vector>

namespace hrx {

/// Where a piece of expanded text came from.
struct Origin {
  /// A file's name, or `@NAME@` for the text of a placeholder.
  mlir::StringAttr buffer;
  unsigned line = 1;
  unsigned column = 1;
  /// For the text of a placeholder, where it stands in the file.
  mlir::LocationAttr site;

  /// A file location; or a fused one, of the site and the position in the placeholder's text.
  mlir::Location location() const;
};

class Source {
public:
  void append(llvm::StringRef piece, const Origin &origin);
  llvm::StringRef text() const { return expanded; }

  /// The location of a part of `text()`. It names a placeholder if one supplied any of the part.
  mlir::Location locate(llvm::StringRef part) const;

private:
  struct Segment {
    size_t begin;
    Origin origin;
  };
  std::string expanded;
  std::vector<Segment> segments;
  std::vector<size_t> lineStarts{0};
};

struct Placeholders {
  std::map<std::string, std::string, std::less<>> values;
  /// Those that some source has asked for.
  llvm::StringSet<> used;
};

bool isPlaceholderName(llvm::StringRef name);

/// The length of the placeholder that starts `text`, or 0. Placeholders with only a name between
/// them, as in `@M@x@N@`, count as one. They use `@` in pairs, so an odd one out is a symbol's
/// sigil, and `@conv@N@` gives 0.
size_t placeholderLength(llvm::StringRef text);

/// Replaces each `@NAME@` outside comments. Reports every placeholder that has no value.
mlir::FailureOr<Source> expandPlaceholders(llvm::StringRef text, mlir::StringAttr fileName,
                                           Placeholders &placeholders);

} // namespace hrx
