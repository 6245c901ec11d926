// Programs, and the ops that launch work.
#include "Records.h"
#include "Views.h"

namespace hrx {

static bool isAddress(const LoomType &type) {
  return type.kind == LoomType::Buffer || type.kind == LoomType::View;
}

/// A view may be passed for a buffer, so a launch's signature does not tell them apart.
static loom::SourceType passedType(MLIRContext *context, const Operand &operand) {
  return (isAddress(operand.type) ? LoomType::buffer() : operand.type).withoutNames(context);
}

static loom::SignatureType launchSignature(MLIRContext *context, ArrayRef<Operand> bracketed,
                                           ArrayRef<Operand> arguments) {
  SmallVector<loom::SourceType> inputs;
  for (const Operand &operand : llvm::concat<const Operand>(bracketed, arguments))
    inputs.push_back(passedType(context, operand));
  return loom::SignatureType::get(context, bracketed.size(), inputs, {});
}

/// The bytes from a view's origin to the end of its last element.
static Value footprint(Parser &p, const Operand &view) {
  Emitter &b = p.b;
  Value zero = b.i64(0), count = b.i64(1), reach = b.i64(1);
  Place place(p, view, SmallVector<Value>(view.type.rank(), zero));
  for (Value extent : place.extents)
    count = b.mul(count, extent);
  if (!view.type.layout && view.type.strides.empty())
    return b.mul(count, view.type.element->bytes());

  for (auto [extent, stride] : llvm::zip(place.extents, place.strides)) {
    Value forwards = b.make<loom::PredicateOp>(loom::PredicateKind::Ge, ValueRange{stride, zero});
    Value checked = b.make<loom::AssumeOp>(stride.getType(), stride, forwards).getResult(0);
    reach = b.add(reach, b.mul(b.add(extent, -1), checked));
  }
  return b.mul(b.select(b.compare(arith::CmpIPredicate::eq, count, 0), zero, reach),
               view.type.element->bytes());
}

namespace {
/// symbol [`[` value,* `]`] `(` value,* `)` `:` [`[` type,* `]`] `(` type,* `)`
struct Launch {
  Launch(Parser &p, StringRef calleeKind) : callee(p.expect(Token::Symbol).name()) {
    if (!p.launchable.contains(callee))
      p.fail(p.op[1], Diag::UndefinedSymbol, calleeKind, callee,
             suggestion(callee, llvm::to_vector(p.launchable.keys()), "@"));
    if (p.at("["))
      p.list("[", "]", [&] { bracketed.push_back(p.operand()); });
    p.list("(", ")", [&] { arguments.push_back(p.operand()); });
    p.expect(":");
    if (!bracketed.empty() || p.at("[")) {
      p.expect("[");
      p.checkTypes(bracketed);
      p.expect("]");
    }
    p.expect("(");
    p.checkTypes(arguments);
    p.expect(")");
    p.demandCount(p.resultTypes().size(), 0, "result types");
    for (Operand &argument : arguments)
      if (argument.type.kind == LoomType::View)
        argument.value = p.b.make<loom::WindowOp>(argument.value, footprint(p, argument));
    promiseDeclared(p);
  }

  void promiseDeclared(Parser &p) {
    // The brackets of a dispatch hold the grid, which no declaration names.
    size_t named = p.op->text == "kernel.dispatch" ? 0 : bracketed.size();
    Operands all(ArrayRef(bracketed).take_front(named));
    all.append(arguments);
    p.promiseDeclared(p.symbolPromises.lookup(callee), all);
    llvm::copy(ArrayRef(all).take_front(named), bracketed.begin());
    llvm::copy(ArrayRef(all).drop_front(named), arguments.begin());
  }

