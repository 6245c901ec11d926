// A program's dependency graph, for Graphviz.
#include "Bindings.h"
#include "hrx/Artifact/File.h"
#include "hrx/Artifact/Join.h"
#include "hrx/Artifact/Selection.h"
#include "hrx/Host/ScalarText.h"

#include <numeric>
#include <ostream>
#include <set>

namespace hrx::host {

/// Graphviz reads escapes and HTML entities even in quotes.
static std::string dotString(std::string_view text) {
  std::string escaped;
  for (char c : text)
    escaped += c == '\n'               ? "\\n"
               : c == '&'              ? "&amp;"
               : c == '"' || c == '\\' ? std::string{'\\', c}
                                       : std::string{uint8_t(c) < ' ' ? '?' : c};
  return '"' + escaped + '"';
}

namespace {
enum class Certainty : uint8_t { Never, Perhaps, Always };

class Drawing {
public:
  Drawing(const Manifest &manifest, const ProgramEntry &program)
      : program(program), kernels(kernelsFor(manifest, program)), values(program.args.size()),
        isGiven(program.args.size()), owners(program.args.size() + program.temporaries.size()) {
    std::iota(owners.begin(), owners.end(), 0);
  }

  Status bind(const RunRequest::Texts &given) {
    Signature signature("program '" + program.name + "'", program.args);
    for (const auto &[name, text] : given) {
      size_t position = positionOf(name);
      if (std::ranges::count(program.parameters, name.substr(name.find(':') + 1),
                             &ProgramParameter::name) == 0)
        HRX_TRY(signature.check(name, "argument"));
      if (position < program.args.size())
        if (Status status = bind(position, text, signature); !status)
          return Failure{"argument '" + name + "': " + status.failure().message};
    }
    return {};
  }

  void draw(std::ostream &out) {
    out << "digraph " << dotString(program.name) << " {\n  node [shape=box];\n";
    for (const ProgramLaunch &launch : program.launches) {
      size_t number = nodes.size();
      const Node &node = nodes.emplace_back(nodeOf(launch));
      if (node.happens == Certainty::Never)
        continue;
      std::string label = std::to_string(number) + ": " + launch.kernel;
      if (launch.condition && node.happens == Certainty::Perhaps)
        label += "\nif " + launch.condition->text();
      out << "  " << number << " [label=" << dotString(label) << styleOf(node.happens) << "];\n";
      drawEdgesInto(number, out);
    }
    out << "}\n";
  }

private:
  struct Touch {
    const BufferRange *range;
    bool writes;
    /// Empty if they depend on an argument that is not given.
    std::optional<std::pair<__int128, __int128>> bounds;
  };
  struct Node {
    Certainty happens = Certainty::Always;
    std::vector<Touch> touches;
    /// For each earlier launch, whether the edges so far are sure to put it first.
    std::vector<bool> follows;
  };

  static const char *styleOf(Certainty certainty) {
    return certainty == Certainty::Perhaps ? ", style=dashed" : "";
  }

  size_t positionOf(const std::string &name) const {
    return std::ranges::find(program.args, name, &ProgramArgument::name) - program.args.begin();
  }

  Status bind(size_t position, const std::string &text, const Signature &signature) {
    const std::string &type = program.args[position].type;
    if (type != "buffer") {
      Result<hrx_value> value = parseScalar(type, text);
      HRX_TRY(value);
      isGiven[position] = value->kind == HRX_VALUE_INTEGER;
      // Formulas see an `iN` sign-extended, however it is written.
      unsigned spare = type == "i1" ? 0 : 64 - findArgumentType(type)->bits;
      values[position] = isGiven[position] ? value->as.integer << spare >> spare : 0;
    } else if (std::optional<std::string> owner = aliasedName(text)) {
      HRX_TRY(signature.buffers().check(*owner, "buffer"));
      owners[position] = positionOf(*owner);
    }
    return {};
  }

  std::optional<int64_t> evaluate(const Formula &formula) const {
    for (size_t position = 0; position < values.size(); ++position)
      if (!isGiven[position] && formula.reads(position))
        return std::nullopt;
    Result<int64_t> value = formula.evaluate(values);
    return value ? std::optional(*value) : std::nullopt;
  }

