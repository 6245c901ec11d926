// The source map.
#include "hrx/Syntax/Source.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace hrx {

using namespace mlir;

Location Origin::location() const {
  Location own = FileLineColLoc::get(buffer, line, column);
  return site ? FusedLoc::get(buffer.getContext(), {site, own}, buffer) : own;
}

void Source::append(StringRef piece, const Origin &origin) {
  segments.push_back({expanded.size(), origin});
  for (size_t at = piece.find('\n'); at != StringRef::npos; at = piece.find('\n', at + 1))
    lineStarts.push_back(expanded.size() + at + 1);
  expanded += piece;
}

Location Source::locate(StringRef part) const {
  size_t offset = part.data() - expanded.data();
  size_t end = offset + part.size();
  auto segment = std::prev(llvm::partition_point(
      segments, [&](const Segment &candidate) { return candidate.begin <= offset; }));
  auto next = std::next(segment);
  if (!segment->origin.site && next != segments.end() && next->begin < end)
    return next->origin.location();

  auto lineOf = [&](size_t at) { return std::prev(llvm::upper_bound(lineStarts, at)); };
  auto line = lineOf(offset);
  auto linesIn = unsigned(line - lineOf(segment->begin));
  Origin origin = segment->origin;
  origin.line += linesIn;
  origin.column = linesIn == 0 ? origin.column + (offset - segment->begin) : offset - *line + 1;
  return origin.location();
}

} // namespace hrx