  StringRef callee;
  Operands bracketed;
  Operands arguments;
};
} // namespace

/// The brackets of `kernel.launch` hold a workload, and those of `kernel.dispatch` the grid.
static Operands parseKernelLaunch(Parser &p) {
  Launch launch(p, "kernel");
  for (const Operand &operand : launch.bracketed) {
    if (isAddress(operand.type))
      p.unsupported(*operand.token, "a grid that is read from memory");
    p.demand(operand.type.kind == LoomType::Scalar, "scalars in its brackets", operand.type);
  }
  for (const Operand &operand : launch.arguments)
    p.demand(operand.type.kind == LoomType::Scalar || isAddress(operand.type),
             "scalars and buffers as launch arguments", operand.type);

  SmallVector<Value> workgroups;
  if (p.op->text == "kernel.dispatch") {
    p.demandCount(launch.bracketed.size(), std::min<size_t>(launch.bracketed.size(), 3),
                  "workgroup counts at most");
    for (const Operand &count : std::exchange(launch.bracketed, {})) {
      p.check(count, LoomType::scalar("index"));
      workgroups.push_back(count.value);
    }
    workgroups.resize(3, p.b.i64(1));
  }
  p.b.make<loom::LaunchOp>(launch.callee, p.file,
                           launchSignature(p.context, launch.bracketed, launch.arguments),
                           valuesOf(launch.bracketed), workgroups, valuesOf(launch.arguments));
  return {};
}

static Operands parseProgramLaunch(Parser &p) {
  Launch launch(p, "program");
  SmallVector<Value> inputs = valuesOf(launch.bracketed);
  inputs.append(valuesOf(launch.arguments));
  p.b.make<loom::CallOp>(TypeRange(), launch.callee,
                         launchSignature(p.context, launch.bracketed, launch.arguments), inputs,
                         ValueRange());
  return {};
}

static bool mayLaunch(Operation &op) {
  return isa<loom::LaunchOp, loom::CallOp, loom::ApplyOp>(op) || op.getNumRegions() != 0;
}

/// Makes one child of each call and branch among `ops`, and of each iteration of a loop, whatever
/// they turn out to launch.
static void groupChildren(iterator_range<Block::iterator> ops) {
  auto group = [](Operation *first, Operation *after) {
    Emitter(first).make<loom::BeginGroupOp>(false);
    Emitter(after).make<loom::EndGroupOp>();
  };
  for (Operation &op : llvm::make_early_inc_range(ops)) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      Block &body = *loop.getBody();
      if (llvm::count_if(body, mayLaunch) > 1)
        group(&*llvm::find_if_not(body, llvm::IsaPred<loom::UnrollOp>), body.getTerminator());
      else
        groupChildren(body.without_terminator());
    } else if (mayLaunch(op) && !isa<loom::LaunchOp>(op)) {
      group(&op, op.getNextNode());
    }
  }
}

/// region
static Operands parseGroup(Parser &p) {
  bool isConcurrent = p.op->text.ends_with(".concurrent");
  // Only what follows a `kernel.exit` goes anywhere but at the end of its block.
  if (p.b.getInsertionPoint() != p.b.getInsertionBlock()->end())
    p.fail(*p.op, Diag::OnlyInProgram);
  Operation *begin = p.b.make<loom::BeginGroupOp>(isConcurrent);
  Parser::Scope scope(p);
  int64_t errorsBefore = p.errorCount;
  p.region(*begin->getBlock(),
           p.op->text.starts_with("command.") ? "command.yield" : "kernel.launch.yield", {});
  Operation *end = p.b.make<loom::EndGroupOp>();
  if (isConcurrent && p.errorCount == errorsBefore)
    groupChildren({begin->getIterator(), end->getIterator()});
  return {};
}

