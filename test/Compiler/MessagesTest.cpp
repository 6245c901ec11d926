#include "Compiler/DiagnosticCollector.h"

#include "hrx/Compiler/Compile.h"
#include "hrx/Dialect/Diagnostics.h"

#include <gtest/gtest.h>

namespace hrx {

TEST(Messages, AreData) {
  Compilation compiled = compile({.sources = {{"a.loom", "\n  @BODY@\n"}},
                                  .defines = {{"BODY", " kernel.deff @k"}, {"SPARE", "1"}}});
  EXPECT_FALSE(compiled.succeeded);
  ASSERT_EQ(compiled.diagnostics.size(), 2U);
  EXPECT_EQ(compiled.diagnostics[0], (Message{.id = "UnusedPlaceholder",
                                              .severity = Message::Severity::Warning,
                                              .text = "no source uses the placeholder @SPARE@"}));
  const Message &error = compiled.diagnostics[1];
  EXPECT_EQ(error.id, "UnknownOp");
  EXPECT_EQ(error.severity, Message::Severity::Error);
  EXPECT_EQ(error.place, (Message::Place{"a.loom", 2, 3, "  @BODY@"}));
  EXPECT_EQ(error.notes, (std::vector<Message::Note>{
                             {Message::Place{"@BODY@", 1, 2, " kernel.deff @k"}, "the text is"}}));
}

TEST(Messages, KeepTheirColumnOnALongLine) {
  Compilation compiled = compile({.sources = {{"a.loom", std::string(1000, ' ') + "`"}}});
  ASSERT_EQ(compiled.diagnostics.size(), 1U);
  std::string margin(200, ' ');
  EXPECT_EQ(formatMessages(compiled.diagnostics),
            "a.loom:1:1001: error: stray '`' in the source\n" + margin + "`\n" + margin + "^\n");
}

TEST(Messages, LookThroughTheNamesOfValues) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  std::vector<Message> messages;
  DiagnosticCollector collector(&context, messages);
  collector.addBuffer("a", "@X@\ninner\nouter\n");
  collector.addBuffer("@X@", "text");
  auto at = [&](StringRef file, unsigned line) -> Location {
    return FileLineColLoc::get(&context, file, line, 1);
  };
  auto named = [&](Location location) -> Location {
    return NameLoc::get(StringAttr::get(&context, "value"), location);
  };
  Location filled =
      FusedLoc::get(&context, {named(at("a", 1)), at("@X@", 1)}, StringAttr::get(&context, "@X@"));
  Location callers = CallSiteLoc::get(named(at("a", 2)), named(at("a", 3)));
  report(named(CallSiteLoc::get(named(filled), named(callers))), Diag::NoKernels);
  EXPECT_EQ(formatMessages(messages),
            "a:1:1: error: there is no kernel to compile (in the text of @X@)\n@X@\n^\n"
            "@X@:1:1: note: the text is\ntext\n^\n"
            "a:2:1: note: called from here\ninner\n^\n"
            "a:3:1: note: called from here\nouter\n^\n");
}

} // namespace hrx