  Node nodeOf(const ProgramLaunch &launch) const {
    Node node{.follows = std::vector<bool>(nodes.size())};
    if (std::optional<int64_t> truth = launch.condition ? evaluate(*launch.condition) : 1;
        truth.value_or(0) == 0)
      node.happens = truth ? Certainty::Never : Certainty::Perhaps;
    for (size_t i = 0; i < launch.args.size() && node.happens != Certainty::Never; ++i) {
      Access access = kernels.at(launch.kernel)->args[i].access;
      if (access == Access::None)
        continue;
      const auto &range = std::get<BufferRange>(launch.args[i]);
      Touch &touch = node.touches.emplace_back(Touch{&range, access != Access::Read});
      std::optional<int64_t> offset = evaluate(range.offset);
      std::optional<int64_t> size = range.size ? evaluate(*range.size) : INT64_MAX;
      if (offset && size)
        touch.bounds = {*offset, __int128{*offset} + *size};
    }
    return node;
  }

  Certainty conflict(const Touch &a, const Touch &b) const {
    if (owners[a.range->buffer] != owners[b.range->buffer] || !(a.writes || b.writes))
      return Certainty::Never;
    if (a.bounds && b.bounds)
      return std::max(a.bounds->first, b.bounds->first) <
                     std::min(a.bounds->second, b.bounds->second)
                 ? Certainty::Always
                 : Certainty::Never;
    auto isWhole = [](const Touch &touch) {
      return !touch.range->size && touch.range->offset.text() == "0";
    };
    return isWhole(a) || isWhole(b) || a.range->offset.text() == b.range->offset.text()
               ? Certainty::Always
               : Certainty::Perhaps;
  }

  /// Leaves out an edge that others imply.
  void drawEdgesInto(size_t number, std::ostream &out) {
    Node &node = nodes[number];
    for (size_t earlier = number; earlier-- > 0;) {
      if (node.follows[earlier])
        continue;
      bool isPromised = program.launches[number].isConcurrentWith(earlier);
      Certainty needed = Certainty::Never;
      std::set<std::string_view> buffers;
      for (const Touch &theirs : nodes[earlier].touches)
        for (const Touch &own : node.touches)
          if (Certainty found = conflict(theirs, own);
              found != Certainty::Never &&
              (!isPromised || theirs.range->buffer != own.range->buffer)) {
            needed = std::max(needed, found);
            buffers.insert(program.bufferName(owners[own.range->buffer]));
          }
      if (needed == Certainty::Never)
        continue;
      out << "  " << earlier << " -> " << number << " [label=" << dotString(joinText(buffers))
          << styleOf(needed) << "];\n";
      if (std::min(needed, nodes[earlier].happens) == Certainty::Always)
        for (size_t before = 0; before < earlier; ++before)
          node.follows[before] = node.follows[before] || nodes[earlier].follows[before];
      node.follows[earlier] = needed == Certainty::Always;
    }
  }

  const ProgramEntry &program;
  std::map<std::string_view, const KernelEntry *> kernels;
  std::vector<int64_t> values;
  std::vector<bool> isGiven;
  /// For each buffer, the one whose bytes it shares; itself by default.
  std::vector<size_t> owners;
  std::vector<Node> nodes;
};
} // namespace

Status drawProgram(const RunRequest &request, std::ostream &out) {
  Result<std::string> file = readWholeFile(request.file);
  HRX_TRY(file);
  Result<std::vector<CodeObject>> objects = readCodeObjects(*file);
  if (!objects)
    return Failure{request.file + ": " + objects.failure().message};
  const Manifest &manifest = objects->front().manifest;
  Result<const ProgramEntry *> program = selectProgram(manifest, request.program, request.variant);
  HRX_TRY(program);
  Drawing drawing(manifest, **program);
  HRX_TRY(drawing.bind(request.arguments));
  drawing.draw(out);
  return {};
}

} // namespace hrx::host
