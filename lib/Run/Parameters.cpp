// A program's named parameters on the command line.
#include "hrx/Host/Parameters.h"
#include "Bindings.h"

#include <set>
#include <utility>

namespace hrx::run {

using std::to_string;

/// Takes the parameters out of `given`, and gives the text of each that was there.
static std::vector<std::optional<std::string>> extractParameters(const ProgramEntry &program,
                                                                 const Signature &signature,
                                                                 RunRequest::Texts &given) {
  std::vector<std::optional<std::string>> texts;
  const RunRequest::Texts all = given;
  for (const ProgramParameter &parameter : program.parameters) {
    std::optional<std::string> &text = texts.emplace_back();
    for (const std::string &name :
         {parameter.name, program.bufferName(parameter.buffer) + ":" + parameter.name})
      if (all.contains(name) && !signature.has(name)) {
        text = all.at(name);
        given.erase(name);
      }
  }
  return texts;
}

/// Each number of equal parts that the leading axes cut an array into.
static std::set<uint64_t> rowCounts(std::span<const uint64_t> shape) {
  std::set<uint64_t> counts;
  uint64_t count = 1;
  for (uint64_t extent : shape)
    counts.insert(std::exchange(count, count * extent));
  counts.erase(1);
  counts.erase(count);
  return counts;
}

/// Of arrays of one size: whether one is the other with neighbouring axes merged, as a flat array
/// is. The last axis may count bytes in one and elements in the other.
static bool areLaidOutAlike(const Array &a, const Array &b) {
  std::set<uint64_t> first = rowCounts(a.shape), second = rowCounts(b.shape);
  return std::ranges::includes(first, second) || std::ranges::includes(second, first);
}

/// The array must have the parameter's size.
static Status checkShape(const ProgramParameter &parameter, const std::string &text,
                         const Array &array) {
  const DataType *type = findElementType(parameter.elementType);
  if (!type || !parameter.shape || parameter.size == 0)
    return {};
  Array wanted{type, {parameter.shape->begin(), parameter.shape->end()}};
  if (areLaidOutAlike(wanted, array))
    return {};
  return Failure{text + " holds " + describeShapeAndType(array) + ", but the program reads " +
                 describeShapeAndType(wanted)};
}

static Status writeParameter(const ProgramParameter &parameter, const std::string &text,
                             const Bindings &bindings, hrx_slice buffer) {
  Result<Array> array = bindings.readArray(parameter.name, text);
  HRX_TRY(array);
  HRX_TRY(checkElementType(text, *array->type, "the program reads", parameter.elementType));
  auto offset = uint64_t(parameter.offset), size = uint64_t(parameter.size);
  if (uint64_t found = *byteSize(*array->type, array->shape); found != size)
    return Failure{"it has " + to_string(size) + " bytes, but was given " + to_string(found)};
  HRX_TRY(checkShape(parameter, text, *array));
  if (offset + size > buffer.size)
    return Failure{"it ends at byte " + to_string(offset + size) + ", but its buffer has " +
                   to_string(buffer.size)};
  writeArray({buffer.buffer, offset, size}, *array);
  return {};
}

Status bindWithParameters(const ProgramEntry &program, RunRequest::Texts given, Bindings &bindings,
                          std::vector<Argument> &values) {
  // Zeros are zeros in any type and shape, so a buffer of them can hold any parameters.
  auto isFromFile = [&](const std::string &buffer) {
    return given.contains(buffer) && !given.at(buffer).starts_with(zerosPrefix);
  };
  std::vector<ProgramArgument> arguments = argumentsTypedByParameters(program);
  for (const ProgramParameter &parameter : program.parameters)
    if (ProgramArgument &buffer = arguments[parameter.buffer]; !isFromFile(buffer.name))
      buffer.elementType.clear();
  Signature signature("program '" + program.name + "'", arguments);
  std::vector<std::optional<std::string>> texts = extractParameters(program, signature, given);
  for (const auto &[name, text] : given)
    HRX_TRY(signature.check(name, texts.empty() ? "argument" : "argument or parameter"));

  std::map<std::string, int64_t> ends;
  for (size_t i = 0; i < texts.size(); ++i) {
    const ProgramParameter &parameter = program.parameters[i];
    const std::string &buffer = program.bufferName(parameter.buffer);
    if (given.contains(buffer))
      continue;
    if (!texts[i])
      return Failure{signature.title + " needs a value for parameter '" + parameter.name +
                     "', or for the whole of '" + buffer + "'"};
    ends[buffer] = std::max(ends[buffer], parameter.offset + parameter.size);
  }
  for (const auto &[buffer, end] : ends)
    given[buffer] = std::string(zerosPrefix) + to_string(end) + "xu8";
  HRX_TRY(bindings.bind(signature, given, values));

  for (size_t i = 0; i < texts.size(); ++i) {
    const ProgramParameter &parameter = program.parameters[i];
    const std::string &name = program.bufferName(parameter.buffer);
    hrx_slice buffer = values[parameter.buffer].as.slice;
    Status status;
    if (const std::optional<std::string> &text = texts[i])
      status = writeParameter(parameter, *text, bindings, buffer);
    else if (isFromFile(name) && parameter.offset == 0 && uint64_t(parameter.size) == buffer.size)
      status = checkShape(parameter, given.at(name), bindings.layoutOf(name));
    if (!status)
      return Failure{"parameter '" + parameter.name + "': " + status.failure().message};
  }
  return {};
}

} // namespace hrx::run
