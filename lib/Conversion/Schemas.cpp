// Decoding, encoding and transforms, once specialisation has settled which encoding they use.
#include "NumberFormats.h"

#include "hrx/Dialect/BitStream.h"
#include "hrx/Dialect/Encodings.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringSet.h"

namespace hrx {

namespace {
/// Abandons an op whose error is reported already.
struct Refused {};

/// One `loom.decode` or `loom.encode`.
template <typename Op> class Codec {
public:
  Codec(Op op, loom::SchemaOp schema, Value numbers)
      : b(op), op(op), schema(schema), count(loom::laneCount(numbers.getType())),
        element(getElementTypeOrSelf(numbers)),
        working(element.isF64() ? element : b.getF32Type()) {
    if (!llvm::is_contained({"encoding.operand", "ggml.q4_0", "ggml.q8_0"}, schema.getFamily()))
      refuse(Diag::NotBuiltYet, "decoding or encoding '#" + schema.getFamily() + "'");
    format = formatNamed("element_format");
    packing =
        choice("payload_packing", {"dense_lanes", "little_endian_nibbles", "big_endian_nibbles",
                                   "bitfield_stream", "codebook_indices", "target_fragment"});
    affine = choice("affine", {"none", "scale_only", "scale_plus_min", "scale_plus_bias",
                               "scale_plus_zero_point"});
    choice("rounding", {"none", "nearest_even", "finite_only", "preserve_subnormal"});
    choice("sparsity", {"none"});
    choice("secondary_scale_format", {"none"});
    usesCodebook = choice("codebook", {"none", "dynamic_table_operand"}) != "none";
    isScaled = affine != "none" || integer("scale_operands") != 0;
    if (isa<IntegerType>(element) && (isScaled || usesCodebook || !format.isInteger()))
      refuse(Diag::BadParameter, "the numbers of this schema", "floats");
    if (packing == "big_endian_nibbles" && (format.bits != 4 || count % 2 != 0))
      refuse(Diag::BadParameter, "what 'big_endian_nibbles' packs", "pairs of 4-bit fields");
    if (schema.getFamily() == "ggml.q4_0" && count % 32 != 0)
      refuse(Diag::BadParameter, "what '#ggml.q4_0' packs", "whole blocks of 32");
  }

  Value decode() {
    Value codes = fields(op.getSource(), format, count, "payload");
    codes = b.shuffle(codes, codes, storedOrder());
    if (!isScaled && !usesCodebook)
      return finish(valuesOfCodes(b, codes, format, element));
    Value values = usesCodebook ? lookUp(codes) : valuesOfCodes(b, codes, format, working);
    if (affine == "scale_plus_zero_point")
      values = b.make<arith::SubFOp>(values, perLane("zero_point", format));
    if (isScaled)
      values = b.make<arith::MulFOp>(values, perLane("scale", formatNamed("scale_format")));
    if (Value offset = addend())
      values = b.make<arith::AddFOp>(values, offset);
    return finish(b.convertFloat(values, element));
  }

  Value encode() {
    if (usesCodebook || format.kind == Format::ExponentOnly)
      refuse(Diag::NotBuiltYet, "encoding with a codebook or to e8m0");
    Value values = op.getSource();
    if (isScaled) {
      values = b.convertFloat(values, working);
      if (Value offset = addend())
        values = b.make<arith::SubFOp>(values, offset);
      values = b.make<arith::DivFOp>(values, perLane("scale", formatNamed("scale_format")));
      if (affine == "scale_plus_zero_point")
        values = b.make<arith::AddFOp>(values, perLane("zero_point", format));
    }
    Value codes = codesOfValues(b, values, format);
    codes = b.shuffle(codes, codes, invertPermutationVector(storedOrder()));
    auto payload = cast<VectorType>(op.getType());
    unsigned bits = payload.getElementTypeBitWidth();
    if (hasLanePerField(payload, format, count))
      return finish(extendField(b, codes, format.bits, bits, format.kind == Format::Signed));
    if (payload.getNumElements() * bits != count * format.bits)
      refuse(Diag::SchemaSize, count, format.bits, "payload", loom::spellType(payload));
    return finish(packFields(b, codes, format.bits, payload));
  }

private:
  template <typename... Args> [[noreturn]] void refuse(Diag diagnostic, const Args &...args) {
    report(op.getLoc(), diagnostic, args...);
    throw Refused();
  }

  int64_t integer(StringRef key) {
    Attribute value = schema.getParameters().get(key);
    if (auto list = dyn_cast_if_present<ArrayAttr>(value); list && list.size() == 1)
      value = list[0];
    return loom::integerValue(value).value_or(0);
  }

  StringRef word(StringRef key, StringRef otherwise) {
    auto text = schema.getParameters().template getAs<StringAttr>(key);
    return text ? text.getValue() : otherwise;
  }

  /// The first of `known` is the default.
  StringRef choice(StringRef key, ArrayRef<StringRef> known) {
    StringRef given = word(key, known.front());
    if (!llvm::is_contained(known, given))
      refuse(Diag::NotBuiltYet, "a schema with " + key + "=" + given);
    return given;
  }

  Format formatNamed(StringRef key) {
    StringRef name = word(key, "");
    if (name.empty())
      refuse(Diag::MissingAttribute, "#" + schema.getFamily(), key);
    if (std::optional<Format> known = Format::named(name))
      return *known;
    refuse(Diag::NotBuiltYet, "a schema with " + key + "=" + name);
  }

  /// Where each number's field lies in the payload.
  SmallVector<int64_t> storedOrder() {
    return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) {
      // A ggml block has its first half in the low nibbles and its second in the high ones.
      if (schema.getFamily() == "ggml.q4_0")
        return i / 32 * 32 + i % 16 * 2 + i % 32 / 16;
      return packing == "big_endian_nibbles" ? i ^ 1 : i;
    });
  }

