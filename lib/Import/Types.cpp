// Reading and checking types.
#include "Encodings.h"

#include "hrx/Dialect/Encodings.h"
#include "hrx/Dialect/Limits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace hrx {

static constexpr StringRef handleTypes[] = {"kernel.async.token", "kernel.async.group",
                                            "kernel.barrier.phase"};
/// For a check with any size. It suits most ops, and is cheap for those that expand by lane.
static constexpr int64_t guessedSize = 16;
static constexpr StringRef hostTypes[] = {"tensor", "tile", "pool", "group", "reg", "ref"};

std::string describeClasses(unsigned classes) {
  SmallVector<StringRef> names;
  if (classes & loom::Integer)
    names.push_back("integer");
  if (classes & loom::Float)
    names.push_back(classes & loom::Float8 ? "float" : "float of 16 bits or more");
  if (classes & loom::Index)
    names.push_back("index");
  if (classes & loom::Offset)
    names.push_back("offset");
  return (names.front().starts_with("f") ? "a " : "an ") + llvm::join(names, " or ");
}

static const loom::ScalarType *parseScalarType(Parser &p) {
  if (!p.at(Token::Word))
    p.failExpected("a type");
  const Token &name = p.next();
  if (const loom::ScalarType *type = loom::ScalarType::named(name.text))
    return type;
  if (llvm::is_contained(hostTypes, name.text) || name.text.contains('.'))
    p.unsupported(name, "the type '" + name.text + "'",
                  name.text.starts_with("kernel.tensor.") ? Lack::OtherChip : Lack::OutOfScope);
  p.fail(name, Diag::UnknownWord, "type", name.text,
         suggestion(name.text, {"index", "offset", "buffer", "vector", "view", "bf16", "encoding",
                                "f8E4M3", "f8E5M2"}));
}

/// MLIR has no empty vectors, so one is carried in a lane that these ops never look at.
static bool takesEmptyVectors(StringRef op) {
  return op.starts_with("func.") || op.starts_with("template.") || op.starts_with("scf.") ||
         llvm::is_contained({"vector.empty", "vector.concat", "vector.reduce"}, op);
}

void Parser::fixShape(const Token &start, LoomType &vector) {
  if (vector.extents.empty())
    fail(start, Diag::BadParameter, "a vector's rank", "at least 1");
  int64_t lanes = 1;
  for (Extent &extent : vector.extents) {
    if (extent.name && (leavesSizesOpen || namesResult(*extent.name, openNames)))
      continue;
    if (extent.name) {
      Operand named = lookup(*extent.name);
      check(named, LoomType::scalar("index"));
      std::optional<int64_t> size =
          sizes.contains(named.value) ? sizes[named.value] : constants.evaluate(named.value);
      if (!size && guessesSizes)
        size = guessedSize;
      if (!size && int64_t(sizes.size()) == limits::lateSizes)
        fail(*extent.name, Diag::LimitExceeded, "the number of computed vector sizes in this body",
             limits::lateSizes);
      if (!size && sizes.size() == givenSizes.size())
        throw SizeNeeded{locate(*extent.name), named.value};
      if (!size) {
        size = givenSizes[sizes.size()];
        sizes[named.value] = *size;
      }
      extent = {*size};
    }
    if (extent.size < 0)
      fail(start, Diag::BadParameter, "a vector's size", "0 or more");
    if (extent.size == 0 && (vector.rank() > 1 || !takesEmptyVectors(op->text)))
      unsupported(start, "a vector without lanes in '" + op->text + "'");
    if (llvm::MulOverflow(lanes, extent.size, lanes) || lanes > limits::vectorLanes)
      fail(start, Diag::LimitExceeded, "the number of lanes in this vector", limits::vectorLanes);
  }
}

bool hasOpenSize(const LoomType &type) {
  return type.kind == LoomType::Vector &&
         llvm::any_of(type.extents, [](const Extent &extent) { return extent.name; });
}

void Parser::fixShapes(MutableArrayRef<LoomType> types, ArrayRef<const Token *> names,
                       ValueRange values) {
  if (llvm::none_of(types, hasOpenSize))
    return;
  Scope scope(*this);
  for (auto [name, value, type] : llvm::zip(names, values, types))
    if (name)
      define({value, type, name});
  for (LoomType &type : llvm::make_filter_range(types, hasOpenSize))
    fixShape(*op, type);
}

void Parser::staticLayout(LoomType &view) {
  const Token &start = peek();
  std::optional<SmallVector<int64_t>> strides = loom::layoutStrides(parseKnownEncoding(*this));
  if (!strides)
    unsupported(start, "a view whose encoding is not a dense or strided layout");
  if (!strides->empty() && strides->size() != view.rank())
    fail(start, Diag::LayoutRank, view.rank(), strides->size());
  view.strides = std::move(*strides);
}

