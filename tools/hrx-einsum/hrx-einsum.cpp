// Plans a tensor operation, and writes the plan as Loom or runs it.
#include "../DeviceOption.h"

#include "hrx/Run/Einsum.h"
#include "hrx/Support/Join.h"
#include "hrx/Support/NumberText.h"

#include <iostream>

using namespace hrx::einsum;
using namespace hrx::run;
using hrx::valueOf;

/// A parser for an enumeration with these names.
template <typename Enum> static auto oneOf(const auto &names) {
  return [&names](const std::string &text) -> hrx::Result<Enum> {
    if (auto found = std::ranges::find(names, text); found != names.end())
      return Enum(found - names.begin());
    return hrx::Failure{"'" + text + "' is not one of " + hrx::joinText(names)};
  };
}

static CLI::Option *addParsed(CLI::App &app, const std::string &flag, const std::string &typeName,
                              auto &field, auto parse, const std::string &help) {
  auto take = [=, &field](const std::string &text) { field = valueOf(flag, parse(text)); };
  return app.add_option_function<std::string>(flag, take, help)->type_name(typeName);
}

/// An option that is given once for each operand that it concerns.
template <typename T>
static void addNamed(CLI::App &app, const std::string &flag, const std::string &typeName,
                     EinsumCommand::Named<T> &values, auto parse, const std::string &help) {
  auto take = [=, &values](const std::string &text) {
    size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw CLI::ValidationError(flag, "expected NAME=" + typeName + ", but found '" + text + "'");
    std::string name = text.substr(0, equals);
    if (!values.emplace(name, valueOf(flag, parse(text.substr(equals + 1)))).second)
      throw CLI::ValidationError(flag, "'" + name + "' is given twice");
  };
  app.add_option(flag, help)->type_name("NAME=" + typeName)->take_all()->each(take);
}

static void addOperandOptions(CLI::App &app, EinsumCommand &command) {
  auto *files = app.add_option("files", command.inputs, "The operands, named in0, in1 and so on")
                    ->type_name("FILE");
  auto addShape = [&command](const std::string &text) {
    command.inputs.push_back(text);
    command.hasFiles = false;
  };
  app.add_option("--operand", "In place of a file, for a plan: such as 128x64xf16")
      ->type_name("SHAPExTYPE")
      ->take_all()
      ->each(addShape)
      ->excludes(files);
  auto *addend = app.add_option("--addend", command.addend, "Adds beta times this to the result")
                     ->type_name("FILE|SHAPExTYPE");
  app.add_option("--addend-labels", command.request.addendLabels, "Default: the output's last axes")
      ->type_name("LABELS")
      ->needs(addend);
  addNamed(app, "--unary", "F", command.unaries, oneOf<Unary>(unaryNames),
           "A function of one operand: " + hrx::joinText(unaryNames));
  addNamed(app, "--type", "TYPE", command.types, oneOf<Type>(typeNames),
           "The type of out, of a raw file, or bf16 for a file of its bits");
  addNamed(
      app, "--shape", "4x3", command.shapes,
      [](const auto &text) { return parseNumbers(text, 'x'); },
      "An operand's extents, in place of its file's");
  addNamed(
      app, "--strides", "3,1", command.strides,
      [](const auto &text) { return parseNumbers(text, ','); },
      "The strides of an operand or of out, in elements");
}

/// CLI11 would read 1e999 as infinity. Empty if all is well.
static std::string refuseOutOfRange(const std::string &text) {
  return hrx::isOutOfDoubleRange(text) ? text + " is out of range" : "";
}

static void addOperationOptions(CLI::App &app, EinsumCommand &command) {
  Request &request = command.request;
  auto *reduce = addParsed(app, "--reduce", "F", request.reduction, oneOf<Binary>(reductionNames),
                           "Over the labels that the output lacks: sum, product, min or max");
  auto *permute = app.add_flag_callback(
      "--permute", [&request] { request.operation = Operation::Permutation; },
      "Refuse to do anything but reorder one operand's axes");
  auto addCombiner = [&request](const std::string &text) {
    request.operation = Operation::Elementwise;
    request.combiners.push_back(valueOf("--elementwise", oneOf<Binary>(binaryNames)(text)));
  };
  app.add_option("--elementwise", "Combine two or three operands by add, mul, min or max")
      ->type_name("F[,G]")
      ->delimiter(',')
      ->take_all()
      ->each(addCombiner)
      ->excludes(reduce, permute);
  permute->excludes(reduce);
  for (std::string name : {"alpha", "beta", "gamma"})
    app.add_option_function<double>(
           "--" + name, [&command, name](double value) { command.scalars[name] = value; },
           "Default: 1")
        ->type_name("X")
        ->check(refuseOutOfRange);
  addParsed(app, "--compute", "TYPE", request.compute, oneOf<Type>(typeNames),
            "f32 or f64; default: f64 if any operand is");
  app.add_flag("--naive", request.isNaive, "One kernel, with one work-item for each element");
  app.add_option("--max-launch-items", request.maxLaunchItems, "For tests")
      ->check(CLI::Range(int64_t{1}, request.maxLaunchItems))
      ->group("");
}

static void addOptions(CLI::App &app, EinsumCommand &command) {
  app.add_option("subscripts", command.request.specification, "As for numpy.einsum: 'ij,jk->ik'")
      ->type_name("SPEC")
      ->required();
  app.add_option("-o,--output", command.outputPath,
                 "The result, as .npy, .npz or raw bytes; or the plan, for a .loom file or -")
      ->type_name("PATH")
      ->required();
  addOperandOptions(app, command);
  addOperationOptions(app, command);
  app.add_option("--name", command.request.name, "Of the plan's kernel or program; default: einsum")
      ->type_name("NAME");
  hrx::addDeviceOption(app, command.device);
  app.set_version_flag("--version", "hrx-einsum " HRX_VERSION);
}

/// The subscripts of one scalar, `->`, are not an option.
static hrx::Words disguiseArrows(hrx::Words arguments) {
  for (std::string &argument : arguments)
    if (argument.starts_with("->"))
      argument.insert(0, " ");
  return arguments;
}

static hrx::Result<int> run(CLI::App &app, const hrx::Words &arguments) {
  EinsumCommand command;
  addOptions(app, command);
  hrx::parseArguments(app, disguiseArrows(arguments), "--addend-labels");
  if (hrx::Status sense = checkEinsum(command); !sense)
    throw CLI::ValidationError(sense.failure().message);
  HRX_TRY(runEinsum(command, std::cout, std::cerr));
  return 0;
}

int main(int argc, char **argv) {
  return hrx::runTool("hrx-einsum",
                      "Plans a tensor operation, and runs it or writes it as Loom source.", run,
                      {argv + 1, argv + argc});
}
