// The records of all the input files, by name. What a record holds is the compiler's to read and
// judge.
#pragma once

#include "hrx/Compiler/Excerpt.h"
#include "hrx/Syntax/RecordIndex.h"
#include "hrx/Syntax/TokenReader.h"

#include <deque>

namespace hrx::check {

inline bool isKernel(const Record &record) { return record.kind == RecordKind::Kernel; }

using RecordList = SmallVector<const Record *, 1>;

class Records {
public:
  /// `sources` are the job's, expanded. Both must outlive this.
  Records(const Job &job, ArrayRef<Source> sources, MLIRContext *context);

  LogicalResult checkTokens() const;
  const std::vector<Record> &all() const { return records; }
  /// A reader that stands at the record's second token.
  TokenReader &readerAt(const Record &record);
  const std::string &pathOf(const Record &record) const { return job.sources[record.file].name; }

  /// Those with this symbol, family or exported name.
  ArrayRef<const Record *> named(StringRef name) const;
  /// What a symbol may mean in `file`, among the records of a kind.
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
  void addNames(const Record &record);

  const Job &job;
  ArrayRef<Source> sources;
  std::deque<TokenReader> readers;
  std::vector<Record> records;
  llvm::StringMap<RecordList> byName;
};

} // namespace hrx::check
