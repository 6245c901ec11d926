#include "ProgramRanges.h"

#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Emitter.h"

namespace hrx {

/// As in AMD's compiler.
static constexpr int64_t parameterAlignment = 256;

const ProgramRanges::Range *ProgramRanges::find(Value address) const {
  auto found = ranges.find(address);
  return found == ranges.end() ? nullptr : &found->second;
}

static std::optional<std::vector<int64_t>> shapeOf(loom::ParameterOp parameter) {
  if (!parameter->hasAttr("loom.dense"))
    return std::nullopt;
  std::vector<int64_t> shape;
  for (Value extent : parameter.getIndices().drop_front(parameter.getPattern().count("{}")))
    if (shape.emplace_back(loom::integerValue(extent).value_or(-1)) < 0)
      return std::nullopt;
  return shape;
}

LogicalResult ProgramRanges::nameParameter(loom::ParameterOp parameter) {
  Value source = parameter.getBuffer();
  while (isa_and_present<loom::BufferAssumeOp>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  auto buffer = dyn_cast<BlockArgument>(source);
  if (!buffer)
    return report(parameter.getLoc(), Diag::NotBuiltYet,
                  "a parameter in anything but a whole buffer of the program's 'launch' list");

  std::string name = parameter.getPattern().str();
  for (Value index : parameter.getIndices().take_front(parameter.getPattern().count("{}"))) {
    std::optional<int64_t> number = loom::integerValue(index);
    if (!number)
      return report(parameter.getLoc(), Diag::NotConstant, "an index in a parameter's name");
    if (*number < 0)
      return report(parameter.getLoc(), Diag::BadParameter, "an index in a parameter's name",
                    "0 or more");
    name.replace(name.find("{}"), 2, std::to_string(*number));
  }
  std::optional<int64_t> size = loom::integerValue(parameter.getBytes());
  if (!size)
    return report(parameter.getLoc(), Diag::NotConstant, "a parameter's size");
  if (*size < 0)
    return report(parameter.getLoc(), Diag::BadParameter, "a parameter's size", "0 or more");

  auto [known, isNew] =
      parameterNamed.try_emplace({buffer.getArgNumber(), name}, parameters.size());
  std::string element = parameter->getAttrOfType<StringAttr>("loom.element").str();
  if (isNew)
    parameters.push_back({name, buffer.getArgNumber(), 0, 0, element, shapeOf(parameter)});
  parameterOf[parameter] = known->second;
  ProgramParameter &all = parameters[known->second];
  all.size = std::max(all.size, *size);
  if (all.elementType != element)
    all.elementType.clear();
  if (all.elementType.empty() || all.shape != shapeOf(parameter))
    all.shape.reset();
  return success();
}

LogicalResult ProgramRanges::placeParameters() {
  if (program.walk([&](loom::ParameterOp op) { return WalkResult(nameParameter(op)); })
          .wasInterrupted())
    return failure();
  std::vector<uint64_t> ends(names.size());
  for (ProgramParameter &parameter : parameters) {
    uint64_t offset = llvm::alignTo(ends[parameter.buffer], parameterAlignment);
    if (offset > uint64_t(INT64_MAX - parameter.size))
      return report(program.getLoc(), Diag::LimitExceeded, "the size of a buffer's parameters",
                    INT64_MAX);
    parameter.offset = int64_t(offset);
    ends[parameter.buffer] = offset + parameter.size;
  }
  return success();
}

SmallVector<Value> ProgramRanges::bytes() const {
  SmallVector<Value> values;
  for (const Range &range : llvm::make_second_range(ranges))
    values.append({range.offset, range.size ? range.size : range.offset});
  return values;
}

void ProgramRanges::addTemporary(loom::TemporaryOp temporary) {
  Value bytes = temporary.getBytes();
  ranges[temporary] = {names.size(), Emitter(temporary).i64(0), bytes, bytes};
  temporaries.push_back(temporary);
  // No value's name holds a `#`.
  unsigned count = ++namesakes[temporary.getLabel()];
  names.push_back(temporary.getLabel().str() + (count == 1 ? "" : "#" + std::to_string(count)));
}

LogicalResult ProgramRanges::narrow(loom::WindowOp window, Range &range) {
  Emitter b(window);
  Value bytes = window.getBytes();
  std::optional<int64_t> wanted = loom::integerValue(bytes);
  std::optional<int64_t> left = range.size ? loom::integerValue(range.size) : std::nullopt;
  if (wanted && left && *wanted > *left)
    return report(window.getLoc(), Diag::ViewTooLarge, *wanted, std::max<int64_t>(*left, 0),
                  names[range.buffer]);
  if (range.isWindow && range.size != bytes && !(wanted && left))
    b.make<loom::RequireOp>(b.compare(arith::CmpIPredicate::sle, bytes, range.size));
  range.size = bytes;
  range.end = b.add(range.offset, bytes);
  range.isWindow = true;
  return success();
}

LogicalResult ProgramRanges::derive(Operation *op) {
  const Range *source = find(op->getOperand(0));
  if (!source)
    return success();
  Range range = *source;
  Emitter b(op);
  if (auto advance = dyn_cast<loom::AdvanceOp>(op)) {
    range.offset = b.add(range.offset, advance.getBytes());
    range.size = range.size ? b.sub(range.size, advance.getBytes()) : Value();
  } else if (isa<loom::ParameterOp>(op)) {
    range.parameter = parameterOf[op];
    range.offset = b.i64(parameters[*range.parameter].offset);
  } else if (auto window = dyn_cast<loom::WindowOp>(op); window && failed(narrow(window, range))) {
    return failure();
  }
  ranges[op->getResult(0)] = range;
  return success();
}

LogicalResult ProgramRanges::resolve() {
  Value zero = Emitter(&program.getBody().front().front()).i64(0);
  for (auto [argument, name] : llvm::zip(program.getBody().getArguments(),
                                         program.getArgNames().getAsValueRange<StringAttr>())) {
    ranges[argument] = {names.size(), zero};
    names.emplace_back(name);
    ++namesakes[name];
  }
  if (failed(placeParameters()))
    return failure();
  WalkResult walk = program.walk([&](Operation *op) -> WalkResult {
    if (auto temporary = dyn_cast<loom::TemporaryOp>(op))
      addTemporary(temporary);
    if (isa<loom::AdvanceOp, loom::BufferAssumeOp, loom::ParameterOp, loom::WindowOp>(op))
      return derive(op);
    return success();
  });
  return failure(walk.wasInterrupted());
}

} // namespace hrx
