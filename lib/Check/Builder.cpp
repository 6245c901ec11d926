#include "Builder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <ostream>

namespace hrx::check {

using llvm::formatv;

static constexpr llvm::StringLiteral wrapperName = "hrx_check.call";

static bool isAddress(const DataType &type) {
  return type.kind == DataType::Index || type.kind == DataType::Offset;
}

/// Loom text for a kernel of one work-item.
static std::string writeKernel(StringRef target, StringRef parameters, StringRef body) {
  return formatv("kernel.def {0}@{1}() {{\n"
                 "  %one = index.constant 1 : index\n"
                 "  kernel.launch.config workgroups(%one, %one, %one)"
                 " workgroup_size(%one, %one, %one) : index\n"
                 "} launch({2}%results: buffer) {{\n{3}  kernel.return\n}\n",
                 target.empty() ? "" : "target(@" + target.str() + ") ", wrapperName, parameters,
                 body);
}

std::string wrapperFor(const Case &test, const Call &call) {
  if (call.callee.kind != Callee::Function)
    return "";
  std::string parameters, body;
  std::vector<std::string> arguments, argumentTypes, results, resultTypes;
  for (auto [i, slot] : llvm::enumerate(call.arguments)) {
    const ValueType &type = test.variables[slot].type;
    arguments.push_back(formatv("%argument{0}", i));
    argumentTypes.emplace_back(type.isTensor ? "buffer" : type.element->name);
    // A kernel's `index` argument has only 32 bits.
    if (argumentTypes.back() == "index") {
      parameters += formatv("%wide{0}: i64, ", i);
      body += formatv("  %argument{0} = index.cast %wide{0} : i64 to index\n", i);
    } else {
      parameters += arguments.back() + ": " + argumentTypes.back() + ", ";
    }
  }

  std::string stores;
  for (auto [i, slot] : llvm::enumerate(call.results)) {
    const DataType &type = *test.variables[slot].type.element;
    results.push_back(formatv("%result{0}", i));
    resultTypes.emplace_back(type.name);
    bool isWidened = isAddress(type) || type.bits == 1;
    if (isWidened)
      stores += formatv("  %widened{0} = {1} %result{0} : {2} to i64\n", i,
                        isAddress(type) ? "index.cast" : "scalar.extui", type.name);
    stores += formatv("  %at{0} = index.constant {1} : offset\n"
                      "  %place{0} = buffer.view %results[%at{0}] : buffer -> view<1x{2}>\n"
                      "  view.store %{3}{0}, %place{0}[0] : {2}, view<1x{2}>\n",
                      i, i * resultPitch, isWidened ? "i64" : type.name,
                      isWidened ? "widened" : "result");
  }
  body += formatv("  {0}func.call @{1}({2}) : ({3}) -> ({4})\n",
                  results.empty() ? "" : llvm::join(results, ", ") + " = ", call.callee.symbol,
                  llvm::join(arguments, ", "), llvm::join(argumentTypes, ", "),
                  llvm::join(resultTypes, ", "));
  return writeKernel(call.callee.definitions.front()->target, parameters, body + stores);
}

Builder::Builder(const Job &job, const Records &records, std::ostream &messages)
    : job(job), settings(job), records(records), messages(messages) {
  settings.sources.clear();
  settings.config.clear();
}

void Builder::show(ArrayRef<Message> diagnostics) {
  for (const Message &message : diagnostics)
    if (shown.insert(message).second)
      messages << formatMessages({&message, 1});
}

/// Some faults, such as a syntax error, stop the compiler wherever they are. Compiling an empty
/// kernel beside all the sources finds those.
bool Builder::readsWhole(const std::string &target) {
  if (!isWholeValid) {
    Job whole = job;
    whole.sources.push_back({"<hrx-check>", writeKernel("", "", "")});
    whole.roots = {wrapperName.str()};
    whole.targets = {target};
    whole.emit = Emit::Llvm;
    Compilation compiled = compile(whole);
    show(compiled.diagnostics);
    isWholeValid = compiled.succeeded;
  }
  return *isWholeValid;
}

Result<std::string> Builder::build(const Callee &callee, const std::string &wrapper,
                                   const std::string &target, Build build) {
  Failure failure{"@" + callee.symbol + " does not compile"};
  if (!readsWhole(target))
    return failure;

  std::optional<SourceFile> appendix;
  if (!wrapper.empty())
    appendix = {"<call of @" + callee.symbol + ">", wrapper};
  RecordList reached = records.reachedFrom(callee.definitions);
  // In the function's own file, its name can mean no other.
  Excerpt excerpt = records.excerpt(reached, *callee.definitions.front(), appendix);
  Job own = settings;
  for (const Record *record : reached)
    if (auto bound = job.config.find(record->name().str());
        bound != job.config.end() && record->kind == RecordKind::Config)
      own.config.insert(*bound);
  own.roots = {appendix ? wrapperName.str() : callee.symbol};
  own.targets = {target};
  // The line table is for the simulator's own reports.
  own.sanitize = own.lineTables = build == Build::Sanitized;
  Compilation compiled = compile(own, excerpt);
  show(compiled.diagnostics);
  if (!compiled.succeeded)
    return failure;
  return std::move(compiled.output);
}

} // namespace hrx::check