/// type ::= scalar | `buffer` | `encoding` [`<` role `>`] | handle
///        | `vector` `<` dimensions scalar `>`
///        | `view` `<` dimensions scalar [`,` layout] [`,` `align` `(` integer `)`] `>`
LoomType Parser::type() {
  const Token &start = peek();
  if (accept("buffer"))
    return LoomType::buffer();
  if (accept("encoding")) {
    LoomType encoding{LoomType::Encoding};
    if (accept("<")) {
      encoding.isStorage = at("storage");
      choose("kind of encoding", {"layout", "schema", "storage", "transform"});
      expect(">");
    }
    return encoding;
  }
  if (llvm::is_contained(handleTypes, start.text))
    return {.kind = LoomType::Handle, .name = next().text};
  if (!at("vector") && !at("view"))
    return LoomType::scalar(parseScalarType(*this));

  LoomType type{next().text == "view" ? LoomType::View : LoomType::Vector};
  expect("<");
  while (at(Token::Integer) || at("[")) {
    if (accept("[")) {
      type.extents.push_back({.name = &expect(Token::Value)});
      expect("]");
    } else {
      type.extents.push_back({integer()});
    }
    if (int64_t(type.rank()) > limits::viewRank)
      fail(start, Diag::LimitExceeded, "this type's rank", limits::viewRank);
  }
  type.element = parseScalarType(*this);
  if (type.kind == LoomType::Vector)
    fixShape(start, type);
  else if (type.element->is(loom::Address))
    unsupported(start, "a view of index or offset elements");

  while (type.kind == LoomType::View && accept(",")) {
    if (accept("align")) {
      expect("(");
      const Token &number = peek();
      int64_t alignment = integer();
      if (!llvm::isPowerOf2_64(alignment) || uint64_t(alignment) > type.element->bytes())
        fail(number, Diag::BadParameter, "a view's alignment",
             "a power of two, at most its element's size");
      type.alignment = alignment == type.element->bytes() ? 0 : alignment;
      expect(")");
    } else if (at(Token::Value)) {
      type.layoutName = &next();
    } else {
      staticLayout(type);
    }
  }
  expect(">");
  return type;
}

LoomTypes Parser::types() {
  LoomTypes result;
  list([&] { result.push_back(type()); });
  return result;
}

LoomTypes Parser::resultTypes(SmallVectorImpl<const Token *> *names) {
  LoomTypes result;
  if (accept("->"))
    list("(", ")", [&] {
      if (at(Token::Value) && peek(1).text == "as")
        unsupported(peek(), "a tied result");
      const Token *name = at(Token::Value) ? &next() : nullptr;
      if (name)
        expect(":");
      if (names)
        names->push_back(name);
      result.push_back(type());
    });
  return result;
}

Operands Parser::parameters() {
  Operands result;
  list("(", ")", [&] {
    const Token &name = expect(Token::Value);
    expect(":");
    result.push_back({{}, type(), &name});
  });
  return result;
}

SmallVector<Type> Parser::lower(ArrayRef<LoomType> types) {
  return llvm::map_to_vector(types, [&](const LoomType &type) { return type.lower(context); });
}

void Parser::resolve(LoomType &type) {
  if (type.kind != LoomType::View)
    return;
  for (Extent &extent : type.extents)
    if (extent.name && !extent.value) {
      Operand size = lookup(*extent.name);
      check(size, LoomType::scalar("index"));
      extent.value = size.value;
    }
  if (type.layoutName && !type.layout) {
    Operand layout = lookup(*type.layoutName);
    check(layout, {LoomType::Encoding});
    type.layout = layout.value;
    type.isStorage = layout.type.isStorage;
  }
}

void Parser::check(const Operand &operand, const LoomType &type) {
  if (operand.type == type)
    return;
  // No size would mend a wrong kind or element.
  llvm::SaveAndRestore certain(guessesSizes, guessesSizes && operand.type.kind == type.kind &&
                                                 operand.type.element == type.element);
  fail(*operand.token, Diag::TypeMismatch, operand.token->name(), operand.type.str(), type.str());
}

void Parser::checkResults(ArrayRef<Operand> values, ArrayRef<LoomType> types) {
  // The sizes come first, so that only an index is ever asked for its value.
  for (auto [value, type] : llvm::zip(values, types))
    if (!hasOpenSize(type))
      check(value, type);
  LoomTypes fixed(types);
  fixShapes(fixed, resultNames, valuesOf(values));
  for (auto [value, type] : llvm::zip(values, fixed))
    check(value, type);
}

void Parser::checkTypes(ArrayRef<Operand> operands) {
  for (const Operand &operand : operands) {
    if (&operand != operands.begin())
      expect(",");
    LoomType written = type();
    resolve(written);
    check(operand, written);
  }
}

void Parser::annotation(ArrayRef<Operand> operands) {
  expect(":");
  checkTypes(operands);
}

LoomType Parser::annotationTo(ArrayRef<Operand> operands) {
  annotation(operands);
  expect("->");
  return type();
}

void Parser::demand(bool suits, const Twine &needs, const LoomType &found) {
  if (!suits)
    fail(*op, Diag::UnsuitableType, op->text, needs.str(), found.str());
}

void Parser::demandCount(size_t found, size_t needed, StringRef what) {
  if (found != needed)
    fail(*op, Diag::WrongCount, op->text, needed, what, found);
}

} // namespace hrx
