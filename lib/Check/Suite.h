// The `check` records of a program, read and checked but not yet run.
#pragma once

#include "Records.h"

#include "hrx/Artifact/ArgumentType.h"

#include <optional>
#include <variant>

namespace hrx::check {

/// The position of a value among those that its case defines.
using Slot = size_t;

/// A literal: `real` if the type that goes with it is a float, else `integer`.
struct Number {
  int64_t integer = 0;
  double real = 0;
};

struct Dimension {
  int64_t size = 0;
  /// Set for `[%n]`.
  std::optional<Slot> slot;
};

struct ValueType {
  const DataType *element = nullptr;
  bool isTensor = false;
  std::vector<Dimension> shape;
};

struct Variable {
  std::string name;
  ValueType type;
};

struct Parameter {
  std::string name;
  Slot slot;
  /// Encoded in the parameter's type.
  std::vector<uint64_t> values;
};

struct Fill {
  Number value;
};
struct Iota {
  Number offset, step;
  int64_t period = INT64_MAX;
};
struct Uniform {
  Slot seed;
  Number lower, upper;
};
struct ReadFile {
  std::string path;
  /// The array to take from an archive of several, unless the path names one.
  std::string usualMember;
};
struct Alias {
  Slot tensor;
  uint64_t byteOffset;
};
struct Define {
  Slot result;
  std::variant<Fill, Iota, Uniform, ReadFile, Alias> source;
};

struct Callee {
  std::string symbol;
  enum Kind : uint8_t { Function, Kernel, Program } kind;
  /// Only a kernel can have several, each for another chip.
  RecordList definitions;
  /// The chips that those are pinned to; none if one suits any chip.
  std::vector<std::string> chips;
};

struct Call {
  Callee callee;
  /// A program has no workload: its scalars are its first arguments.
  std::vector<Slot> workload, arguments, results;
};

struct Comparison {
  enum Kind : uint8_t { Equal, Bitwise, Close } kind;
  double absoluteTolerance = 0, relativeTolerance = 0;
  bool nanMatchesNan = false;
};
struct Expect {
  Slot actual, expected;
  Comparison comparison;
};
struct ExpectShape {
  Slot value;
  std::vector<Dimension> shape;
};

struct WriteFile {
  Slot value;
  std::string path;
  bool onlyOnFailure;
};

struct Step {
  /// `file:line:column`
  std::string location;
  std::variant<Define, Call, Expect, ExpectShape, WriteFile> action;
};

/// From `check.requires` or `check.skip_if`.
struct TargetCondition {
  /// A chip or generic target, or else the start of a chip's name.
  std::string name;
  bool isPrefix;
  /// Whether the case runs where the target matches, or where it does not.
  bool mustMatch;
  std::string reason;
};

struct Benchmark {
  std::string name;
  /// Parameters' slots, with the values that they are held to.
  std::vector<std::pair<Slot, uint64_t>> fixed;
};

struct Case {
  std::string name;
  /// Why the case can run nowhere, if so.
  std::string skipReason;
  std::vector<TargetCondition> conditions;
  std::vector<Variable> variables;
  std::vector<Parameter> parameters;
  std::vector<Step> steps;
  std::vector<Benchmark> benchmarks;
};

/// The cases and scenarios of all the sources, in order. Errors go to the records' context.
std::optional<std::vector<Case>> readSuite(Records &records);

} // namespace hrx::check
