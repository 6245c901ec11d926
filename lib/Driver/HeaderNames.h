// What the header's parts for kernels and for programs share.
#pragma once

#include "CText.h"

#include "hrx/Artifact/Manifest.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

namespace hrx {

using Texts = std::vector<std::string>;

/// The entries that have one name and one signature.
template <typename Entry> struct EntryGroup {
  std::vector<const Entry *> entries;
  std::string stem;

  const Entry &first() const { return *entries.front(); }
};

const DataType &typeOf(const auto &argument) { return *findArgumentType(argument.type); }

/// Each word after the prefix that the loader has in C, and after the one that it has for the
/// linker.
inline Texts loaderNames(const Texts &words) {
  Texts names;
  for (const std::string &word : words)
    llvm::append_values(names, "hrx_" + word, "hrxc_" + word);
  return names;
}

/// The target and the bindings that all the entries have, as words of a name.
template <typename Entry> Texts sharedTraits(const std::vector<const Entry *> &entries) {
  auto traitsOf = [](const Entry *entry) {
    Texts traits{entry->target};
    for (const auto &[key, value] : entry->variant)
      traits.push_back(llvm::formatv("{0}_{1}", key, value));
    return traits;
  };
  Texts shared = traitsOf(entries.front());
  for (const Entry *entry : entries)
    llvm::erase_if(shared, [own = traitsOf(entry)](const std::string &trait) {
      return !llvm::is_contained(own, trait);
    });
  return shared;
}

/// No group gets one of the stems that are `taken`.
template <typename Entry>
std::vector<EntryGroup<Entry>>
groupEntries(const std::vector<Entry> &entries, const std::string &prefix,
             std::string (*signatureOf)(const Entry &), llvm::ArrayRef<std::string> taken = {}) {
  llvm::MapVector<std::string, EntryGroup<Entry>, llvm::StringMap<unsigned>> bySignature;
  llvm::StringMap<std::vector<const Entry *>> byName;
  for (const Entry &entry : entries) {
    bySignature[signatureOf(entry)].entries.push_back(&entry);
    byName[entry.name].push_back(&entry);
  }
  std::vector<EntryGroup<Entry>> groups;
  Texts stems = taken;
  // With a last word, these would give hrx_kernel_find and other functions of the loader.
  llvm::append_range(stems, loaderNames({"kernel", "program", "graph", "einsum", "device_get"}));
  size_t reserved = stems.size();
  for (const EntryGroup<Entry> &group : llvm::make_second_range(bySignature)) {
    std::string stem = prefix + "_" + group.first().name;
    Texts ofName = sharedTraits(byName[group.first().name]);
    for (const std::string &trait : sharedTraits(group.entries))
      if (!llvm::is_contained(ofName, trait))
        stem += "_" + trait;
    groups.push_back(group);
    stems.push_back(stem);
  }
  stems = distinctNames(stems, cWord);
  for (auto [group, stem] : llvm::zip(groups, llvm::drop_begin(stems, reserved)))
    group.stem = stem;
  return groups;
}

/// The last `_` keeps a parameter apart from the function's own variables.
inline Texts parameterNames(Texts names) {
  names = distinctNames(names, cIdentifier);
  for (std::string &name : names)
    name += '_';
  return names;
}

/// A function's typed parameters, each after a comma, and the `hrx_value` that each becomes.
inline std::pair<std::string, Texts> forwardValues(const Texts &names,
                                                   llvm::ArrayRef<const DataType *> types,
                                                   const std::string &prefix) {
  std::string parameters;
  Texts values;
  for (auto [name, type] : llvm::zip(parameterNames(names), types)) {
    bool isBuffer = type->kind == DataType::Buffer;
    parameters += llvm::formatv(", {0} {1}",
                                isBuffer            ? "hrx_slice"
                                : type->isInteger() ? prefix + "_integer"
                                                    : "double",
                                name);
    values.push_back(llvm::formatv("hrx_{0}_value({1})",
                                   isBuffer            ? "slice"
                                   : type->isInteger() ? "integer"
                                                       : "float",
                                   name));
  }
  return {parameters, values};
}

/// Functions that find and record each program through the loader.
std::string writeProgramFunctions(const std::vector<ProgramEntry> &programs,
                                  const std::string &prefix,
                                  llvm::ArrayRef<std::string> kernelStems);

} // namespace hrx
