// The top level of the input files.
#pragma once

#include "Parser.h"

#include "hrx/Syntax/RecordIndex.h"

namespace hrx {

class RecordParser;

/// What the input files share.
struct SharedState {
  ArrayRef<Source> sources;
  std::vector<std::unique_ptr<RecordParser>> files;
  OpCounter counter;
  /// What all the files together promise of each template.
  llvm::StringMap<DeclaredPredicates> familyPromises;
  /// What each global's name means in a file that does not define it.
  llvm::StringMap<Global> globals;
  llvm::StringSet<> launchable;
  /// What roots can name: kernels by symbol or exported name, and `command.def`s.
  llvm::StringSet<> kernels;
  llvm::StringSet<> commands;
  /// Roots that name only kernels leave the programs unread.
  bool readsCommands = false;
};

class RecordParser {
public:
  RecordParser(SharedState &shared, unsigned file, ModuleOp module)
      : p(shared.sources[file], file, module.getContext(), shared.launchable, shared.counter),
        shared(shared), records(findRecords(p.allTokens(), file)), file(file), module(module) {
    p.sharedGlobals = &shared.globals;
  }

  LogicalResult checkTokens() const { return p.checkTokens(); }
  /// Parses the records that others may refer to while they are parsed, or else those others.
  LogicalResult run(bool declarations);
  const llvm::StringMap<Global> &globals() const { return p.globals; }
  void shareLaunchable();
  void shareFamilyPromises();
  /// Takes on what other files promise of the templates that this one names but does not declare.
  void adoptFamilyPromises();

private:
  struct Modifiers {
    StringAttr target;
    StringAttr exportName;
    std::optional<unsigned> subgroupSize;
    int64_t priority = 0;
    bool isPublic = false;
  };

  /// What a `template.decl` fixes for the implementations in its file.
  struct Family {
    loom::SignatureType signature;
    Modifiers modifiers;
  };

  // Records.cpp
  void parse(const Record &record);
  void parseByKind(const Record &record);
  /// At the next token, which starts nothing that hrxc compiles.
  [[noreturn]] void failAsNoRecord();
  void skip(const Record &record);
  void defineSymbol(const Token &symbol);
  template <typename Op> Op declare(bool isDefinition = true) {
    const Token &symbol = p.expect(Token::Symbol);
    if (isDefinition)
      defineSymbol(symbol);
    auto record = p.b.make<Op>(symbol.name(), file);
    current = record;
    return record;
  }
  void target();
  void config();
  void global();

  // Functions.cpp
  Modifiers modifiers();
  Signature signature();
  void body(Block &block, StringRef terminator, ArrayRef<LoomType> results);
  void family();
  void function();
  void kernelRegion(loom::KernelOp kernel, bool isDevice);
  void kernel();

  // Declarations.cpp
  void declaredPromises(const Signature &signature, DeclaredPredicates &predicates);
  void launchDeclaration(const Record &record);

  // Commands.cpp
  void command();

  // StandIns.cpp
  void defer(const Record &record, const Unsupported &unsupported);

  Parser p;
  SharedState &shared;
  const std::vector<Record> records;
  unsigned file;
  ModuleOp module;
  llvm::StringSet<> defined;
  llvm::StringMap<Family> families;
  /// The record being parsed, and the last op of its `where` clause.
  Operation *current = nullptr;
  Operation *lastRequirement = nullptr;
};

} // namespace hrx
