#include "hrx/Artifact/Selection.h"
#include "hrx/Support/Join.h"
#include "hrx/Support/Suggestion.h"

#include <algorithm>
#include <charconv>
#include <cmath>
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

/// A long double holds every 64-bit integer exactly.
static std::optional<long double> asNumber(const std::string &text) {
  long double number = 0;
  const char *end = text.data() + text.size();
  auto [next, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && next == end ? std::optional(number) : std::nullopt;
}

static bool isSameText(const std::string &a, const std::string &b) { return a == b; }

/// As `1e-5` and `1e-05` are.
static bool isSameValue(const std::string &a, const std::string &b) {
  std::optional<long double> x = asNumber(a), y = asNumber(b);
  return a == b || (x && x == y && std::signbit(*x) == std::signbit(*y));
}

/// Those that have the whole key and nothing else, or failing that those that have at least it.
template <typename Entry>
static std::vector<const Entry *> findMatches(const std::vector<const Entry *> &variants,
                                              const VariantKey &key, auto isSame) {
  std::vector<const Entry *> whole, partial;
  for (const Entry *entry : variants)
    if (std::ranges::all_of(key, [&](const auto &binding) {
          auto own = entry->variant.find(binding.first);
          return own != entry->variant.end() && isSame(own->second, binding.second);
        }))
      (entry->variant.size() == key.size() ? whole : partial).push_back(entry);
  return whole.empty() ? partial : whole;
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
  for (const Entry &entry : entries) {
    if (entry.name != name)
      continue;
    if (entry.variant == key)
      return &entry;
    variants.push_back(&entry);
  }
  std::vector<const Entry *> matches = findMatches(variants, key, isSameText);
  if (matches.empty())
    matches = findMatches(variants, key, isSameValue);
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
