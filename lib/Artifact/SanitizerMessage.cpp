#include "hrx/Artifact/SanitizerMessage.h"
#include "hrx/Support/Join.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace hrx {

static const SanitizerSite *findSite(const KernelEntry &kernel, uint64_t id) {
  auto found = std::ranges::find(kernel.sanitizerSites, id, &SanitizerSite::id);
  return found == kernel.sanitizerSites.end() ? nullptr : &*found;
}

static std::string spellFloat(uint64_t bits) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), std::bit_cast<double>(bits));
  return text.data();
}

static std::string fillIn(std::string message, const SanitizerReport &report) {
  auto replace = [&](const std::string &field, const std::string &text) {
    for (size_t at = 0; (at = message.find(field, at)) != std::string::npos;)
      message.replace(at, field.size(), text);
  };
  for (size_t number = 0; number < report.values.size(); ++number) {
    uint64_t value = report.values[number];
    replace("{" + std::to_string(number) + "}", std::to_string(static_cast<int64_t>(value)));
    replace("{" + std::to_string(number) + ":f}", spellFloat(value));
  }
  return message;
}

static std::string describeSite(const SanitizerSite &site, const std::string &message) {
  std::string text = site.location + ": " + message + "\n";
  for (const std::string &caller : site.callers)
    text += caller + ": note: called from here\n";
  return text;
}

static std::string spellIds(const std::array<uint32_t, 3> &ids) {
  return "(" + joinText(ids, ", ", [](uint32_t id) { return std::to_string(id); }) + ")";
}

std::string describeReport(const SanitizerReport &report, const Manifest &manifest) {
  for (const KernelEntry &kernel : manifest.kernels) {
    const SanitizerSite *site = findSite(kernel, report.site), *use = findSite(kernel, report.use);
    if (!site || !use)
      continue;
    std::string text = describeSite(*site, "error: " + fillIn(site->message, report));
    if (use->location != site->location || use->callers != site->callers)
      text += describeSite(*use, "note: the result is used here");
    return text + "note: in kernel '" + kernel.name + "', workgroup " + spellIds(report.workgroup) +
           ", work-item " + spellIds(report.workitem);
  }
  return "error: the sanitizer's report is incomplete, or a stray write has damaged it";
}

} // namespace hrx
