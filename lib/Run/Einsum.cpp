#include "hrx/Run/Einsum.h"

#include "hrx/Compiler/Compile.h"
#include "hrx/Einsum/Record.h"
#include "hrx/Einsum/Text.h"
#include "hrx/Host/ArrayFile.h"
#include "hrx/Support/Join.h"
#include "hrx/Support/Outputs.h"

#include <algorithm>
#include <charconv>
#include <ostream>

namespace hrx::run {

using namespace einsum;

static std::optional<Type> findType(std::string_view name) {
  size_t position = std::ranges::find(typeNames, name) - typeNames.begin();
  return position == typeNames.size() ? std::nullopt : std::optional(Type(position));
}

static Result<Operand> parseOperand(std::string_view spelling) {
  Failure malformed{text("'{}' is not a shape and type such as 128x64xf16; the types are {}",
                         spelling, joinText(typeNames))};
  size_t cut = spelling.rfind('x') + 1;
  std::optional<Type> type = findType(spelling.substr(cut));
  Result<std::vector<int64_t>> extents =
      parseNumbers(spelling.substr(0, std::max<size_t>(cut, 1) - 1), 'x');
  if (!type || !extents || cut == 1)
    return malformed;
  return Operand{*type, *extents};
}

Result<std::vector<int64_t>> parseNumbers(std::string_view list, char separator) {
  std::vector<int64_t> numbers;
  const char *end = list.data() + list.size();
  for (const char *position = list.data(); !list.empty(); ++position) {
    auto [next, error] = std::from_chars(position, end, numbers.emplace_back());
    if (error != std::errc() || (next != end && *next != separator))
      return Failure{text("'{}' is not a list of integers such as 4{}3", list, separator)};
    if ((position = next) == end)
      break;
  }
  return numbers;
}

template <typename T>
static const T *lookUp(const EinsumCommand::Named<T> &map, const std::string &name) {
  auto found = map.find(name);
  return found == map.end() ? nullptr : &found->second;
}

static Status checkNames(const EinsumCommand &command) {
  std::vector<std::string> names;
  auto check = [&](const char *flag, const auto &given) -> Status {
    for (const auto &[name, value] : given)
      if (std::ranges::count(names, name) == 0)
        return Failure{text("{}: '{}' is not one of {}", flag, name, joinText(names))};
    return {};
  };
  for (size_t i = 0; i < command.inputs.size(); ++i)
    names.push_back(inputName(i));
  if (command.addend)
    names.emplace_back(addendName);
  HRX_TRY(check("--unary", command.unaries));
  HRX_TRY(check("--shape", command.shapes));
  names.emplace_back(outputName);
  HRX_TRY(check("--type", command.types));
  return check("--strides", command.strides);
}

static Status checkScalars(const EinsumCommand &command) {
  bool isElementwise = command.request.operation == Operation::Elementwise;
  if (!command.scalars.empty() && command.writesPlan())
    return Failure{
        text("--{0}: a plan takes {0} when it is launched", command.scalars.begin()->first)};
  if (command.scalars.contains("beta") && !command.addend && !isElementwise)
    return Failure{"--beta needs --addend or --elementwise"};
  if (command.scalars.contains("gamma") && (!isElementwise || command.inputs.size() < 3))
    return Failure{"--gamma needs --elementwise with three operands"};
  return {};
}

Status checkEinsum(const EinsumCommand &command) {
  if (command.inputs.empty())
    return Failure{"no operands; give a file or an --operand for each"};
  if (!command.hasFiles) {
    if (!command.writesPlan())
      return Failure{"--operand gives no values to run with; write a plan with -o FILE.loom"};
    for (const std::string &input : command.inputs)
      HRX_TRY(parseOperand(input));
    if (command.addend)
      HRX_TRY(parseOperand(*command.addend));
  }
  if (!command.writesPlan())
    HRX_TRY(host::formatToWrite(command.outputPath));
  HRX_TRY(checkScalars(command));
  return checkNames(command);
}

namespace {
class CommandRun {
public:
  explicit CommandRun(const EinsumCommand &command) : command(command), request(command.request) {}

  Status run(std::ostream &out, std::ostream &notes);

private:
  Result<Operand> readFile(const std::string &name, const std::string &path);
  Result<Operand> readOperand(const std::string &name, const std::string &source);
  Status readOperands();
  Result<std::string> execute(const Plan &plan, const host::ChosenDevice &chosen) const;