  bool hasLanePerField(VectorType type, Format fieldFormat, int64_t number) const {
    return type.getNumElements() == number && type.getElementTypeBitWidth() >= fieldFormat.bits &&
           (packing == "dense_lanes" || type.getElementTypeBitWidth() == fieldFormat.bits);
  }

  Value fields(Value packed, Format fieldFormat, int64_t number, StringRef what) {
    auto type = cast<VectorType>(packed.getType());
    auto codes = VectorType::get(number, b.getIntegerType(carrierBits(fieldFormat)));
    bool isSigned = fieldFormat.kind == Format::Signed;
    int64_t bits = type.getNumElements() * type.getElementTypeBitWidth();
    if (hasLanePerField(type, fieldFormat, number))
      return extendField(b, packed, fieldFormat.bits, carrierBits(fieldFormat), isSigned);
    if (bits < number * fieldFormat.bits)
      refuse(Diag::SchemaSize, number, fieldFormat.bits, what, loom::spellType(type));
    return unpackFields(b, packed, fieldFormat.bits, codes, isSigned);
  }

  /// A vector of 8-bit floats only carries the codes, if the schema has `stated` a format for them.
  Value auxiliary(StringRef key, Format stated = {}) {
    const Attribute *found = llvm::find(op.getKeys(), b.getStringAttr(key));
    if (found == op.getKeys().end())
      refuse(Diag::MissingAttribute, name(), key);
    used.insert(key);
    Value value = op.getAuxiliary()[found - op.getKeys().begin()];
    auto carriers = op->template getAttrOfType<DictionaryAttr>(loom::float8OperandsAttrName);
    auto carrier = carriers ? carriers.template getAs<StringAttr>(key) : nullptr;
    if (!carrier)
      return value;
    bool isStated = stated.bits == 8 && !stated.isInteger();
    return valuesOfCodes(b, value, isStated ? stated : *Format::named(carrier), working);
  }

  static StringRef name() {
    return std::is_same_v<Op, loom::DecodeOp> ? "vector.decode" : "vector.encode";
  }

  /// An operand that the schema has no use for would be silently lost.
  Value finish(Value result) {
    for (StringRef key : op.getKeys().template getAsValueRange<StringAttr>())
      if (!used.contains(key))
        refuse(Diag::UnusedAuxiliary, key);
    return result;
  }

  /// An operand with a number for each group of lanes, spread over the lanes.
  Value perLane(StringRef key, Format stored) {
    StringRef topology =
        choice("scale_topology", {"tensor_global", "row", "column", "group_1d", "block_1d"});
    int64_t columns = loom::integerValue(op.getColumns()).value_or(count);
    int64_t group = topology == "tensor_global" ? count
                    : topology == "row"         ? columns
                    : topology == "column"
                        ? 1
                        : std::max(integer("scale_group_elements"), integer("scale_group_shape"));
    if (group <= 0)
      refuse(Diag::MissingAttribute, "#" + schema.getFamily(), "scale_group_elements");
    auto positions = llvm::map_to_vector(llvm::seq(count), [&](int64_t i) {
      return topology == "column" ? i % columns : i / group;
    });
    int64_t needed = positions.back() + 1;
    Value values = auxiliary(key, stored);
    if (isa<IntegerType>(getElementTypeOrSelf(values)))
      values = valuesOfCodes(b, fields(values, stored, needed, key), stored, working);
    else if (loom::laneCount(values.getType()) < needed)
      refuse(Diag::SchemaSize, needed, getElementTypeOrSelf(values).getIntOrFloatBitWidth(), key,
             loom::spellType(values.getType()));
    values = b.convertFloat(values, working);
    return b.shuffle(values, values, positions);
  }

