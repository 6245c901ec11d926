// Buffers, and the views that are laid over them.
#include "Views.h"
#include "StrideClaims.h"

namespace hrx {

Place::Place(Parser &p, const Operand &view, SmallVector<Value> position)
    : view(view), indices(std::move(position)), p(p) {
  const LoomType &type = view.type;
  p.demand(type.kind == LoomType::View, "a view", type);
  p.demandCount(indices.size(), type.rank(), type.rank() == 1 ? "index" : "indices");
  extents = materialize(p.b, type.extents);

  strides.resize(type.rank());
  Value dense = p.b.i64(1);
  for (size_t axis : llvm::reverse(llvm::seq(type.rank()))) {
    Value implied = type.windowStrides.empty() ? dense : type.windowStrides[axis];
    if (type.layout)
      strides[axis] = p.b.make<loom::LayoutStrideOp>(type.layout, implied, axis, type.rank());
    else
      strides[axis] = type.strides.empty() ? implied : p.b.i64(type.strides[axis]);
    if (axis != 0)
      dense = p.b.mul(dense, extents[axis]);
  }
}

void Place::parseLaneOffsets() {
  p.expect("[");
  laneOffsets = p.operand();
  p.expect("]");
  demandVector(p, *laneOffsets, loom::Integer | loom::Index);
}

Value Place::address() const {
  return p.b.make<loom::ElementOp>(view.value, indices, extents, strides,
                                   view.type.element->bytes());
}

void Place::demandAccessed(const LoomType &type) const {
  StringRef element = view.type.element->name;
  if (!p.op->text.starts_with("vector."))
    return p.demand(sameType(type, elementType()), "the view's element type, " + element, type);
  p.demand(type.kind == LoomType::Vector && type.element == view.type.element,
           "a vector of the view's element type, " + element, type);
  p.demand((laneOffsets ? 1 : type.rank()) <= view.type.rank(), "no more axes than its view has",
           type);
  if (laneOffsets)
    p.check(*laneOffsets, laneOffsets->type.withShape(type.extents));
}

unsigned Place::alignment() const {
  return view.type.alignment ? view.type.alignment : view.type.element->bytes();
}

SmallVector<StringRef> withCacheHints(ArrayRef<StringRef> own) {
  SmallVector<StringRef> keys(own);
  keys.append({"cache_scope", "cache_temporal"});
  return keys;
}

DictionaryAttr cacheHintsOf(const Dictionary &options) {
  return options.attributes(withCacheHints());
}

int64_t checkAlignment(Parser &p, const Token &token, int64_t alignment) {
  if (alignment <= 0 || !llvm::isPowerOf2_64(alignment) || alignment > (1 << 30))
    p.fail(token, Diag::BadParameter, "an alignment", "a power of two");
  return alignment;
}

int64_t parseAlignment(Parser &p) {
  p.expect("align");
  p.expect("(");
  const Token &token = p.peek();
  int64_t alignment = checkAlignment(p, token, p.integer());
  p.expect(")");
  return alignment;
}

static int64_t alignmentEntry(Parser &p, const Dictionary &options, StringRef key) {
  return checkAlignment(p, options.token(key),
                        loom::integerValue(options.attribute(key)).value_or(0));
}

/// December: `<` space `>` alignment value `:` `buffer`.  June: value dictionary `:` `buffer`.
static Operands parseAlloca(Parser &p) {
  StringRef label = p.op[-1].text == "=" ? p.op[-2].name() : "";
  const Token *space = nullptr;
  int64_t alignment = 0;
  if (p.accept("<")) {
    space = &p.expect(Token::Word);
    p.expect(">");
    alignment = parseAlignment(p);
  }
  Operand bytes = p.operand(LoomType::scalar("offset"));
  if (!space) {
    Dictionary options(p, {"base_alignment", "memory_space"});
    space = &options.token("memory_space");
    alignment = alignmentEntry(p, options, "base_alignment");
  }
  auto chosen = p.keyword<loom::MemorySpace>(*space, "space to allocate in");
  p.expect(":");
  p.expect("buffer");
  if (chosen == loom::MemorySpace::Global)
    return {{p.b.make<loom::TemporaryOp>(label, bytes.value, alignment), LoomType::buffer()}};
  return {{p.b.make<loom::AllocaOp>(chosen, bytes.value, alignment), LoomType::buffer()}};
}

/// value,+ [dictionary] `:` `buffer`,+
static Operands parseBufferPromise(Parser &p) {
  bool noalias = p.op->text == "buffer.assume.noalias";
  Operands buffers = p.operands();
  int64_t alignment =
      noalias ? 1 : alignmentEntry(p, Dictionary(p, {"minimum_alignment"}), "minimum_alignment");
  p.annotation(buffers);
  for (Operand &buffer : buffers) {
    p.check(buffer, LoomType::buffer());
    buffer.value = p.b.make<loom::BufferAssumeOp>(buffer.value, alignment, noalias);
  }
  return buffers;
}

/// A buffer's space follows from where it comes from, so this promise adds nothing.
static Operands parseMemorySpacePromise(Parser &p) {
  const Token *space = nullptr;
  if (p.accept("<")) {
    space = &p.expect(Token::Word);
    p.expect(">");
  }
  Operand buffer = p.operand(LoomType::buffer());
  if (!space)
    space = &Dictionary(p, {"memory_space"}).token("memory_space");
  p.choose(
      *space, "memory space",
      {"unknown", "global", "workgroup", "private", "constant", "host", "descriptor", "generic"});
  p.annotation(buffer);
  return {buffer};
}

/// `[` (alignment value),* `]` `:` `offset`. Gives the total first.
static Operands parsePack(Parser &p) {
  LoomType offset = LoomType::scalar("offset");
  Value end = p.b.i64(0);
  int64_t largest = 1;
  auto roundUp = [&](int64_t alignment) {
    return p.b.mask(p.b.add(end, alignment - 1), -alignment);
  };
  Operands results;
  p.list("[", "]", [&] {
    int64_t alignment = parseAlignment(p);
    largest = std::max(largest, alignment);
    results.push_back({roundUp(alignment), offset});
    end = p.b.add(results.back().value, p.operand(offset).value);
  });
  p.expect(":");
  p.expect("offset");
  results.insert(results.begin(), {roundUp(largest), offset});
  return results;
}

static LoomType parseDerivedView(Parser &p, const Operand &source) {
  LoomType result = p.annotationTo(source);
  p.demand(result.kind == LoomType::View, "a view as its result", result);
  p.demand(source.type.kind == LoomType::Buffer ||
               (result.element == source.type.element && result.rank() == source.type.rank()),
           "a result with its operand's rank and element type", result);
  return result;
}

Value parseByteAddress(Parser &p) {
  Operand buffer = p.operand(LoomType::buffer());
  p.expect("[");
  Operand bytes = p.operand(LoomType::scalar("offset"));
  p.expect("]");
  return p.b.make<loom::AdvanceOp>(buffer.value, bytes.value);
}

/// `<` kind `>` place [dictionary] `:` type. Traps unless what would be accessed is in the view.
static Operands parseAccessAssertion(Parser &p) {
  p.expect("<");
  p.choose("kind of access", {"read", "write", "read_write"});
  p.expect(">");
  Place place(p);
  Dictionary options(p, {"static_extents"});
  p.annotation(place.view);
  SmallVector<int64_t> spans(place.indices.size(), 1);
  if (options.has("static_extents")) {
    const Token &next = p.peek();
    p.rewind(options.token("static_extents"));
    spans = p.integerList();
    p.rewind(next);
    p.demandCount(spans.size(), place.indices.size(), "extents");
  }
  for (auto [index, extent, span] : llvm::zip(place.indices, place.extents, spans))
    p.b.make<loom::AssertOp>(p.b.make<loom::PredicateOp>(
        loom::PredicateKind::Range, ValueRange{index, p.b.i64(0), p.b.sub(extent, p.b.i64(span))}));
  return {};
}

/// value `:` type `->` type. `sanitizer.assert.layout` traps unless both have the same extents
/// and strides.
static Operands parseRefinement(Parser &p) {
  Operand view = p.accessedOperand();
  p.demand(view.type.kind == LoomType::View, "a view", view.type);
  Operand refined{view.value, parseDerivedView(p, view), view.token};
  p.resolve(refined.type);
  if (p.op->text == "view.refine") {
    refined.type.windowStrides = view.type.windowStrides;
    refined.value = promiseStrides(p, view, refined);
    return {refined};
  }
  SmallVector<Value> origin(view.type.rank(), p.b.i64(0));
  Place before(p, view, origin), after(p, refined, origin);
  for (auto sizes : {&Place::extents, &Place::strides})
    for (auto [actual, claimed] : llvm::zip(before.*sizes, after.*sizes))
      p.b.make<loom::AssertOp>(p.b.compare(arith::CmpIPredicate::eq, actual, claimed));
  return {refined};
}

void addBufferOps(OpTable &table) {
  table.add("buffer.alloca", "<workgroup> align(16) %bytes : buffer",
            "Allocates. Also `<private>`, and `<global>` in a program.", parseAlloca);
  table.add("buffer.assume.noalias", "%b, ... : buffer, ...",
            "The same buffers, promised not to overlap.", parseBufferPromise);
  table.add("buffer.assume.alignment", "%b, ... {minimum_alignment = 16} : buffer, ...",
            "The same buffers, promised to be aligned.", parseBufferPromise);
  table.add("buffer.assume.memory_space", "<global> %b : buffer", "The same buffer.",
            parseMemorySpacePromise);
  table.add("buffer.pack", "[align(4) %n, ...] : offset",
            "Lays out ranges: the total size, then each start.", parsePack);

  table.add("buffer.assume.same_root", "%a, %b : buffer", "The first buffer.",
            [](Parser &p) -> Operands {
              Operands buffers = p.operands(2);
              p.annotation(buffers[0]);
              for (const Operand &buffer : buffers)
                p.check(buffer, LoomType::buffer());
              return {buffers[0]};
            });

  table.add("buffer.view", "%b[%bytes] : buffer -> VIEW", "A typed window on a buffer.",
            [](Parser &p) -> Operands {
              const Token &buffer = p.peek();
              Value origin = parseByteAddress(p);
              return {{origin, parseDerivedView(p, p.lookup(buffer))}};
            });

  table.add("buffer.load.i8.u", "%b[%bytes]", "Loads a byte into an i32.",
            [](Parser &p) -> Operands {
              Value byte = p.b.make<loom::LoadOp>(p.b.getI8Type(), parseByteAddress(p), Value(), 1);
              return {{p.b.resize(byte, 32), LoomType::scalar("i32")}};
            });

  table.add("buffer.store.i8", "%x, %b[%bytes]", "Stores the low byte of an i32.", [](Parser &p) {
    Value byte = p.b.resize(p.operand(LoomType::scalar("i32")).value, 8);
    p.expect(",");
    p.b.make<loom::StoreOp>(byte, parseByteAddress(p), Value(), 1);
    return Operands();
  });

  // Not an element's address: the origin of a view that nothing reads may lie anywhere.
  table.add("view.subview", "%w[%i] : VIEW -> VIEW", "A window on a view.",
            [](Parser &p) -> Operands {
              Place place(p);
              Value elements = p.b.i64(0);
              for (auto [index, stride] : llvm::zip(place.indices, place.strides))
                elements = p.b.add(elements, p.b.mul(index, stride));
              Value bytes = p.b.mul(elements, place.view.type.element->bytes());
              LoomType window = parseDerivedView(p, place.view);
              window.windowStrides.assign(place.strides);
              return {{p.b.make<loom::AdvanceOp>(place.view.value, bytes), window}};
            });

  table.add("view.refine", "%w : VIEW -> VIEW", "The same view, with another type.",
            parseRefinement);
  table.add("sanitizer.assert.layout", "%w : VIEW -> VIEW", "Traps if extents or strides differ.",
            parseRefinement);
  table.add("sanitizer.assert.access", "<read> %w[%i] : VIEW", "Traps outside the view.",
            parseAccessAssertion);
}

} // namespace hrx
