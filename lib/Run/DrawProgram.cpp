// A program's dependency graph, for Graphviz.
#include "Bindings.h"
#include "hrx/Artifact/Selection.h"
#include "hrx/Host/ScalarText.h"
#include "hrx/Support/File.h"
#include "hrx/Support/Join.h"

#include <numeric>
#include <ostream>
#include <set>

namespace hrx::run {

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

/// Empty if it depends on an argument that is not given.
using Known = std::optional<int64_t>;

/// The values of the names that some formulas are over.
class Scope {
public:
  /// Formulas see an `iN` sign-extended, however it is written.
  void add(Known value, const std::string &typeName = "i64") {
    const DataType *type = findArgumentType(typeName);
    unsigned spare = type && type->isInteger() && type->bits != 1 ? 64 - type->bits : 0;
    if (!value)
      unknown.push_back(values.size());
    values.push_back(value.value_or(0) << spare >> spare);
  }

  Known evaluate(const Formula &formula) const {
    if (std::ranges::any_of(unknown, [&](size_t name) { return formula.reads(name); }))
      return std::nullopt;
    Result<int64_t> value = formula.evaluate(values);
    return value ? Known(*value) : std::nullopt;
  }

private:
  std::vector<int64_t> values;
  std::vector<size_t> unknown;
};

class Drawing {
public:
  Drawing(const Manifest &manifest, const ProgramEntry &program)
      : program(program), kernels(kernelsFor(manifest, program)),
        owners(program.args.size() + program.temporaries.size()) {
    std::iota(owners.begin(), owners.end(), 0);
  }

  Status bind(const RunRequest::Texts &given) {
    Signature signature("program '" + program.name + "'", program.args);
    std::vector<Known> values(program.args.size());
    for (const auto &[name, text] : given) {
      size_t position = positionOf(name);
      if (std::ranges::count(program.parameters, name.substr(name.find(':') + 1),
                             &ProgramParameter::name) == 0)
        HRX_TRY(signature.check(name, "argument"));
      if (position < program.args.size())
        if (Status status = bind(position, text, signature, values[position]); !status)
          return Failure{"argument '" + name + "': " + status.failure().message};
    }
    for (size_t position = 0; position < values.size(); ++position)
      arguments.add(values[position], program.args[position].type);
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
    Known firstInRange;
    /// From the start of the buffer, where they are known.
    std::optional<__int128> begin, end;
    /// Otherwise it may well end sooner.
    bool isExact = false;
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

  Status bind(size_t position, const std::string &text, const Signature &signature, Known &known) {
    const std::string &type = program.args[position].type;
    if (type != "buffer") {
      Result<hrx_value> value = parseScalar(type, text);
      HRX_TRY(value);
      if (value->kind == HRX_VALUE_INTEGER)
        known = value->as.integer;
    } else if (std::optional<std::string> owner = aliasedName(text)) {
      HRX_TRY(signature.buffers().check(*owner, "buffer"));
      owners[position] = positionOf(*owner);
    }
    return {};
  }

  std::array<Known, 3> gridOf(const ProgramLaunch &launch, const KernelEntry &kernel) const {
    Scope workload;
    for (size_t i = 0; i < launch.workload.size(); ++i)
      workload.add(arguments.evaluate(launch.workload[i]), kernel.workload[i].type);
    std::array<Known, 3> grid;
    for (size_t axis = 0; axis < grid.size(); ++axis)
      grid[axis] = launch.workgroups.empty() ? workload.evaluate(kernel.workgroups[axis])
                                             : arguments.evaluate(launch.workgroups[axis]);
    return grid;
  }

  /// The kernel's `launchNames`.
  Scope scopeOf(const ProgramLaunch &launch, const KernelEntry &kernel,
                const std::array<Known, 3> &grid) const {
    Scope scope;
    for (size_t i = 0; i < launch.args.size(); ++i) {
      const auto *formula = std::get_if<Formula>(&launch.args[i]);
      scope.add(formula ? arguments.evaluate(*formula) : 0, kernel.args[i].type);
    }
    for (size_t axis = 0; axis < kernel.gridNames.size(); ++axis)
      scope.add(grid[axis]);
    for (const NamedFormula &term : kernel.terms)
      scope.add(scope.evaluate(term.value));
    return scope;
  }

  /// The bytes from `first` up to `last` of what a launch is given.
  Touch touchOf(const BufferRange &range, bool writes, Known first, Known last) const {
    Known offset = arguments.evaluate(range.offset);
    Known size = range.size ? arguments.evaluate(*range.size) : INT64_MAX;
    Touch touch{&range, writes, first ? Known(std::max<int64_t>(*first, 0)) : std::nullopt};
    if (offset && touch.firstInRange)
      touch.begin = __int128{*offset} + *touch.firstInRange;
    // Either bound is enough to keep two launches apart.
    if (offset && (last || size))
      touch.end = __int128{*offset} + std::min(last.value_or(INT64_MAX), size.value_or(INT64_MAX));
    touch.isExact = touch.begin && last && size;
    return touch;
  }

  Node nodeOf(const ProgramLaunch &launch) const {
    const KernelEntry &kernel = *kernels.at(launch.kernel);
    Node node{.follows = std::vector<bool>(nodes.size())};
    Known truth = launch.condition ? arguments.evaluate(*launch.condition) : 1;
    std::array<Known, 3> grid = gridOf(launch, kernel);
    if (truth == 0 || std::ranges::count(grid, Known(0)) != 0)
      return {.happens = Certainty::Never};
    node.happens = truth ? Certainty::Always : Certainty::Perhaps;
    Scope scope = scopeOf(launch, kernel, grid);
    for (size_t i = 0; i < launch.args.size(); ++i) {
      const KernelArgument &argument = kernel.args[i];
      if (argument.access == Access::None)
        continue;
      const auto &range = std::get<BufferRange>(launch.args[i]);
      if (argument.mayRanges.empty())
        node.touches.push_back(touchOf(range, argument.access != Access::Read, 0, INT64_MAX));
      for (const TouchedRange &part : argument.mayRanges)
        node.touches.push_back(
            touchOf(range, part.writes, scope.evaluate(part.begin), scope.evaluate(part.end)));
    }
    return node;
  }

  Certainty conflict(const Touch &a, const Touch &b) const {
    if (owners[a.range->buffer] != owners[b.range->buffer] || !(a.writes || b.writes))
      return Certainty::Never;
    for (const Touch *earlier : {&a, &b})
      for (const Touch *later : {&a, &b})
        if (earlier->end && *earlier->end <= later->begin.value_or(0))
          return Certainty::Never;
    auto isWholeBuffer = [](const Touch &touch) {
      return touch.isExact && touch.begin == 0 && touch.end == INT64_MAX;
    };
    bool startTogether = a.firstInRange && a.firstInRange == b.firstInRange &&
                         a.range->offset.text() == b.range->offset.text();
    return (a.isExact && b.isExact) || startTogether || isWholeBuffer(a) || isWholeBuffer(b)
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
  Scope arguments;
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

} // namespace hrx::run
