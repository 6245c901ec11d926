// The manifest as JSON. docs/manifest.schema.json describes the same keys.
#include "hrx/Artifact/Manifest.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace hrx {

using Json = nlohmann::ordered_json;

static constexpr std::string_view accessNames[] = {"none", "read", "write", "read_write", "atomic"};

std::string_view accessName(Access access) { return accessNames[static_cast<size_t>(access)]; }

static Json writeList(const auto &items, auto write) {
  Json list = Json::array();
  for (const auto &item : items)
    list.push_back(write(item));
  return list;
}

static Json writeFormula(const Formula &formula) { return formula.text(); }

static void writeLimits(Json &json, const ValueLimits &limits) {
  if (limits.min)
    json["min"] = *limits.min;
  if (limits.max)
    json["max"] = *limits.max;
  if (limits.multipleOf != 1)
    json["multiple_of"] = limits.multipleOf;
}

static Json writeArgument(const KernelArgument &argument) {
  Json json;
  json["name"] = argument.name;
  json["type"] = argument.type;
  json["offset"] = argument.offset;
  json["size"] = argument.size;
  if (argument.type == "buffer")
    json["access"] = accessName(argument.access);
  writeLimits(json, argument.limits);
  return json;
}

static Json writeWorkloadArgument(const WorkloadArgument &argument) {
  Json json;
  json["name"] = argument.name;
  json["type"] = argument.type;
  writeLimits(json, argument.limits);
  return json;
}

static Json writeResources(const KernelResources &resources) {
  Json json;
  json["vgprs"] = resources.vgprs;
  json["sgprs"] = resources.sgprs;
  json["lds_bytes"] = resources.ldsBytes;
  json["scratch_bytes"] = resources.scratchBytes;
  json["code_bytes"] = resources.codeBytes;
  return json;
}

static Json writeKernel(const KernelEntry &kernel) {
  Json json;
  json["name"] = kernel.name;
  json["symbol"] = kernel.symbol;
  json["target"] = kernel.target;
  if (!kernel.variant.empty())
    json["variant"] = kernel.variant;
  json["workgroup_size"] = kernel.workgroupSize;
  json["subgroup_size"] = kernel.subgroupSize;
  json["kernarg_size"] = kernel.kernargSize;
  json["args"] = writeList(kernel.args, writeArgument);
  if (!kernel.argConditions.empty())
    json["arg_conditions"] = writeList(kernel.argConditions, writeFormula);
  json["workload"] = writeList(kernel.workload, writeWorkloadArgument);
  if (!kernel.workloadConditions.empty())
    json["workload_conditions"] = writeList(kernel.workloadConditions, writeFormula);
  json["workgroups"] = writeList(kernel.workgroups, writeFormula);
  json["resources"] = writeResources(kernel.resources);
  return json;
}

