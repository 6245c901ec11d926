// From the texts of a job to text that can be parsed.
#include "hrx/Compiler/Sources.h"
#include "Stages.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Limits.h"
#include "hrx/Support/File.h"

namespace hrx {

/// `text` without its byte-order mark, or an error if it is no UTF-8 text at all.
static FailureOr<StringRef> asText(StringRef text, StringAttr name) {
  Location start = FileLineColLoc::get(name, 1, 1);
  if (std::string_view format = whatInsteadOfText(text); !format.empty())
    return report(start, Diag::NotText, format);
  if (int64_t(text.size()) > limits::sourceBytes)
    return report(start, Diag::LimitExceeded, "the source's size in bytes", limits::sourceBytes);
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

namespace {
/// Works out the `--let` placeholders, each after those that it reads.
class LetEvaluator {
public:
  LetEvaluator(const Job &job, Placeholders &placeholders, MLIRContext *context)
      : lets(job.lets), placeholders(placeholders), nowhere(UnknownLoc::get(context)) {
    llvm::append_range(names, llvm::make_first_range(job.defines));
    llvm::append_range(names, llvm::make_first_range(job.lets));
  }

  LogicalResult evaluate(const std::string &name) {
    if (placeholders.values.contains(name))
      return success();
    if (llvm::is_contained(active, name))
      return report(nowhere, Diag::CircularPlaceholder, name);
    if (int64_t(active.size()) >= limits::nesting)
      return report(nowhere, Diag::LimitExceeded, "the nesting of placeholders", limits::nesting);
    Result<Formula> formula = Formula::parse(lets.at(name), names);
    if (!formula)
      return report(nowhere, Diag::BadFormula, name, formula.failure().message);

    active.push_back(name);
    std::vector<int64_t> values(names.size());
    for (auto [position, input] : llvm::enumerate(names)) {
      if (!formula->reads(position))
        continue;
      if (failed(evaluate(input)))
        return failure();
      placeholders.used.insert(input);
      StringRef text = StringRef(placeholders.values.at(input)).trim();
      if (text.getAsInteger(text.contains_insensitive("0x") ? 0 : 10, values[position]))
        return report(nowhere, Diag::BadFormula, name,
                      input + " is '" + text + "', not an integer");
    }
    active.pop_back();

    Result<int64_t> value = formula->evaluate(values);
    if (!value)
      return report(nowhere, Diag::BadFormula, name, value.failure().message);
    placeholders.values[name] = std::to_string(*value);
    return success();
  }

private:
  const Job::Bindings &lets;
  Placeholders &placeholders;
  Location nowhere;
  std::vector<std::string> names;
  std::vector<std::string> active;
};
} // namespace

FailureOr<std::vector<Source>> expandSources(const Job &job, Placeholders &placeholders,
                                             DiagnosticCollector &collector, MLIRContext *context,
                                             const Excerpt *excerpt) {
  for (const auto &[name, value] : job.defines) {
    FailureOr<StringRef> text = asText(value, StringAttr::get(context, "@" + name + "@"));
    if (failed(text))
      return failure();
    placeholders.values[name] = *text;
  }
  LetEvaluator evaluator(job, placeholders, context);
  for (const std::string &name : llvm::make_first_range(job.lets))
    if (failed(evaluator.evaluate(name)))
      return failure();
  for (const auto &[name, text] : placeholders.values)
    collector.addBuffer("@" + name + "@", text);
  if (excerpt)
    return copyExcerpt(*excerpt, collector, context);

  std::vector<Source> sources;
  for (const SourceFile &file : job.sources) {
    auto name = StringAttr::get(context, file.name);
    FailureOr<StringRef> text = asText(file.text, name);
    if (failed(text))
      continue;
    collector.addBuffer(name, *text);
    if (FailureOr<Source> source = expandPlaceholders(*text, name, placeholders); succeeded(source))
      sources.push_back(std::move(*source));
  }
  for (const std::string &name : llvm::make_first_range(placeholders.values))
    if (!placeholders.used.contains(name))
      report(UnknownLoc::get(context), Diag::UnusedPlaceholder, name);
  if (sources.size() != job.sources.size())
    return failure();
  return sources;
}

bool readExpandedSources(const Job &job, std::vector<Message> &diagnostics,
                         function_ref<bool(ArrayRef<Source>, MLIRContext *)> read) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  Placeholders placeholders;
  DiagnosticCollector collector(&context, diagnostics);
  FailureOr<std::vector<Source>> sources = expandSources(job, placeholders, collector, &context);
  return succeeded(sources) && read(*sources, &context);
}

} // namespace hrx
