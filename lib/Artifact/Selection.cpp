#include "hrx/Artifact/Selection.h"
#include "hrx/Artifact/Join.h"
#include "hrx/Artifact/Suggestion.h"

#include <algorithm>
#include <set>

namespace hrx {

std::string describeVariant(const VariantKey &key) {
  return "{" + joinText(key, ", ", [](auto &pair) { return pair.first + "=" + pair.second; }) + "}";
}

/// The processor, then each feature.
static std::vector<std::string_view> splitTarget(std::string_view target) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= target.size(); start += parts.back().size() + 1)
    parts.push_back(target.substr(start, target.find(':', start) - start));
  return parts;
}

Result<const CodeObject *> selectCodeObject(std::span<const CodeObject> objects,
                                            std::span<const std::string> deviceTargets) {
  for (const std::string &deviceTarget : deviceTargets) {
    std::vector<std::string_view> offered = splitTarget(deviceTarget);
    auto isOffered = [&](std::string_view part) { return std::ranges::count(offered, part) != 0; };
    const CodeObject *best = nullptr;
    size_t mostParts = 0;
    for (const CodeObject &object : objects) {
      std::vector<std::string_view> needed = splitTarget(object.target);
      if (needed.size() > mostParts && std::ranges::all_of(needed, isOffered)) {
        best = &object;
        mostParts = needed.size();
      }
    }
    if (best)
      return best;
  }
  return Failure{"the file has code for " + joinText(objects, ", ", &CodeObject::target) +
                 ", but the device needs " + joinText(deviceTargets, " or ")};
}

template <typename Entry>
static Result<const Entry *> selectEntry(const std::vector<Entry> &entries, const std::string &kind,
                                         std::string_view name, const VariantKey &key) {
  std::set<std::string_view> names;
  for (const Entry &entry : entries)
    names.insert(entry.name);
  if (names.empty())
    return Failure{"the file has no " + kind + "s"};
  if (name.empty() && names.size() != 1)
    return Failure{"a " + kind + " name is needed; the file has " + joinText(names)};
  if (name.empty())
    name = *names.begin();
  if (!names.contains(name))
    return Failure{"there is no " + kind + " '" + std::string(name) + "'; the file has " +
                   joinText(names) + didYouMean(name, names)};

  std::vector<const Entry *> variants;
  std::vector<const Entry *> matches;
  for (const Entry &entry : entries) {
    if (entry.name != name)
      continue;
    if (entry.variant == key)
      return &entry;
    variants.push_back(&entry);
    if (std::ranges::includes(entry.variant, key))
      matches.push_back(&entry);
  }
  if (matches.size() == 1)
    return matches.front();

  auto describe = [](const Entry *entry) { return describeVariant(entry->variant); };
  std::string subject = kind + " '" + std::string(name) + "' has ";
  if (!matches.empty())
    return Failure{subject + "several variants that match " + describeVariant(key) + ": " +
                   joinText(matches, ", ", describe)};
  return Failure{subject + "no variant " + describeVariant(key) + "; it has " +
                 joinText(variants, ", ", describe)};
}

Result<const KernelEntry *> selectKernel(const Manifest &manifest, std::string_view name,
                                         const VariantKey &key) {
  return selectEntry(manifest.kernels, "kernel", name, key);
}

Result<const ProgramEntry *> selectProgram(const Manifest &manifest, std::string_view name,
                                           const VariantKey &key) {
  std::set<std::string_view> publicNames;
  for (const ProgramEntry &program : manifest.programs)
    if (program.isPublic)
      publicNames.insert(program.name);
  if (name.empty() && publicNames.size() == 1)
    name = *publicNames.begin();
  return selectEntry(manifest.programs, "program", name, key);
}

} // namespace hrx
