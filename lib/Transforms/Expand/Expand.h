// Ops that stand for several simpler ones. The specialiser expands each as it copies it, when its
// vectors have their sizes and its shapes are constants.
#pragma once

#include "hrx/Dialect/Emitter.h"

namespace hrx {

/// Builds what an op stands for. Gives its result, or null if it has none.
using Expansion = std::function<Value(Emitter &, Operation *)>;

/// Null for an op that stays.
const Expansion *findExpansion(Operation *op);

class ExpansionTable {
public:
  template <typename Op> void add(Value (*expand)(Emitter &, Op)) {
    rows[TypeID::get<Op>()] = [=](Emitter &b, Operation *op) { return expand(b, cast<Op>(op)); };
  }

  DenseMap<TypeID, Expansion> rows;
};

void addAccessExpansions(ExpansionTable &table);
void addLaneExpansions(ExpansionTable &table);
void addReductionExpansions(ExpansionTable &table);
void addSchedulingExpansions(ExpansionTable &table);

} // namespace hrx
