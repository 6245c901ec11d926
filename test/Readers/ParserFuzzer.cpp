// The parser fails if and only if it gives an error, and the verifier accepts whatever it accepts.
#include "Fuzzer.h"

#include "hrx/Import/Import.h"
#include "hrx/Import/Ops.h"
#include "hrx/Syntax/Lexer.h"

#include "mlir/IR/Verifier.h"

#include <random>

using namespace hrx;

/// A context takes longer to make than an input to parse, but it keeps every name that it is given.
static MLIRContext &sharedContext() {
  constexpr unsigned inputsInAContext = 2000;
  static std::optional<MLIRContext> context;
  static unsigned inputs = 0;
  if (inputs++ % inputsInAContext == 0)
    context.emplace(MLIRContext::Threading::DISABLED).loadDialect<loom::LoomDialect>();
  return *context;
}

static void fuzz(std::string_view text) {
  MLIRContext &context = sharedContext();
  std::string errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    DEMAND(isa<FileLineColLoc>(diagnostic.getLocation()));
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + "\n";
  });
  Source source;
  source.append(text, {.buffer = StringAttr::get(&context, "input.loom")});
  OwningOpRef<ModuleOp> module =
      ModuleOp::create(FileLineColLoc::get(&context, "input.loom", 1, 1));
  bool parsed = succeeded(importSources(source, *module));
  DEMAND(parsed == errors.empty());
  if (parsed && failed(verify(*module)))
    llvm::report_fatal_error(Twine(errors));
}

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

/// Changed bytes seldom get past the syntax. So half of the changes put another token of the same
/// kind in the place of one token, or of all that are spelled like it.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                                          unsigned seed) {
  static const std::vector<std::string> ops = supportedOps();
  static constexpr StringRef types[] = {"i1",  "i8",  "i16",    "i32",   "i64",    "f16",   "bf16",
                                        "f32", "f64", "f8E4M3", "index", "offset", "buffer"};
  static constexpr StringRef edges[] = {"0",
                                        "1",
                                        "-1",
                                        "3",
                                        "64",
                                        "4096",
                                        "4294967296",
                                        "9223372036854775807",
                                        "-9223372036854775808"};
  std::minstd_rand random(seed);
  auto pick = [&](const auto &items) -> auto & { return items[random() % std::size(items)]; };
  StringRef text(reinterpret_cast<const char *>(data), size);
  if (random() % 2)
    return LLVMFuzzerMutate(data, size, maxSize);

  std::vector<Token> tokens = tokenize(text);
  auto pickToken = [&](auto suits) {
    for (int attempt = 0; attempt < 16; ++attempt)
      if (const Token &token = pick(tokens); suits(token))
        return token;
    return tokens.back();
  };
  Token old = pickToken([](const Token &token) { return token.kind != Token::Punctuation; });
  StringRef replacement =
      old.kind == Token::Integer            ? pick(edges)
      : llvm::is_contained(types, old.text) ? pick(types)
      : old.kind == Token::Word && old.text.contains('.')
          ? StringRef(pick(ops))
          : pickToken([&](const Token &token) { return token.kind == old.kind; }).text;
  bool everywhere = random() % 2;
  std::string changed;
  const char *copied = text.begin();
  for (const Token &token : tokens)
    if (token.text == old.text && (everywhere || token.text.begin() == old.text.begin())) {
      changed.append(copied, token.text.begin()).append(replacement);
      copied = token.text.end();
    }
  return changed.append(copied, text.end()).copy(reinterpret_cast<char *>(data), maxSize);
}
