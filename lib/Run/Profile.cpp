#include "Profile.h"

#include <array>
#include <iomanip>
#include <ostream>
#include <vector>

namespace hrx::run {

using namespace host;

namespace {
constexpr std::array<std::string_view, 8> columns{"valu", "salu", "vmem",         "smem",
                                                  "lds",  "wait", "transactions", "conflicts"};

struct Row {
  /// Empty for instructions that belong to no one line.
  std::string place;
  std::array<uint64_t, columns.size()> counts{};
};
} // namespace

static void printRow(std::ostream &out, const auto &cells, std::string_view place) {
  for (size_t column = 0; column < columns.size(); ++column)
    out << std::setw(std::max<int>(columns[column].size(), 9)) << cells[column] << ' ';
  out << ' ' << place << '\n';
}

void printProfile(const SimulatorControls &simulator, std::ostream &out, std::ostream &notes) {
  std::vector<Row> rows;
  simulator.visitProfile(
      [](const hrx_sim_line_profile *line, void *all) {
        const hrx_sim_statistics &run = line->executed;
        static_cast<std::vector<Row> *>(all)->push_back(
            {line->line == 0 ? "" : line->file + (":" + std::to_string(line->line)),
             {run.valu, run.salu, run.vmem, run.smem, run.lds, run.wait, line->memory_transactions,
              line->bank_conflicts}});
      },
      &rows);

  printRow(out, columns, "line");
  Row total{"total"}, unplaced{"(no line)"};
  for (const Row &row : rows) {
    for (size_t column = 0; column < columns.size(); ++column) {
      total.counts[column] += row.counts[column];
      unplaced.counts[column] += row.place.empty() ? row.counts[column] : 0;
    }
    if (!row.place.empty())
      printRow(out, row.counts, row.place);
  }
  for (const Row &row : {unplaced, total})
    printRow(out, row.counts, row.place);
  if (!rows.empty() && unplaced.counts == total.counts)
    notes << "hrx-run: note: the code has no line table; compile it with -g\n";
}

} // namespace hrx::run