/// value `,` string [indices] `:` type
static Operands parseParameter(Parser &p) {
  Operand buffer = p.operand(LoomType::buffer());
  p.expect(",");
  const Token &name = p.peek();
  std::string pattern = p.string();
  SmallVector<Value> indices = p.at("[") ? p.indices() : SmallVector<Value>();
  size_t holes = StringRef(pattern).count("{}");
  if (pattern.empty() ||
      StringRef(pattern).count('{') + StringRef(pattern).count('}') != 2 * holes ||
      llvm::any_of(pattern, [](uint8_t c) { return c < ' '; }))
    p.fail(name, Diag::BadParameter, "a parameter's name", "printable text with no brace but '{}'");
  p.demandCount(indices.size(), holes, holes == 1 ? "index" : "indices");
  p.expect(":");
  Operand view{{}, p.type(), &name};
  p.demand(view.type.kind == LoomType::View, "a view as its result", view.type);
  p.resolve(view.type);
  // For the manifest, the extents of a dense view follow the indices of the name.
  bool isDense = !view.type.layout && view.type.strides.empty();
  if (isDense)
    indices.append(Place(p, view, SmallVector<Value>(view.type.rank())).extents);
  auto parameter = p.b.make<loom::ParameterOp>(buffer.value, pattern, footprint(p, view), indices);
  parameter->setAttr("loom.element", p.b.getStringAttr(view.type.element->name));
  if (isDense)
    parameter->setAttr("loom.dense", p.b.getUnitAttr());
  view.value = parameter;
  return {view};
}

void addCommandOps(OpTable &table) {
  table.add("kernel.launch", "@k[%n](%a) : [T](U)", "Runs a kernel on a workload.",
            parseKernelLaunch);
  table.add("kernel.dispatch", "@k[%x, %y](%a) : [index, index](U)", "Runs a kernel on a grid.",
            parseKernelLaunch);
  table.add({"command.launch", "command.program.launch"}, "@p[%n](%b) : [T](buffer)",
            "Runs another program.", parseProgramLaunch);
  table.add("command.serial", "{ ... }", "Launches in order.", parseGroup);
  table.add("command.concurrent", "{ ... }", "Launches that are promised not to conflict.",
            parseGroup);
  table.add("kernel.launch.serial", "{ ... }", "Launches in order.", parseGroup);
  table.add("kernel.launch.concurrent", "{ ... }", "Launches that are promised not to conflict.",
            parseGroup);
  table.add("command.parameter", R"-(%b, "name.{}"[%i] : VIEW)-", "Named bytes in a buffer.",
            parseParameter);

  // value `:` type `->` `buffer`: all that lies from the parameter's start on.
  table.add("command.parameter.base", "%w : VIEW -> buffer",
            "A parameter's buffer, from its start on.", [](Parser &p) -> Operands {
              Operand view = p.operand();
              p.demand(view.type.kind == LoomType::View, "a view", view.type);
              LoomType result = p.annotationTo(view);
              p.demand(result.kind == LoomType::Buffer, "a buffer as its result", result);
              return {{view.value, result}};
            });
}

/// name modifiers symbol parameters `launch` parameters [where] region
void RecordParser::command() {
  Modifiers given = modifiers();
  auto function = declare<loom::FuncOp>();
  function.setIsProgram(true);
  function.setExported(given.isPublic);
  function.setTargetAttr(given.target);
  Operands parameters = p.parameters();
  p.expect("launch");
  Operands buffers = p.parameters();
  for (const Operand &buffer : buffers)
    if (!isAddress(buffer.type))
      p.fail(*buffer.token, Diag::UnsuitableType, p.op->text,
             "buffers after 'launch', and its scalars before", buffer.type.str());
  function.setSignature(launchSignature(p.context, parameters, buffers));
  parameters.append(buffers);

  SmallVector<Attribute> names, types;
  for (const Operand &parameter : parameters) {
    names.push_back(p.b.getStringAttr(parameter.token->name()));
    types.push_back(p.b.getStringAttr(passedType(p.context, parameter).str()));
  }
  function.setArgNamesAttr(p.b.getArrayAttr(names));
  function.setArgTypesAttr(p.b.getArrayAttr(types));

  Block &block = function.getBody().emplaceBlock();
  p.b.setInsertionPointToEnd(&block);
  p.defineArguments(block, parameters);
  p.whereClause(parameters);
  lastRequirement = block.empty() ? nullptr : &block.back();
  body(block, "command.return", {});
}

} // namespace hrx
