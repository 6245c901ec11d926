#include "Records.h"

#include "hrx/Dialect/NameRule.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace hrx::check {

Records::Records(const Job &job, ArrayRef<Source> sources, MLIRContext *context)
    : job(job), sources(sources) {
  for (auto [file, source] : llvm::enumerate(sources))
    llvm::append_range(records,
                       findRecords(readers.emplace_back(source, context).allTokens(), file));
  for (const Record &record : records)
    addNames(record);
}

LogicalResult Records::checkTokens() const {
  return success(llvm::all_of(
      readers, [](const TokenReader &reader) { return succeeded(reader.checkTokens()); }));
}

void Records::addNames(const Record &record) {
  llvm::SmallSetVector<StringRef, 2> names;
  names.insert(record.kind == RecordKind::Alias ? record.op() : record.name());
  names.insert(record.family);
  names.insert(record.exportedName);
  for (StringRef name : names)
    if (!name.empty())
      byName[name].push_back(&record);
}

TokenReader &Records::readerAt(const Record &record) {
  TokenReader &reader = readers[record.file];
  reader.rewind(record.tokens.front());
  reader.next();
  return reader;
}

ArrayRef<const Record *> Records::named(StringRef name) const {
  auto found = byName.find(name);
  return found == byName.end() ? ArrayRef<const Record *>() : found->second;
}

RecordList Records::resolve(StringRef name, size_t file,
                            function_ref<bool(const Record &)> isOfKind) const {
  RecordList found;
  for (const Record *record : named(name))
    if (record->name() == name && isOfKind(*record))
      found.push_back(record);
  // The compiler does not ask whether a kernel is public.
  keepMeant(
      found, [&](const Record *record) { return record->file == file; },
      [](const Record *record) { return record->isPublic && !isKernel(*record); });
  return found;
}

/// Whether, for its own file, a record hides the other files' namesakes of its kind.
static bool hidesNamesakes(const Record &record) {
  using enum RecordKind;
  return llvm::is_contained({Alias, Function, Global, Target}, record.kind);
}

RecordList Records::visibleFrom(size_t file, StringRef name) const {
  llvm::SmallSetVector<StringRef, 2> hidden;
  for (const Record *record : named(name))
    if (record->file == file && hidesNamesakes(*record))
      hidden.insert(record->op());
  return llvm::filter_to_vector<1>(named(name), [&](const Record *record) {
    return !record->op().starts_with("check.") &&
           (record->file == file || !hidden.contains(record->op()));
  });
}

RecordList Records::reachedFrom(ArrayRef<const Record *> roots) const {
  llvm::SetVector<const Record *> reached(roots.begin(), roots.end());
  for (const Record *root : roots)
    for (const Record *record : visibleFrom(root->file, root->name()))
      if (!isKernel(*record) && record->kind != RecordKind::Program)
        reached.insert(record);

  DenseSet<std::pair<size_t, StringRef>> followed;
  for (size_t next = 0; next < reached.size(); ++next) {
    const Record &record = *reached[next];
    // All that a name may mean comes along, so that the compiler is the one to choose.
    auto follow = [&](StringRef name) {
      if (followed.insert({record.file, name}).second)
        reached.insert_range(visibleFrom(record.file, name));
    };
    // A program's launch means all the kernels of one exported name.
    if (next >= roots.size())
      follow(record.exportedName);
    for (const Token &token : record.tokens.drop_front()) {
      if (token.kind == Token::Hash)
        follow(token.text);
      else if (token.kind == Token::Symbol && &token != record.symbol)
        follow(token.name());
      else if (token.text == "<" && (&token)[-1].text == "func.apply")
        follow(familyName((&token)[1]));
    }
  }
  RecordList inOrder(reached.begin(), reached.end());
  llvm::sort(inOrder, [](const Record *a, const Record *b) {
    return a->file != b->file ? a->file < b->file : a->tokens.data() < b->tokens.data();
  });
  return inOrder;
}

Excerpt Records::excerpt(ArrayRef<const Record *> chosen, const Record &owner,
                         const std::optional<SourceFile> &appendix) const {
  Excerpt excerpt;
  for (const Record *record : chosen) {
    const Source *source = &sources[record->file];
    if (excerpt.files.empty() || excerpt.files.back().expanded != source)
      excerpt.files.push_back({&job.sources[record->file], source});
    excerpt.files.back().records.push_back(record->tokens);
    if (record == &owner)
      excerpt.files.back().appendix = appendix;
  }
  return excerpt;
}

} // namespace hrx::check
