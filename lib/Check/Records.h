// Where each top-level record of a program lies, and what it is called. What a record holds is the
// compiler's to read and judge.
#pragma once

#include "hrx/Compiler/Excerpt.h"
#include "hrx/Syntax/TokenReader.h"

#include <deque>

namespace hrx::check {

struct Record {
  /// Such as `kernel.def`, or the name of an alias.
  StringRef op() const { return tokens.front().text; }
  bool isAlias() const { return tokens.front().kind == Token::Hash; }
  bool isKernel() const { return op() == "kernel.def"; }
  bool isProgram() const { return op() == "command.def" || op() == "command.program.def"; }
  bool isFunction() const {
    return op() == "func.def" || op() == "func.template" || op() == "template.def";
  }
  bool isCase() const { return op() == "check.case" || op() == "check.scenario"; }
  StringRef name() const { return symbol ? symbol->name() : ""; }

  size_t file;
  ArrayRef<Token> tokens;
  /// Null if it has none.
  const Token *symbol = nullptr;
  /// From its modifiers. A kernel's exported name is its symbol by default.
  StringRef target, exportedName;
  bool isPublic = false;
};

using RecordList = SmallVector<const Record *, 1>;

class Records {
public:
  /// `sources` are the job's, expanded. Both must outlive this.
  Records(const Job &job, ArrayRef<Source> sources, MLIRContext *context);

  LogicalResult checkTokens() const;
  const std::deque<Record> &all() const { return records; }
  /// A reader that stands at the record's second token.
  TokenReader &readerAt(const Record &record);
  const std::string &pathOf(const Record &record) const { return job.sources[record.file].name; }

  /// Those with this symbol, family or exported name.
  ArrayRef<const Record *> named(StringRef name) const;
  /// What a symbol may mean in `file`, among the records of a kind. As in the compiler, that is the
  /// file's own; else the public ones; else all.
  RecordList resolve(StringRef name, size_t file,
                     function_ref<bool(const Record &)> isOfKind) const;

  /// The roots and all that they may refer to, in order. That leaves out the other kernels and
  /// programs of the roots' names.
  RecordList reachedFrom(ArrayRef<const Record *> roots) const;
  /// `appendix` joins the file of `owner`, which must be among those chosen.
  Excerpt excerpt(ArrayRef<const Record *> chosen, const Record &owner,
                  const std::optional<SourceFile> &appendix) const;

private:
  /// Those of `named` that the compiler may take a name in `file` to mean.
  RecordList visibleFrom(size_t file, StringRef name) const;
  void split(size_t file);
  void add(size_t file, ArrayRef<Token> tokens);

  const Job &job;
  ArrayRef<Source> sources;
  std::deque<TokenReader> readers;
  std::deque<Record> records;
  llvm::StringMap<RecordList> byName;
};

} // namespace hrx::check
