// A program as JSON. docs/manifest.schema.json describes the same keys.
#include "ManifestJson.h"

#include <bit>

namespace hrx {

using namespace manifest;

std::map<std::string_view, const KernelEntry *> kernelsFor(const Manifest &manifest,
                                                           const ProgramEntry &program) {
  std::map<std::string_view, const KernelEntry *> kernels;
  for (const KernelEntry &kernel : manifest.kernels)
    if (kernel.target == program.target && kernel.variant == program.variant)
      kernels.emplace(kernel.name, &kernel);
  return kernels;
}

static Json writeArgument(const ProgramArgument &argument) {
  Json json;
  json["name"] = argument.name;
  json["type"] = argument.type;
  if (argument.type == "buffer")
    json["access"] = accessName(argument.access);
  if (!argument.elementType.empty())
    json["element_type"] = argument.elementType;
  writeLimits(json, argument.limits);
  return json;
}

static Json writeTemporary(const Temporary &temporary) {
  Json json;
  json["name"] = temporary.name;
  json["size"] = temporary.size.text();
  json["alignment"] = temporary.alignment;
  return json;
}

static Json writeRange(const ProgramEntry &program, const BufferRange &range) {
  Json json;
  json["buffer"] = program.bufferName(range.buffer);
  if (range.offset.text() != "0")
    json["offset"] = range.offset.text();
  if (range.size)
    json["size"] = range.size->text();
  if (range.parameter)
    json["parameter"] = *range.parameter;
  return json;
}

static Json writeLaunch(const ProgramEntry &program, const ProgramLaunch &launch) {
  Json json;
  json["kernel"] = launch.kernel;
  if (launch.condition)
    json["condition"] = launch.condition->text();
  writeIfAny(json, "workload", launch.workload, writeFormula);
  writeIfAny(json, "workgroups", launch.workgroups, writeFormula);
  json["args"] = writeList(launch.args, [&](const auto &argument) {
    const auto *range = std::get_if<BufferRange>(&argument);
    return range ? writeRange(program, *range) : writeFormula(std::get<Formula>(argument));
  });
  if (!launch.concurrentWith.empty())
    json["concurrent_with"] = launch.concurrentWith;
  return json;
}

Json manifest::writeProgram(const ProgramEntry &program) {
  Json json;
  json["name"] = program.name;
  json["target"] = program.target;
  if (!program.variant.empty())
    json["variant"] = program.variant;
  json["public"] = program.isPublic;
  json["args"] = writeList(program.args, writeArgument);
  writeConditions(json, "arg", program.argConditions);
  writeIfAny(json, "parameters", program.parameters, [&](const ProgramParameter &parameter) {
    Json own;
    own["name"] = parameter.name;
    own["buffer"] = program.bufferName(parameter.buffer);
    own["offset"] = parameter.offset;
    own["size"] = parameter.size;
    if (!parameter.elementType.empty())
      own["element_type"] = parameter.elementType;
    if (parameter.shape)
      own["shape"] = *parameter.shape;
    return own;
  });
  writeIfAny(json, "temporaries", program.temporaries, writeTemporary);
  json["launches"] = writeList(
      program.launches, [&](const ProgramLaunch &launch) { return writeLaunch(program, launch); });
  return json;
}

namespace {
class ProgramReader {
public:
  ProgramEntry read(const Node &node, const Manifest &manifest) {
    program.name = node["name"].string();
    program.target = node["target"].string();
    if (auto variant = node.find("variant"))
      program.variant = variant->strings();
    if (auto isPublic = node.find("public"))
      program.isPublic = isPublic->boolean();
    kernels = kernelsFor(manifest, program);

    for (const Node &argument : node["args"].elements())
      readArgument(argument);
    program.argConditions = readConditions(node, "arg", names);
    for (const Node &parameter : node.optionalList("parameters"))
      readParameter(parameter);
    for (const Node &temporary : node.optionalList("temporaries"))
      readTemporary(temporary);
    for (const Node &launch : node["launches"].elements())
      program.launches.push_back(readLaunch(launch));
    return std::move(program);
  }

private:
  /// Of an argument or a temporary.
  std::string declare(const Node &name) {
    if (!positions.emplace(name.string(), positions.size()).second)
      name.refuse("is used twice");
    return name.string();
  }

  size_t readBuffer(const Node &name) const {
    auto found = positions.find(name.string());
    if (found == positions.end() ||
        (found->second < names.size() && program.args[found->second].type != "buffer"))
      name.refuse("names no buffer of the program");
    return found->second;
  }

