// What the ops on vectors share.
#pragma once

#include "Parser.h"

namespace hrx {

inline std::string describeVector(unsigned classes) {
  return classes == loom::AnyScalar ? "a vector" : describeClasses(classes) + " vector";
}

inline void demandVector(Parser &p, const LoomType &type, unsigned classes = loom::AnyScalar) {
  p.demand(type.isVector(classes), describeVector(classes), type);
}

inline void demandVector(Parser &p, const Operand &operand, unsigned classes = loom::AnyScalar) {
  if (!operand.type.isVector(classes))
    p.fail(*operand.token, Diag::TypeMismatch, operand.token->name(), operand.type.str(),
           describeVector(classes));
}

/// Checks that the written result type is the one that the operands imply.
inline void demandResult(Parser &p, const LoomType &written, const LoomType &implied) {
  if (SizeTest same = sameType(written, implied); !same.holds)
    p.require(same, *p.op, Diag::UnsuitableType, p.op->text, std::pair("the result type ", implied),
              written);
}

/// The same bits as a vector of another type.
inline Operand bitcast(Parser &p, const Operand &vector, const LoomType &type) {
  return p.makeSized<loom::BitcastOp>(type, vector.value);
}

inline void demandCombines(Parser &p, loom::Combiner kind, const LoomType &type) {
  unsigned classes = loom::combinesFloats(kind) ? loom::Float : loom::Integer | loom::Address;
  p.demand(type.isScalar(classes) || type.isVector(classes),
           describeClasses(classes) + " for '" + stringifyEnum(kind) + "'", type);
}

} // namespace hrx
