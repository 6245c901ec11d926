#include "Report.h"

#include "hrx/Artifact/Selection.h"
#include "hrx/Dialect/Diagnostics.h"

#include "llvm/Support/JSON.h"

namespace hrx {

KernelReport measureKernel(const KernelEntry &entry, const KernelUsage &usage, const Chip &chip) {
  return {entry, usage.spilledVgprs, usage.spilledSgprs,
          estimateOccupancy(chip, usage, entry.subgroupSize, llvm::product_of(entry.workgroupSize)),
          countInstructions(usage.code, chip, entry.subgroupSize)};
}

static SmallVector<std::pair<StringRef, unsigned>> countsOf(const InstructionMix &mix) {
  return {{"valu", mix.valu}, {"salu", mix.salu}, {"vmem", mix.vmem},
          {"smem", mix.smem}, {"lds", mix.lds},   {"wait", mix.wait}};
}

static void writeJson(llvm::json::OStream &json, const KernelReport &kernel) {
  const KernelEntry &entry = kernel.entry;
  json.attribute("name", entry.name);
  json.attribute("target", entry.target);
  json.attributeObject("variant", [&] {
    for (const auto &[name, value] : entry.variant)
      json.attribute(name, value);
  });
  json.attribute("subgroup_size", entry.subgroupSize);
  json.attribute("vgprs", entry.resources.vgprs);
  json.attribute("sgprs", entry.resources.sgprs);
  json.attribute("spilled_vgprs", kernel.spilledVgprs);
  json.attribute("spilled_sgprs", kernel.spilledSgprs);
  json.attribute("lds_bytes", entry.resources.ldsBytes);
  json.attribute("scratch_bytes", entry.resources.scratchBytes);
  json.attribute("code_bytes", entry.resources.codeBytes);
  json.attribute("waves_per_simd", kernel.occupancy.waves);
  json.attribute("max_waves_per_simd", kernel.occupancy.maxWaves);
  json.attribute("limited_by", kernel.occupancy.limitedBy);
  json.attributeObject("instructions", [&] {
    for (auto [kind, count] : countsOf(kernel.instructions))
      json.attribute(kind, count);
  });
}

static void writeTable(raw_ostream &out, ArrayRef<KernelReport> kernels) {
  std::vector<std::vector<std::string>> rows{
      {"kernel", "target", "VGPRs", "SGPRs", "LDS", "scratch", "code", "waves/SIMD", "limited by"}};
  for (auto [kind, count] : countsOf({}))
    rows.front().emplace_back(kind);
  for (const KernelReport &kernel : kernels) {
    const KernelEntry &entry = kernel.entry;
    auto &row = rows.emplace_back();
    row = {entry.name + (entry.variant.empty() ? "" : " [" + describeVariant(entry.variant) + "]"),
           entry.target};
    const KernelResources &uses = entry.resources;
    for (unsigned figure :
         {uses.vgprs, uses.sgprs, uses.ldsBytes, uses.scratchBytes, uses.codeBytes})
      row.push_back(std::to_string(figure));
    row.push_back(llvm::formatv("{0} of {1}", kernel.occupancy.waves, kernel.occupancy.maxWaves));
    row.emplace_back(kernel.occupancy.limitedBy);
    for (auto [kind, count] : countsOf(kernel.instructions))
      row.push_back(std::to_string(count));
  }

  constexpr size_t nameColumns = 2;
  std::vector<unsigned> widths(rows.front().size());
  for (const auto &row : rows)
    for (auto [width, cell] : llvm::zip(widths, row))
      width = std::max<unsigned>(width, cell.size());
  for (const auto &row : rows) {
    for (auto [column, width, cell] : llvm::enumerate(widths, row))
      out << (column == 0 ? "" : "  ")
          << (column < nameColumns ? llvm::left_justify(cell, width)
                                   : llvm::right_justify(cell, width));
    out << '\n';
  }
}

std::string formatReport(ArrayRef<KernelReport> kernels, ReportFormat format) {
  std::string text;
  llvm::raw_string_ostream out(text);
  if (format == ReportFormat::Table) {
    writeTable(out, kernels);
  } else if (format == ReportFormat::Json) {
    llvm::json::OStream json(out, 2);
    json.object([&] {
      json.attributeArray("kernels", [&] {
        for (const KernelReport &kernel : kernels)
          json.object([&] { writeJson(json, kernel); });
      });
    });
    out << '\n';
  }
  return text;
}

LogicalResult checkBudget(const Budget &budget, const KernelEntry &entry, const KernelUsage &usage,
                          Location kernel) {
  std::string build =
      entry.target + (entry.variant.empty() ? "" : " with " + describeVariant(entry.variant));
  bool fits = true;
  auto check = [&](uint32_t used, uint32_t allowed, StringRef what, StringRef flag) {
    if (used > allowed)
      fits =
          succeeded(report(kernel, Diag::OverBudget, entry.name, used, what, build, flag, allowed));
  };
  check(usage.vgprs, budget.vgprs, "VGPRs", "--max-vgprs");
  check(usage.ldsBytes, budget.ldsBytes, "bytes of LDS", "--max-lds");
  check(usage.scratchBytes, budget.scratchBytes, "bytes of scratch", "--no-scratch");
  // A spilled SGPR goes to a lane of a VGPR, not to memory.
  if (fits && usage.spilledVgprs != 0 && usage.scratchBytes != 0)
    report(kernel, Diag::Spill, entry.name, usage.spilledVgprs, build);
  return success(fits);
}

} // namespace hrx