  static size_t readPosition(const Node &node, size_t count, const std::string &what) {
    size_t position = node.integer<uint32_t>();
    if (position >= count)
      node.refuse("is not the position of " + what);
    return position;
  }

  static std::vector<Node> sized(const Node &owner, const std::string &key, size_t count) {
    std::vector<Node> elements = owner.optionalList(key);
    if (elements.size() != count)
      owner.refuse("needs " + std::to_string(count) + " values in '" + key + "'");
    return elements;
  }

  void readArgument(const Node &node) {
    names.push_back(declare(node["name"]));
    std::string type = node["type"].string();
    program.args.push_back({names.back(), type,
                            type == "buffer" ? readAccess(node["access"]) : Access::None,
                            readLimits(node), node.stringOr("element_type", "")});
  }

  void readParameter(const Node &node) {
    ProgramParameter parameter{node["name"].string(), readBuffer(node["buffer"]),
                               node["offset"].integer<int64_t>(0), node["size"].integer<int64_t>(0),
                               node.stringOr("element_type", "")};
    if (parameter.size > INT64_MAX - parameter.offset)
      node.refuse("ends past the largest offset");
    if (node.find("shape"))
      readShape(node, parameter);
    program.parameters.push_back(std::move(parameter));
  }

  static void readShape(const Node &node, ProgramParameter &parameter) {
    const DataType *type = findArgumentType(node["element_type"].string());
    // Wrapping, as in the compiler's own product.
    uint64_t bytes = type ? (type->bits + 7) / 8 : 0;
    std::vector<int64_t> &shape = parameter.shape.emplace();
    for (const Node &extent : node["shape"].elements())
      bytes *= shape.emplace_back(extent.integer<int64_t>(0));
    if (type && bytes != uint64_t(parameter.size))
      node.refuse("has a shape of " + std::to_string(bytes) + " bytes, but a size of " +
                  std::to_string(parameter.size));
  }

  void readTemporary(const Node &node) {
    auto alignment = node["alignment"].integer<uint32_t>(1);
    if (!std::has_single_bit(alignment))
      node["alignment"].refuse("must be a power of two");
    program.temporaries.push_back({declare(node["name"]), node["size"].formula(names), alignment});
  }

  BufferRange readRange(const Node &node) const {
    BufferRange range{.buffer = readBuffer(node["buffer"])};
    if (auto offset = node.find("offset"))
      range.offset = offset->formula(names);
    if (auto size = node.find("size"))
      range.size = size->formula(names);
    if (auto parameter = node.find("parameter")) {
      range.parameter = readPosition(*parameter, program.parameters.size(), "a parameter");
      if (program.parameters[*range.parameter].buffer != range.buffer)
        parameter->refuse("is a parameter in another buffer");
    }
    return range;
  }

  std::pair<size_t, size_t> readRun(const Node &node) const {
    std::vector<Node> ends = node.elements();
    if (ends.size() != 2)
      node.refuse("must have two elements");
    size_t last = readPosition(ends[1], program.launches.size(), "an earlier launch");
    return {readPosition(ends[0], last + 1, "a launch up to the run's last"), last};
  }

  ProgramLaunch readLaunch(const Node &node) const {
    ProgramLaunch launch{.kernel = node["kernel"].string()};
    auto found = kernels.find(launch.kernel);
    if (found == kernels.end())
      node["kernel"].refuse("names no kernel of the program's target and variant");
    const KernelEntry &kernel = *found->second;
    if (auto condition = node.find("condition"))
      launch.condition = condition->formula(names);

    bool hasGrid = node.find("workgroups").has_value();
    for (const Node &count : sized(node, "workgroups", hasGrid ? 3 : 0))
      launch.workgroups.push_back(count.formula(names));
    for (const Node &value : sized(node, "workload", hasGrid ? 0 : kernel.workload.size()))
      launch.workload.push_back(value.formula(names));
    for (const Node &value : sized(node, "args", kernel.args.size()))
      if (kernel.args[launch.args.size()].type == "buffer")
        launch.args.emplace_back(readRange(value));
      else
        launch.args.emplace_back(value.formula(names));
    for (const Node &run : node.optionalList("concurrent_with"))
      launch.concurrentWith.push_back(readRun(run));
    return launch;
  }

  ProgramEntry program;
  std::map<std::string_view, const KernelEntry *> kernels;
  /// Of the arguments.
  std::vector<std::string> names;
  std::map<std::string, size_t> positions;
};
} // namespace

ProgramEntry manifest::readProgram(const Node &node, const Manifest &manifest) {
  return ProgramReader().read(node, manifest);
}

} // namespace hrx
