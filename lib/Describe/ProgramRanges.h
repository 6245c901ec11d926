// Which bytes each address in a specialised program stands for.
#pragma once

#include "hrx/Artifact/Program.h"
#include "hrx/Dialect/Loom.h"

#include "llvm/ADT/StringMap.h"

namespace hrx {

class ProgramRanges {
public:
  struct Range {
    /// A position among the program's arguments and then its temporaries.
    size_t buffer = 0;
    Value offset;
    /// Both are null for all the rest of an argument.
    Value size;
    Value end;
    /// Whether a view set the end, which the loader then cannot check against the buffer's own.
    bool isWindow = false;
    std::optional<size_t> parameter;
  };

  explicit ProgramRanges(loom::ProgramOp program) : program(program) {}

  /// Adds to the program the arithmetic for each range, and what its views require.
  LogicalResult resolve();

  /// Null for an address that is chosen at run time.
  const Range *find(Value address) const;

  /// The offsets and sizes of all the ranges.
  SmallVector<Value> bytes() const;

  /// Of the arguments, and then of the temporaries; no two are alike.
  std::vector<std::string> names;
  SmallVector<loom::TemporaryOp> temporaries;
  std::vector<ProgramParameter> parameters;

private:
  LogicalResult nameParameter(loom::ParameterOp parameter);
  LogicalResult placeParameters();
  void addTemporary(loom::TemporaryOp temporary);
  LogicalResult derive(Operation *op);
  LogicalResult narrow(loom::WindowOp window, Range &range);

  loom::ProgramOp program;
  DenseMap<Value, Range> ranges;
  DenseMap<Operation *, size_t> parameterOf;
  std::map<std::pair<size_t, std::string>, size_t> parameterNamed;
  llvm::StringMap<unsigned> namesakes;
};

} // namespace hrx
