// Ranges of bytes: read-only data, copies, fills and comparisons.
#include "Views.h"

namespace hrx {

using arith::CmpIPredicate;

Global parseData(Parser &p) {
  Global data{LoomType::buffer()};
  if (p.at("align"))
    data.alignment = parseAlignment(p);
  bool isText = p.choose("kind of data", {"bytes", "utf8"}) == 1;
  p.expect("(");
  const Token &token = p.peek();
  std::string written = p.string(), bytes;
  if (!isText && (written.size() % 2 != 0 || !llvm::tryGetFromHex(written, bytes)))
    p.fail(token, Diag::BadParameter, "the data", "pairs of hexadecimal digits");
  p.expect(")");
  data.value = p.b.getStringAttr(isText ? written : bytes);
  return data;
}

static Operands valueOf(Parser &p, const Global &global) {
  p.expect(":");
  demandResult(p, p.type(), global.type);
  if (auto bytes = dyn_cast<StringAttr>(global.value))
    return {{p.b.make<loom::DataOp>(bytes, p.b.getI64IntegerAttr(global.alignment)), global.type}};
  return {{p.b.constant(global.type.lower(p.context), cast<TypedAttr>(global.value)), global.type}};
}

/// symbol `:` type
static Operands parseGlobalLoad(Parser &p) {
  const Token &symbol = p.expect(Token::Symbol);
  auto global = p.globals.find(symbol.name());
  if (global == p.globals.end()) {
    p.expect(":");
    LoomType type = p.type();
    std::string hint = suggestion(symbol.name(), llvm::to_vector(p.globals.keys()), "@");
    p.b.setLoc(p.locate(symbol));
    return {{p.b.make<loom::UndefinedOp>(type.lower(p.context), symbol.name(), hint), type}};
  }
  if (const std::optional<Unsupported> &lack = global->second.lack)
    throw Unsupported{p.locate(symbol), lack->feature, lack->reason};
  return valueOf(p, global->second);
}

static Value parseLength(Parser &p) {
  p.expect(",");
  return p.operand(LoomType::scalar("offset")).value;
}

/// Covers `length` bytes with pieces of 16, and then of one.
static void forEachPiece(Parser &p, Value length, function_ref<void(Value, VectorType)> visit) {
  Emitter &b = p.b;
  Value start = b.i64(0);
  for (int64_t width : {16, 1}) {
    Value end = b.mask(length, -width);
    auto loop = b.make<scf::ForOp>(start, end, b.i64(width));
    // A program that reaches the loop is refused in the name of the source's op.
    loop->setAttr("loom.expands", b.getStringAttr(p.op->text));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    visit(loop.getInductionVar(), VectorType::get(width, b.getI8Type()));
    start = end;
  }
}

static Value loadBytes(Emitter &b, Type type, Value origin, Value position) {
  return b.make<loom::LoadOp>(type, b.make<loom::AdvanceOp>(origin, position), Value(), 1);
}

static void storeBytes(Emitter &b, Value bytes, Value origin, Value position) {
  b.make<loom::StoreOp>(bytes, b.make<loom::AdvanceOp>(origin, position), Value(), 1);
}

/// address `,` address `,` length
static Operands parseCopy(Parser &p) {
  Value source = parseByteAddress(p);
  p.expect(",");
  Value target = parseByteAddress(p);
  forEachPiece(p, parseLength(p), [&](Value position, VectorType piece) {
    storeBytes(p.b, loadBytes(p.b, piece, source, position), target, position);
  });
  return {};
}

/// value `,` address `,` length `:` type. The last copy of the pattern may be partial.
static Operands parseFill(Parser &p) {
  Operand pattern = p.operand();
  p.expect(",");
  Value target = parseByteAddress(p);
  Value length = parseLength(p);
  p.annotation(pattern);
  p.demand(pattern.type.isScalar(loom::FixedWidth) && pattern.type.element->bits >= 8,
           "an integer or float of a byte or more", pattern.type);
  Emitter &b = p.b;
  unsigned bits = pattern.type.element->bits;
  Value word = b.reinterpret(pattern.value, b.getIntegerType(bits));
  forEachPiece(p, length, [&](Value position, VectorType piece) {
    Value bytes;
    if (piece.getNumElements() == 1) {
      Value shift = b.resize(b.mask(b.mul(position, 8), bits - 1), bits);
      bytes = b.resize(b.make<arith::ShRUIOp>(word, shift), 8);
    } else {
      bytes = b.splat(word, VectorType::get(8 * piece.getNumElements() / bits, word.getType()));
    }
    storeBytes(b, bytes, target, position);
  });
  return {};
}

/// address `,` address `,` length. Gives -1, 0 or 1, by the first unsigned bytes that differ.
static Operands parseCompare(Parser &p) {
  Value left = parseByteAddress(p);
  p.expect(",");
  Value right = parseByteAddress(p);
  Value length = parseLength(p);
  Emitter &b = p.b;
  auto loop = b.make<scf::WhileOp>(
      TypeRange{b.getI64Type(), b.getI32Type()}, ValueRange{b.i64(0), b.i32(0)},
      [&](OpBuilder &nested, Location location, ValueRange state) {
        Emitter test(location, nested);
        test.make<scf::ConditionOp>(
            test.make<arith::AndIOp>(test.compare(CmpIPredicate::slt, state[0], length),
                                     test.compare(CmpIPredicate::eq, state[1], 0)),
            state);
      },
      [&](OpBuilder &nested, Location location, ValueRange state) {
        Emitter step(location, nested);
        Value x = loadBytes(step, step.getI8Type(), left, state[0]);
        Value y = loadBytes(step, step.getI8Type(), right, state[0]);
        Value order = step.select(step.compare(CmpIPredicate::ult, x, y), step.i32(-1),
                                  step.resize(step.compare(CmpIPredicate::ne, x, y), 32));
        step.make<scf::YieldOp>(ValueRange{step.add(state[0], 1), order});
      });
  return {{loop.getResult(1), LoomType::scalar("i32")}};
}

static const LoomType asyncToken{.kind = LoomType::Handle, .name = "kernel.async.token"};
static const LoomType asyncGroup{.kind = LoomType::Handle, .name = "kernel.async.group"};

/// `->` handle
static Operands finishHandle(Parser &p, const LoomType &handle) {
  p.expect("->");
  p.expect(handle.name);
  return {{p.b.integer(handle.lower(p.context), 0), handle}};
}

/// The vector that holds all of a view but its first `skipped` axes.
static LoomType footprint(Parser &p, const LoomType &view, size_t skipped) {
  p.demand(view.kind == LoomType::View && view.rank() > skipped && view.element->bits >= 8,
           "a view of " + Twine(skipped + 1) + " or more axes, with elements of whole bytes", view);
  LoomType vector{LoomType::Vector, view.element};
  for (const Extent &extent : llvm::drop_begin(view.extents, skipped)) {
    p.demand(!extent.name && extent.size > 0, "a view of a fixed size", view);
    vector.extents.push_back(extent);
  }
  p.fixShape(*p.op, vector);
  return vector;
}

/// value `to` value [`,` value] dictionary `:` type `to` type [`,` `i1`] `->` token
///
/// The transfer is made at once, so that waiting for it has nothing left to do.
static Operands parseTransfer(Parser &p) {
  bool gathers = p.op->text.contains(".gather");
  Operand source = p.accessedOperand();
  p.expect("to");
  Operands rest;
  p.list([&] { rest.push_back(p.accessedOperand()); });
  bool isMasked = p.op->text.ends_with(".mask");
  p.demandCount(rest.size(), isMasked ? 2 : 1, isMasked ? "operands" : "operand");
  Dictionary options(p, withCacheHints({"direction"}));
  if (!gathers)
    p.choose(options.token("direction"), "direction",
             {"global_to_workgroup", "workgroup_to_global"});
  p.annotation(source);
  p.expect("to");
  p.checkTypes(rest);
  if (rest.size() == 2)
    p.check(rest[1], LoomType::scalar("i1"));

  const Operand &target = rest[0];
  LoomType loaded = footprint(p, source.type, 0), stored = footprint(p, target.type, gathers);
  auto bytes = [](const LoomType &type) { return type.lanes() * type.element->bytes(); };
  p.demand(gathers ? bytes(stored) >= bytes(loaded) : bytes(stored) == bytes(loaded),
           gathers ? "a slot that holds its source" : "a destination of its source's size",
           target.type);
  Emitter &b = p.b;
  auto transfer = [&] {
    SmallVector<Value> origin(source.type.rank(), b.i64(0));
    Value data = accessVector(b, Place(p, source, origin), loaded);
    if (bytes(stored) > bytes(loaded)) {
      Type padded = VectorType::get(bytes(stored), b.getI8Type());
      SmallVector<Value> lanes =
          b.lanes(b.reinterpret(data, VectorType::get(bytes(loaded), b.getI8Type())));
      lanes.resize(bytes(stored), b.integer(b.getI8Type(), 0));
      data = b.fromLanes(padded, lanes);
    }
    origin.assign(target.type.rank(), b.i64(0));
    if (gathers)
      origin.front() = b.make<loom::QueryOp>(loom::QueryKind::LaneId);
    return accessVector(b, Place(p, target, origin), stored,
                        b.reinterpret(data, stored.lower(p.context)));
  };
  rest.size() == 2 ? b.guarded(rest[1].value, {}, transfer) : transfer();
  return finishHandle(p, asyncToken);
}

void addByteOps(OpTable &table) {
  table["global.load"] = parseGlobalLoad;
  table["buffer.constant"] = [](Parser &p) { return valueOf(p, parseData(p)); };
  table["buffer.length"] = [](Parser &p) -> Operands {
    return {{p.b.make<loom::LengthOp>(p.operand(LoomType::buffer()).value),
             LoomType::scalar("offset")}};
  };
  table["buffer.copy"] = parseCopy;
  table["buffer.fill"] = parseFill;
  table["buffer.compare"] = parseCompare;

  for (StringRef name : {"kernel.async.copy", "kernel.async.copy.mask", "kernel.async.gather",
                         "kernel.async.gather.mask"})
    table[name] = parseTransfer;

  table["kernel.async.group"] = [](Parser &p) {
    if (p.at(Token::Value)) {
      Operands tokens = p.operands();
      p.annotation(tokens);
      for (const Operand &token : tokens)
        p.check(token, asyncToken);
    }
    return finishHandle(p, asyncGroup);
  };

  table["kernel.async.wait"] = [](Parser &p) {
    Operand group = p.operand(asyncGroup);
    Dictionary(p, {"newer_groups"}).integer("newer_groups", 0, UINT16_MAX);
    p.annotation(group);
    return Operands();
  };
}

} // namespace hrx