  const EinsumCommand &command;
  Request request;
  /// The operands' files, in the order of the plan's buffers.
  std::vector<std::string> contents;
};
} // namespace

Result<Operand> CommandRun::readFile(const std::string &name, const std::string &path) {
  auto source = host::ArraySource::parse(path);
  InputFiles input;
  input.add(source.path, name);
  HRX_TRY(input.checkOutput(command.outputPath));
  Result<host::ArrayFile> file = host::readArrayFile(source, name);
  HRX_TRY(file);
  host::Array *array = &file->array;
  contents.push_back(std::move(array->bytes));
  const Type *declared = lookUp(command.types, name);
  if (file->isRaw) {
    if (!declared)
      return Failure{text("{} is not a .npy file, so it needs --type {}=TYPE", path, name)};
    if (contents.back().size() % bytesOf(*declared) != 0)
      return Failure{text("{} ends inside an element of {}", path, nameOf(*declared))};
    return Operand{*declared, {int64_t(contents.back().size()) / bytesOf(*declared)}};
  }
  std::string_view stored = array->type->name;
  bool mayBeBf16 = stored == "u16" || stored == "i16";
  std::optional<Type> type = mayBeBf16 && declared ? Type::BF16 : findType(stored);
  if (!type)
    return Failure{text("{} holds {}, but an operand is one of {}{}", path, stored,
                        joinText(typeNames),
                        mayBeBf16 ? text("; for the bits of bf16, add --type {}=bf16", name) : "")};
  if (declared && *declared != *type)
    return Failure{text("{} holds {}, not {}", path, stored, nameOf(*declared))};
  return Operand{*type, {array->shape.begin(), array->shape.end()}};
}

Result<Operand> CommandRun::readOperand(const std::string &name, const std::string &source) {
  Result<Operand> operand = command.hasFiles ? readFile(name, source) : parseOperand(source);
  HRX_TRY(operand);
  if (const Type *type = lookUp(command.types, name))
    operand->type = *type;
  if (const Unary *unary = lookUp(command.unaries, name))
    operand->unary = *unary;
  if (const auto *shape = lookUp(command.shapes, name)) {
    // Strides may well pick some of the elements, or repeat them.
    if (command.hasFiles && !command.strides.contains(name) &&
        elementCount(*shape) != elementCount(operand->extents))
      return Failure{
          text("--shape gives {} {} elements, but {} holds {}; to read a part of it, add --strides",
               name, elementCount(*shape), source, elementCount(operand->extents))};
    operand->extents = *shape;
  }
  if (const auto *strides = lookUp(command.strides, name))
    operand->strides = *strides;
  return operand;
}

Status CommandRun::readOperands() {
  for (size_t i = 0; i < command.inputs.size(); ++i) {
    Result<Operand> input = readOperand(inputName(i), command.inputs[i]);
    HRX_TRY(input);
    request.inputs.push_back(*input);
  }
  if (command.addend) {
    Result<Operand> addend = readOperand(addendName, *command.addend);
    HRX_TRY(addend);
    request.addend = *addend;
  }
  if (const Type *type = lookUp(command.types, outputName))
    request.outputType = *type;
  if (const auto *strides = lookUp(command.strides, outputName))
    request.outputStrides = *strides;
  return {};
}

Result<std::string> CommandRun::execute(const Plan &plan, const host::ChosenDevice &chosen) const
    try {
  std::string chip = chosen.device.target();
  Compilation compiled =
      compile({.sources = {{"<plan>", plan.source}}, .targets = {chip.substr(0, chip.find(':'))}});
  if (!compiled.succeeded)
    return Failure{"the plan does not compile:\n" + formatMessages(compiled.diagnostics)};

  std::vector<hrx_value> arguments;
  for (const std::string &name : plan.scalars) {
    const double *given = lookUp(command.scalars, name);
    arguments.push_back(hrx_float_value(given ? *given : 1));
  }
  std::vector<Buffer> buffers;
  for (const std::string &bytes : contents) {
    buffers.push_back(chosen.device.allocate(bytes.size()));
    throwOnError(hrx_write(buffers.back(), bytes.data()));
  }
  const Buffer &output = buffers.emplace_back(chosen.device.allocate(plan.buffers.back().bytes));
  if (!request.outputStrides.empty())
    fill(output, uint8_t{0});
  for (const Buffer &buffer : buffers)
    arguments.push_back(hrx_slice_value(buffer));

  Module module = chosen.device.load(compiled.output.data(), compiled.output.size());
  Graph graph = chosen.device.createGraph();
  record(graph.get(), plan, module.get(), arguments);
  graph.replay();
  chosen.device.wait();
  std::string result(output.size(), 0);
  throwOnError(hrx_read(result.data(), output));
  return result;
} catch (const Error &error) {
  return Failure{chosen.explain(error)};
}

Status CommandRun::run(std::ostream &out, std::ostream &notes) {
  HRX_TRY(readOperands());
  Result<Plan> plan = makePlan(request);
  HRX_TRY(plan);
  if (command.outputPath == "-")
    return (out << plan->source).flush() ? Status() : Failure{"cannot write to standard output"};
  if (command.writesPlan())
    return writeOutputs({{{command.outputPath, plan->source}}});

  for (size_t i = 0; i < contents.size(); ++i)
    if (const auto &[name, bytes] = plan->buffers[i]; contents[i].size() < uint64_t(bytes))
      return Failure{text("the shape and strides of {} cover {} bytes, but its file holds {}", name,
                          bytes, contents[i].size())};
  Result<host::ChosenDevice> chosen = host::openDevice(command.device, {}, notes);
  HRX_TRY(chosen);
  Result<std::string> bytes = execute(*plan, *chosen);
  HRX_TRY(bytes);
  const Operand &output = plan->output;
  host::Array array{host::findElementType(nameOf(output.type)),
                    {output.extents.begin(), output.extents.end()},
                    std::move(*bytes)};
  if (!request.outputStrides.empty())
    array.shape = {array.bytes.size() / array.type->bytes()};
  Result<std::string> file = host::encodeArrayFile(array, command.outputPath, outputName);
  HRX_TRY(file);
  return writeOutputs({{{command.outputPath, std::move(*file)}}});
}

Status runEinsum(const EinsumCommand &command, std::ostream &out, std::ostream &notes) {
  return CommandRun(command).run(out, notes);
}

} // namespace hrx::run
