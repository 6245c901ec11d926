#include "Expand.h"

namespace hrx {

const Expansion *findExpansion(Operation *op) {
  static const ExpansionTable table = [] {
    ExpansionTable all;
    for (auto *add :
         {addAccessExpansions, addLaneExpansions, addReductionExpansions, addSchedulingExpansions})
      add(all);
    return all;
  }();
  auto row = table.rows.find(op->getName().getTypeID());
  return row == table.rows.end() ? nullptr : &row->second;
}

} // namespace hrx