std::string writeManifest(const Manifest &manifest) {
  Json json;
  json["schema_version"] = manifestSchemaVersion;
  json["compiler_version"] = manifest.compilerVersion;
  json["llvm_version"] = manifest.llvmVersion;
  if (!manifest.codeSha256.empty())
    json["code_sha256"] = manifest.codeSha256;
  json["kernels"] = writeList(manifest.kernels, writeKernel);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

namespace {

/// A JSON value that knows its path, for messages. What it throws, `readManifest` catches.
class Node {
public:
  Node(const nlohmann::json &json, std::string path) : json(json), path(std::move(path)) {}

  [[noreturn]] void refuse(const std::string &reason) const {
    throw std::runtime_error(path + " " + reason);
  }

  std::optional<Node> find(const std::string &key) const {
    auto found = object().find(key);
    if (found == json.end())
      return std::nullopt;
    return Node(*found, path + "." + key);
  }

  Node operator[](const std::string &key) const {
    std::optional<Node> member = find(key);
    if (!member)
      refuse("has no '" + key + "'");
    return *member;
  }

  std::vector<Node> elements() const {
    if (!json.is_array())
      refuse("must be an array");
    std::vector<Node> nodes;
    for (const nlohmann::json &element : json)
      nodes.emplace_back(element, path + "[" + std::to_string(nodes.size()) + "]");
    return nodes;
  }

  std::vector<Node> triple() const {
    std::vector<Node> nodes = elements();
    if (nodes.size() != 3)
      refuse("must have three elements");
    return nodes;
  }

  std::vector<Node> optionalList(const std::string &key) const {
    std::optional<Node> member = find(key);
    return member ? member->elements() : std::vector<Node>();
  }

  std::string string() const {
    if (!json.is_string())
      refuse("must be a string");
    return json.get<std::string>();
  }

  std::string stringOr(const std::string &key, const std::string &fallback) const {
    std::optional<Node> member = find(key);
    return member ? member->string() : fallback;
  }

  std::map<std::string, std::string> strings() const {
    std::map<std::string, std::string> members;
    for (auto member = object().begin(); member != json.end(); ++member)
      members[member.key()] = (*this)[member.key()].string();
    return members;
  }

  template <typename T> T integer(T min = std::numeric_limits<T>::min()) const {
    constexpr T max = std::numeric_limits<T>::max();
    if (!json.is_number_integer() || (json.is_number_unsigned() && json.get<uint64_t>() > max) ||
        json.get<int64_t>() < min)
      refuse("must be an integer from " + std::to_string(min) + " to " + std::to_string(max));
    return json.get<T>();
  }

  Formula formula(std::span<const std::string> names) const {
    Result<Formula> parsed = Formula::parse(string(), names);
    if (!parsed)
      refuse("is not a formula: " + parsed.failure().message);
    return std::move(*parsed);
  }

private:
  const nlohmann::json &object() const {
    if (!json.is_object())
      refuse("must be an object");
    return json;
  }

  const nlohmann::json &json;
  std::string path;
};

} // namespace

static ValueLimits readLimits(const Node &node) {
  ValueLimits limits;
  if (auto min = node.find("min"))
    limits.min = min->integer<int64_t>();
  if (auto max = node.find("max"))
    limits.max = max->integer<int64_t>();
  if (auto multiple = node.find("multiple_of"))
    limits.multipleOf = multiple->integer<int64_t>(1);
  return limits;
}

static Access readAccess(const Node &node) {
  const std::string_view *found = std::ranges::find(accessNames, node.string());
  if (found == std::end(accessNames))
    node.refuse("must be none, read, write, read_write or atomic");
  return static_cast<Access>(found - accessNames);
}

static KernelArgument readArgument(const Node &node, uint32_t kernargSize) {
  KernelArgument argument{.name = node["name"].string(),
                          .type = node["type"].string(),
                          .offset = node["offset"].integer<uint32_t>(),
                          .size = node["size"].integer<uint32_t>(1),
                          .limits = readLimits(node)};
  if (uint64_t{argument.offset} + argument.size > kernargSize)
    node.refuse("ends past kernarg_size");
  if (argument.type == "buffer")
    argument.access = readAccess(node["access"]);
  return argument;
}

static KernelResources readResources(const Node &node) {
  auto count = [&](const char *key) {
    std::optional<Node> member = node.find(key);
    return member ? member->integer<uint32_t>() : 0;
  };
  return {count("vgprs"), count("sgprs"), count("lds_bytes"), count("scratch_bytes"),
          count("code_bytes")};
}

static KernelEntry readKernel(const Node &node) {
  KernelEntry kernel;
  kernel.name = node["name"].string();
  kernel.symbol = node.stringOr("symbol", kernel.name);
  kernel.target = node["target"].string();
  if (auto variant = node.find("variant"))
    kernel.variant = variant->strings();
  kernel.subgroupSize = node["subgroup_size"].integer<uint32_t>();
  kernel.kernargSize = node["kernarg_size"].integer<uint32_t>();
  if (auto resources = node.find("resources"))
    kernel.resources = readResources(*resources);

  std::vector<std::string> names;
  for (const Node &argument : node["args"].elements())
    names.push_back(kernel.args.emplace_back(readArgument(argument, kernel.kernargSize)).name);
  for (const Node &condition : node.optionalList("arg_conditions"))
    kernel.argConditions.push_back(condition.formula(names));

  names.clear();
  for (const Node &argument : node.optionalList("workload")) {
    names.push_back(argument["name"].string());
    kernel.workload.push_back({names.back(), argument["type"].string(), readLimits(argument)});
  }
  for (const Node &condition : node.optionalList("workload_conditions"))
    kernel.workloadConditions.push_back(condition.formula(names));

  std::vector<Node> sizes = node["workgroup_size"].triple();
  std::vector<Node> counts = node["workgroups"].triple();
  for (size_t axis = 0; axis < 3; ++axis) {
    kernel.workgroupSize[axis] = sizes[axis].integer<uint16_t>(1);
    kernel.workgroups[axis] = counts[axis].formula(names);
  }
  return kernel;
}

Result<Manifest> readManifest(std::string_view json) try {
  nlohmann::json parsed = nlohmann::json::parse(json);
  Node root(parsed, "manifest");
  if (auto version = root["schema_version"].integer<int64_t>(1); version > manifestSchemaVersion)
    return Failure{"the manifest has schema_version " + std::to_string(version) +
                   ", but this release reads up to " + std::to_string(manifestSchemaVersion) +
                   "; use a newer hrx"};
  Manifest manifest{.compilerVersion = root.stringOr("compiler_version", ""),
                    .llvmVersion = root.stringOr("llvm_version", ""),
                    .codeSha256 = root.stringOr("code_sha256", "")};
  for (const Node &kernel : root["kernels"].elements())
    manifest.kernels.push_back(readKernel(kernel));
  return manifest;
} catch (const nlohmann::json::exception &error) {
  return Failure{std::string("the manifest is not valid JSON: ") + error.what()};
} catch (const std::runtime_error &error) {
  return Failure{error.what()};
}

} // namespace hrx
