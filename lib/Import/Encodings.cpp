// Layouts, schemas and transforms as values, and the ops that test or apply them.
#include "Encodings.h"
#include "Shapes.h"

#include "hrx/Dialect/Encodings.h"

namespace hrx {

static const LoomType anyEncoding{LoomType::Encoding};

static void demandKnownNames(Parser &p, const Token &start, StringRef family,
                             DictionaryAttr parameters) {
  if (std::optional<loom::UnknownName> unknown = loom::findUnknownName(family, parameters))
    p.fail(start, Diag::UnknownWord, unknown->kind, unknown->text, unknown->hint);
}

DictionaryAttr parseKnownEncoding(Parser &p) {
  const Token &start = p.peek();
  DictionaryAttr encoding = p.encoding();
  demandKnownNames(p, start, encoding.getAs<StringAttr>("family"),
                   encoding.getAs<DictionaryAttr>("parameters"));
  return encoding;
}

static Operands finishEncoding(Parser &p, Value value) {
  p.expect(":");
  LoomType type = p.type();
  p.demand(type.kind == LoomType::Encoding, "an encoding", type);
  return {{value, type}};
}

/// encoding [dictionary] `:` type
static Operands parseDefine(Parser &p) {
  const Token &start = p.peek();
  DictionaryAttr written = parseKnownEncoding(p);
  StringRef family = written.getAs<StringAttr>("family").getValue();
  if (family != "encoding.storage" && family != "physical_storage") {
    if (p.at("{"))
      p.unsupported(p.peek(), "a schema with run-time parameters");
    return finishEncoding(p, loom::buildEncoding(p.b, written));
  }
  // Accesses use only the layout, and a schema says nothing of addresses.
  Dictionary parts(p, {"layout", "schema"});
  Value layout;
  if (parts.has("layout")) {
    p.check(parts.operand("layout"), anyEncoding);
    layout = parts.operand("layout").value;
  } else if (Attribute fixed = written.getAs<DictionaryAttr>("parameters").get("layout")) {
    layout = loom::buildEncoding(p.b, fixed);
  } else {
    layout = p.b.make<loom::LayoutOp>(ValueRange());
  }
  if (!layout)
    p.fail(start, Diag::BadParameter, "'layout'", "an encoding");
  return finishEncoding(p, layout);
}

/// `<` (key `=` word),* `>`, as a schema of no family.
static Value parseRequirements(Parser &p) {
  NamedAttrList required;
  p.list("<", ">", [&] {
    const Token &key = p.expect(Token::Word);
    p.choose(key, "attribute", {"element_format", "payload_packing", "affine"});
    p.expect("=");
    const Token &word = p.expect(Token::Word);
    required.set(key.text, p.b.getStringAttr(word.text));
    demandKnownNames(p, word, "encoding.operand", required.getDictionary(p.context));
  });
  return p.b.make<loom::SchemaOp>("", required.getDictionary(p.context));
}

/// value `:` type
static Operands finishTest(Parser &p, Value pattern) {
  Operand tested = p.operand(anyEncoding);
  if (tested.type.isStorage)
    p.unsupported(*p.op, "a test of an encoding<storage>");
  p.annotation(tested);
  return {{p.b.make<loom::EncodingTestOp>(tested.value, pattern), LoomType::scalar("i1")}};
}

/// `<` encoding `>` value `:` type
static Operands parseIsa(Parser &p) {
  if (!p.at("<"))
    p.unsupported(*p.op, "'encoding.isa' with a category's name");
  p.expect("<");
  Value pattern = loom::buildEncoding(p.b, parseKnownEncoding(p));
  p.expect(">");
  return finishTest(p, pattern);
}

/// The numbers that a vector holds, with 8-bit floats as f32.
static Value numbersOf(Emitter &b, const Operand &vector) {
  if (!vector.type.element->is(loom::Float8))
    return vector.value;
  return b.make<loom::Float8ExtendOp>(loom::withElement(vector.value.getType(), b.getF32Type()),
                                      vector.type.element->float8Format(), vector.value);
}

/// value `using` value [dictionary] `:` type `,` type `->` type
static Operands parseRecode(Parser &p) {
  Operand source = p.operand();
  p.expect("using");
  Operand schema = p.operand(anyEncoding);
  Dictionary auxiliary(p, {});
  LoomType result = p.annotationTo({source, schema});
  demandVector(p, source, loom::FixedWidth);
  demandVector(p, result, loom::FixedWidth);

  Emitter &b = p.b;
  SmallVector<StringRef> keys = auxiliary.keys();
  SmallVector<Value> values;
  NamedAttrList carriers;
  for (StringRef key : keys) {
    const Operand &operand = auxiliary.operand(key);
    demandVector(p, operand, loom::FixedWidth);
    values.push_back(operand.value);
    if (const loom::ScalarType *element = operand.type.element; element->is(loom::Float8))
      carriers.set(key,
                   b.getStringAttr(element->float8Format() == loom::Float8Format::E4M3 ? "f8e4m3fn"
                                                                                       : "f8e5m2"));
  }
  auto withCarriers = [&](const Operand &coded) {
    if (!carriers.empty())
      coded.value.getDefiningOp()->setAttr(loom::float8OperandsAttrName,
                                           carriers.getDictionary(p.context));
    return coded;
  };
  auto bitsOf = [&](const LoomType &type) {
    return type.withElement("i" + std::to_string(type.element->bits));
  };
  if (p.op->text == "vector.encode") {
    Value numbers = numbersOf(b, source), columns = source.type.extents.back().materialize(b);
    return {
        bitcast(p,
                withCarriers(p.makeSized<loom::EncodeOp>(bitsOf(result), numbers, schema.value,
                                                         columns, values, b.getStrArrayAttr(keys))),
                result)};
  }
  bool isFloat8 = result.element->is(loom::Float8);
  Value bits = bitcast(p, source, bitsOf(source.type)).value;
  Value numbers =
      withCarriers(p.makeSized<loom::DecodeOp>(isFloat8 ? result.withElement("f32") : result, bits,
                                               schema.value, result.extents.back().materialize(b),
                                               values, b.getStrArrayAttr(keys)))
          .value;
  if (isFloat8)
    numbers = b.make<loom::Float8NarrowOp>(result.lower(p.context), result.element->float8Format(),
                                           numbers);
  return {{numbers, result}};
}

/// value `,` value `:` type `,` type `->` type
static Operands parseTransform(Parser &p) {
  Operands x = p.operands(2);
  LoomType result = p.annotationTo(x);
  demandVector(p, x[0], loom::Float);
  p.check(x[1], anyEncoding);
  p.requireSupported(sameType(result, x[0].type), *p.op,
                     "a transform that changes a vector's type");
  const Size &length = result.extents.back();
  p.demand(isPowerOfTwo(length), "a last axis that is a power of two", result);
  return {{p.b.make<loom::TransformOp>(x[0].value, x[1].value, length.materialize(p.b)), result}};
}

void addEncodingOps(OpTable &table) {
  table.add("encoding.layout.dense", ": encoding<layout>", "The row-major layout.",
            [](Parser &p) { return finishEncoding(p, p.b.make<loom::LayoutOp>(ValueRange())); });
  table.add("encoding.layout.strided", "[%pitch, 1] : encoding<layout>",
            "A layout whose strides count elements.", [](Parser &p) {
              return finishEncoding(p, p.b.make<loom::LayoutOp>(ValueRange(p.indices())));
            });
  table.add("encoding.define", "#family<key=value> : encoding<schema>", "An encoding as a value.",
            parseDefine);
  table.add("encoding.isa", "<#ggml.q4_k> %e : E", "Whether it is exactly that.", parseIsa);
  table.add("encoding.matches", "<element_format = u4> %e : E", "Whether it has those parameters.",
            [](Parser &p) { return finishTest(p, parseRequirements(p)); });
  table.add("vector.decode", "%v using %e {scale = %s : S} : T, E -> R",
            "Turns a payload into numbers.", parseRecode);
  table.add("vector.encode", "%v using %e {scale = %s : S} : T, E -> R",
            "Turns numbers into a payload.", parseRecode);
  table.add("vector.transform", "%v, %e : T, E -> T", "Hadamard's transform.", parseTransform);

  // Every encoding is known by the time it is used, so promises about one add nothing.
  table.add({"encoding.layout.assume.dense", "encoding.layout.assume.strided"},
            "%e [{rank = 2}] : E", "The same layout.", [](Parser &p) {
              Operand layout = p.operand(anyEncoding);
              Dictionary options(p, {"rank"});
              return finishEncoding(p, layout.value);
            });
  table.add("encoding.assume.spec", "%e, #family<key=value> : E", "The same encoding.",
            [](Parser &p) {
              Operand promised = p.operand(anyEncoding);
              p.expect(",");
              parseKnownEncoding(p);
              return finishEncoding(p, promised.value);
            });
  table.add("encoding.assume.match", "<element_format = u4> %e : E", "The same encoding.",
            [](Parser &p) {
              parseRequirements(p);
              return finishEncoding(p, p.operand(anyEncoding).value);
            });
}

} // namespace hrx