  Value addend() {
    if (affine != "scale_plus_min" && affine != "scale_plus_bias")
      return {};
    StringRef key = affine == "scale_plus_min" ? "minimum" : "bias";
    return perLane(key,
                   {Format::Signed, getElementTypeOrSelf(auxiliary(key)).getIntOrFloatBitWidth()});
  }

  Value lookUp(Value codes) {
    Value table = auxiliary("codebook");
    Type floats = loom::withElement(table.getType(), working);
    table = isa<IntegerType>(getElementTypeOrSelf(table)) ? b.make<arith::SIToFPOp>(floats, table)
                                                          : b.convertFloat(table, working);
    return b.mapLanes(VectorType::get(count, working), codes, [&](ValueRange code) {
      Value position = b.make<arith::IndexCastUIOp>(b.getIndexType(), code[0]);
      return b.make<vector::ExtractOp>(table, OpFoldResult(position));
    });
  }

  Emitter b;
  Op op;
  loom::SchemaOp schema;
  int64_t count;
  /// The type of the numbers, and the one that scaling is done in.
  Type element, working;
  Format format{};
  StringRef packing, affine;
  bool usesCodebook = false, isScaled = false;
  llvm::StringSet<> used;
};
} // namespace

/// Butterflies, in f32 at least.
static Value lowerTransform(loom::TransformOp op, loom::SchemaOp schema) {
  if (schema.getFamily() != "transform.hadamard") {
    report(op.getLoc(), Diag::NotBuiltYet, "a transform other than Hadamard's");
    throw Refused();
  }
  Emitter b(op);
  Type element = getElementTypeOrSelf(op.getType());
  Value wide = b.convertFloat(op.getValue(), element.isF64() ? element : b.getF32Type());
  SmallVector<Value> lanes = b.lanes(wide);
  auto length = size_t(loom::integerValue(op.getLength()).value_or(1));
  for (size_t distance = 1; distance < length; distance *= 2)
    for (size_t low : llvm::seq(lanes.size()))
      if ((low & distance) == 0) {
        Value x = lanes[low], y = lanes[low + distance];
        lanes[low] = b.make<arith::AddFOp>(x, y);
        lanes[low + distance] = b.make<arith::SubFOp>(x, y);
      }
  wide = b.fromLanes(wide.getType(), lanes);
  if (schema.getParameters().get("normalization") == b.getStringAttr("orthonormal"))
    wide = b.make<arith::MulFOp>(wide, b.floating(wide.getType(), 1 / std::sqrt(length)));
  return b.convertFloat(wide, element);
}

LogicalResult lowerSchemas(loom::KernelOp kernel) {
  for (Operation *op :
       collect<loom::DecodeOp, loom::EncodeOp, loom::TransformOp, loom::EncodingTestOp>(kernel)) {
    auto schema = op->getOperand(1).getDefiningOp<loom::SchemaOp>();
    // A test of a known encoding has been folded.
    if (!schema || isa<loom::EncodingTestOp>(op))
      return report(op->getLoc(), Diag::NotConstant, "which encoding this op uses");
    // The parser has not seen an encoding that was given as configuration.
    if (auto unknown = loom::findUnknownName(schema.getFamily(), schema.getParameters()))
      return report(op->getLoc(), Diag::UnknownWord, unknown->kind, unknown->text, unknown->hint);
    try {
      if (auto decode = dyn_cast<loom::DecodeOp>(op))
        replaceOp(op, Codec(decode, schema, decode.getResult()).decode());
      else if (auto encode = dyn_cast<loom::EncodeOp>(op))
        replaceOp(op, Codec(encode, schema, encode.getSource()).encode());
      else
        replaceOp(op, lowerTransform(cast<loom::TransformOp>(op), schema));
    } catch (const Refused &) {
      return failure();
    }
  }
  return success();
}

} // namespace hrx
