// Arithmetic that upstream lacks, or whose best form depends on the chip.
include "Base.td"

def SpecialFunction : LoomEnum<"SpecialFunction", "function", [
  ["Logistic", "logistic"], ["Softplus", "softplus"], ["GeluErf", "gelu_erf"],
  ["GeluTanh", "gelu_tanh"], ["SinTurns", "sin_turns"], ["CosTurns", "cos_turns"]]>;

def Float8Format : LoomEnum<"Float8Format", "8-bit float format", [
  ["E4M3", "f8E4M3"], ["E5M2", "f8E5M2"]]>;

def SpecialOp : LoomOp<"special", [Computation, MapsElements, SameOperandsAndResultType]> {
  let summary = "An activation, or trigonometry in turns";
  let arguments = (ins SpecialFunction:$function, FloatOrVector:$value, UnitAttr:$approximate);
  let results = (outs FloatOrVector:$result);
  let assemblyFormat = "$function $value attr-dict `:` type($value)";
}

class Float8Op<string mnemonic>
    : LoomOp<mnemonic, [Computation, MapsElements, SameOperandsAndResultShape]> {
  let arguments = (ins Float8Format:$format, NumberLike:$value);
  let results = (outs NumberLike:$result);
  let assemblyFormat = "$format $value attr-dict `:` type($value) `to` type($result)";
}

def Float8ExtendOp : Float8Op<"float8.extend"> {
  let summary = "From the bits of an 8-bit float, held in i8, to f32";
}

def Float8NarrowOp : Float8Op<"float8.narrow"> {
  let summary = "From f32 or f64 to the bits of an 8-bit float, rounding to nearest even";
}

// `keys` names the auxiliary operands, and `columns` is the last axis of the numbers.
class CodecOp<string mnemonic> : LoomOp<mnemonic, [Computation, MapsElements]> {
  let arguments = (ins Vector:$source, Encoding:$schema, I64:$columns, Variadic<Vector>:$auxiliary,
                       StrArrayAttr:$keys);
  let results = (outs Vector:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def DecodeOp : CodecOp<"decode"> {
  let summary = "From a payload, held in integers, to the numbers that its schema gives it";
}

def EncodeOp : CodecOp<"encode"> {
  let summary = "From numbers to a payload, held in integers";
}

def TransformOp : LoomOp<"transform", [Computation, AllTypesMatch<["value", "result"]>]> {
  let summary = "Transforms each run of `length` lanes";
  let arguments = (ins FloatOrVector:$value, Encoding:$transform, I64:$length);
  let results = (outs FloatOrVector:$result);
  let assemblyFormat = "$value `,` $transform `over` $length attr-dict `:` type($value)";
}

def IntegerDotOp : LoomOp<"dot.integer", [Computation]> {
  let summary = "Adds the products of the `bits`-wide fields of two words";
  let arguments = (ins I32:$lhs, I32:$rhs, I32:$sum, I32Attr:$bits, UnitAttr:$lhs_signed,
                       UnitAttr:$rhs_signed);
  let results = (outs I32:$result);
  let assemblyFormat = "$lhs `,` $rhs `,` $sum attr-dict";
}

def FloatDotOp : LoomOp<"dot.float", [Computation, AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Adds the products of two pairs of 16-bit floats, in f32";
  let arguments = (ins FixedVectorOfLengthAndType<[2], [F16, BF16]>:$lhs,
                       FixedVectorOfLengthAndType<[2], [F16, BF16]>:$rhs, F32:$sum);
  let results = (outs F32:$result);
  let assemblyFormat = "$lhs `,` $rhs `,` $sum attr-dict `:` type($lhs)";
}

def PoisonOp : LoomOp<"poison", [Computation]> {
  let summary = "A value that must not be stored";
  let results = (outs NumberLike:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}
