// Prints the manual's page of ops from the op table.
#include "hrx/Import/Ops.h"

#include "llvm/Support/raw_ostream.h"

using namespace hrx;

/// Ops with the same form and summary share a line.
static void printTopic(llvm::ArrayRef<OpDescription> ops) {
  llvm::outs() << "\n## " << ops.front().topic << "\n\n| Ops | Form | Meaning |\n|---|---|---|\n";
  for (const OpDescription &op : ops) {
    auto isAlike = [&](const OpDescription &other) {
      return other.form == op.form && other.summary == op.summary;
    };
    if (llvm::find_if(ops, isAlike) != &op)
      continue;
    llvm::outs() << "|";
    for (const OpDescription &alike : llvm::make_filter_range(ops, isAlike))
      llvm::outs() << " `" << alike.name << "`";
    llvm::StringRef quote = op.form.empty() ? "" : "`";
    llvm::outs() << " | " << quote << op.form << quote << " | " << op.summary << " |\n";
  }
}

int main() {
  llvm::outs() << "# Ops\n\n"
                  "A form is an example of what follows the name, with capitals for types.\n"
                  "[language.md](language.md) has the rules. `build/test/Import/print-op-page`\n"
                  "writes this page from the op table.\n";
  for (llvm::ArrayRef<OpDescription> rest = describeOps(); !rest.empty();) {
    auto ops = rest.take_while([&](const OpDescription &op) { return op.topic == rest[0].topic; });
    printTopic(ops);
    rest = rest.drop_front(ops.size());
  }
}
