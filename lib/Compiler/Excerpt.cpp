#include "hrx/Compiler/Excerpt.h"
#include "Stages.h"

namespace hrx {

/// The reverse of `Origin::location`, for a location of another context.
static Origin originOf(Location location, MLIRContext *context) {
  if (auto filled = location->findInstanceOf<FusedLoc>()) {
    Origin origin = originOf(filled.getLocations().back(), context);
    origin.site = originOf(filled.getLocations().front(), context).location();
    return origin;
  }
  auto place = location->findInstanceOf<FileLineColLoc>();
  return {StringAttr::get(context, place.getFilename().getValue()), place.getLine(),
          place.getColumn()};
}

std::vector<Source> copyExcerpt(const Excerpt &excerpt, DiagnosticCollector &collector,
                                MLIRContext *context) {
  std::vector<Source> sources;
  for (const Excerpt::File &file : excerpt.files) {
    StringRef original = file.original->text;
    original.consume_front("\xEF\xBB\xBF");
    collector.addBuffer(file.original->name, original);
    Source &source = sources.emplace_back();
    for (ArrayRef<Token> record : file.records)
      for (const Token &token : record) {
        // A token takes along all up to the next, since the lexer drops the `x` of a shape.
        const char *start = token.text.begin();
        source.append(&token == &record.back() ? token.text.str() + "\n"
                                               : std::string(start, (&token)[1].text.begin()),
                      originOf(file.expanded->locate(token.text), context));
      }
    if (const std::optional<SourceFile> &appendix = file.appendix) {
      collector.addBuffer(appendix->name, appendix->text);
      source.append(appendix->text, {.buffer = StringAttr::get(context, appendix->name)});
    }
  }
  return sources;
}

} // namespace hrx
