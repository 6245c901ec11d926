// Whether fragments suit the chip and the ops that use them, and which layouts they then have.
#pragma once

#include "FragmentFlow.h"

#include "hrx/Target/MatrixForms.h"

namespace hrx {

inline bool isInput(loom::FragmentRole role) {
  return role == loom::FragmentRole::Lhs || role == loom::FragmentRole::Rhs;
}

/// The value of `key` in the fragment's schema. Empty if it has none.
StringRef schemaWord(loom::FragmentOp fragment, StringRef key);

/// The format of the payload's elements, in Loom's spelling.
std::string formatOf(loom::FragmentOp fragment);
std::string formatOf(loom::FragmentLoadOp load);

/// Errors are reported at the emitter's location.
class FragmentRules {
public:
  struct Product {
    const MatrixForm *form;
    std::string lhsFormat, rhsFormat;
  };

  FragmentRules(loom::KernelOp kernel, const Chip &chip, Emitter &b);

  /// What a payload is, with the role `otherwise` if nothing has declared it.
  FailureOr<Declaration> describe(Value payload, loom::FragmentRole otherwise);

  /// The layout of a fragment op's matrix in `role`, once its shape and payload are checked.
  template <typename Op>
  FailureOr<LaneLayout> layoutOf(Op op, loom::FragmentRole role, StringRef format, Type payload) {
    return layoutOf(op.getRows(), op.getColumns(), role, format, payload);
  }

  /// Checks that every fragment in `payload` has its elements where `layout` has them in `role`.
  LogicalResult checkRole(Value payload, loom::FragmentRole role, const LaneLayout &layout);

  /// The instruction for a product, once its operands are checked.
  FailureOr<Product> productFor(loom::MmaOp op);

  /// For a retargeted kernel whose lanes now hold other elements, the first op that can tell.
  /// Otherwise null.
  Operation *findMisledOp() const;
  /// The chip that a retargeted kernel was written for, or null.
  const Chip *originalChip() const;

private:
  FailureOr<LaneLayout> layoutOf(Value height, Value width, loom::FragmentRole role,
                                 StringRef format, Type payload);
  const MatrixForm *findForm(function_ref<bool(const MatrixForm &)> suits) const;
  /// Adds a note for each product that the chip does have: of `format`, if there are any.
  LogicalResult withAlternatives(InFlightDiagnostic error, StringRef format) const;
  LogicalResult checkPayload(const MatrixForm &form, loom::FragmentRole role, Type payload);

  mutable loom::KernelOp kernel;
  const Chip &chip;
  unsigned waveSize;
  Emitter &b;
  FragmentFlow flow;
};

} // namespace hrx
