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

Result<const KernelEntry *> selectKernel(const Manifest &manifest, std::string_view name,
                                         const VariantKey &key) {
  std::set<std::string_view> names;
  for (const KernelEntry &kernel : manifest.kernels)
    names.insert(kernel.name);
  if (name.empty() && names.size() != 1)
    return Failure{"a kernel name is needed; the file has " + joinText(names)};
  if (name.empty())
    name = *names.begin();
  if (!names.contains(name))
    return Failure{"there is no kernel '" + std::string(name) + "'; the file has " +
                   joinText(names) + didYouMean(name, names)};

  std::vector<const KernelEntry *> variants;
  std::vector<const KernelEntry *> matches;
  for (const KernelEntry &kernel : manifest.kernels) {
    if (kernel.name != name)
      continue;
    if (kernel.variant == key)
      return &kernel;
    variants.push_back(&kernel);
    if (std::ranges::includes(kernel.variant, key))
      matches.push_back(&kernel);
  }
  if (matches.size() == 1)
    return matches.front();

  auto describe = [](const KernelEntry *kernel) { return describeVariant(kernel->variant); };
  std::string subject = "kernel '" + std::string(name) + "' has ";
  if (!matches.empty())
    return Failure{subject + "several variants that match " + describeVariant(key) + ": " +
                   joinText(matches, ", ", describe)};
  return Failure{subject + "no variant " + describeVariant(key) + "; it has " +
                 joinText(variants, ", ", describe)};
}

} // namespace hrx
