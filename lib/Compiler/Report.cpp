#include "Report.h"

#include "hrx/Artifact/Selection.h"
#include "hrx/Dialect/Diagnostics.h"

#include "llvm/Support/JSON.h"

namespace hrx {

static void writeJson(llvm::json::OStream &json, const KernelReport &kernel) {
  const KernelEntry &entry = kernel.entry;
  json.attribute("name", entry.name);
  json.attribute("target", entry.target);
  json.attributeObject("variant", [&] {
    for (const auto &[name, value] : entry.variant)
      json.attribute(name, value);
  });
  json.attribute("subgroup_size", entry.subgroupSize);
  if (const auto &registers = kernel.registers) {
    json.attribute("vgprs", registers->vgprs);
    json.attribute("sgprs", registers->sgprs);
    json.attribute("spilled_vgprs", registers->spilledVgprs);
    json.attribute("spilled_sgprs", registers->spilledSgprs);
  }
  json.attribute("lds_bytes", entry.resources.ldsBytes);
  json.attribute("scratch_bytes", entry.resources.scratchBytes);
  json.attribute("code_bytes", entry.resources.codeBytes);
  if (const auto &profile = kernel.profile) {
    json.attribute("waves_per_simd", profile->occupancy.waves);
    json.attribute("max_waves_per_simd", profile->occupancy.maxWaves);
    json.attribute("limited_by", profile->occupancy.limitedBy);
    json.attributeObject("instructions", [&] {
      for (auto [kind, count] : llvm::zip(instructionKindNames, profile->instructions))
        json.attribute(kind, count);
    });
  }
}

static constexpr const char *unknownCell = "-";

/// The cells from the left, as far as any are known.
static std::vector<std::string> cellsOf(const KernelReport &kernel) {
  const auto &[entry, registers, profile] = kernel;
  std::vector<std::string> cells{
      entry.name + (entry.variant.empty() ? "" : " [" + describeVariant(entry.variant) + "]"),
      entry.target,
      registers ? std::to_string(registers->vgprs) : unknownCell,
      registers ? std::to_string(registers->sgprs) : unknownCell,
      std::to_string(entry.resources.ldsBytes),
      std::to_string(entry.resources.scratchBytes),
      std::to_string(entry.resources.codeBytes)};
  if (profile) {
    const Occupancy &occupancy = profile->occupancy;
    cells.push_back(llvm::formatv("{0} of {1}", occupancy.waves, occupancy.maxWaves));
    cells.emplace_back(occupancy.limitedBy);
    for (uint64_t count : profile->instructions)
      cells.push_back(std::to_string(count));
  }
  return cells;
}

static void writeTable(raw_ostream &out, ArrayRef<KernelReport> kernels) {
  std::vector<std::vector<std::string>> rows{
      {"kernel", "target", "VGPRs", "SGPRs", "LDS", "scratch", "code", "waves/SIMD", "limited by"}};
  llvm::append_range(rows.front(), instructionKindNames);
  for (const KernelReport &kernel : kernels) {
    rows.push_back(cellsOf(kernel));
    rows.back().resize(rows.front().size(), unknownCell);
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
  RegisterUsage registers = usage.registers.value_or(RegisterUsage{});
  check(registers.vgprs, budget.vgprs, "VGPRs", "--max-vgprs");
  check(usage.ldsBytes, budget.ldsBytes, "bytes of LDS", "--max-lds");
  check(usage.scratchBytes, budget.scratchBytes, "bytes of scratch", "--no-scratch");
  // A spilled SGPR goes to a lane of a VGPR, not to memory.
  if (fits && registers.spilledVgprs != 0 && usage.scratchBytes != 0)
    report(kernel, Diag::Spill, entry.name, registers.spilledVgprs, build);
  return success(fits);
}

} // namespace hrx
