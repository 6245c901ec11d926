// Ops that become a few ops for each lane. lib/Transforms/Expand builds those once the sizes are
// known, so none of these outlives specialisation.
include "Base.td"

def FastMath : Attr<CPred<"::llvm::isa<::mlir::arith::FastMathFlagsAttr>($_self)">, "flags"> {
  let storageType = "::mlir::arith::FastMathFlagsAttr";
  let returnType = "::mlir::arith::FastMathFlags";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::mlir::arith::FastMathFlagsAttr::get($_builder.getContext(), $0)";
}

class VectorOp<string mnemonic, string purpose, dag inputs, list<Trait> traits = []>
    : LoomOp<"vector." # mnemonic, [Computation] # traits> {
  let summary = purpose;
  let arguments = inputs;
  let results = (outs NumberLike:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def SplatOp : VectorOp<"splat", "A scalar in every lane", (ins Number:$value)>;

def IotaOp : VectorOp<"iota", "base + i * step in lane i",
    (ins AnySignlessInteger:$base, AnySignlessInteger:$step)>;

def MaskRangeOp : VectorOp<"mask_range", "Whether lower + i * step is below upper, in lane i",
    (ins I64:$lower, I64:$upper, I64:$step)>;

def BitcastOp : VectorOp<"bitcast", "The same bits in other lanes", (ins Vector:$source)>;

def BitPackOp : VectorOp<"bitpack", "The low `width` bits of each lane, as one stream",
    (ins Vector:$source, I64Attr:$width)>;

def BitUnpackOp : VectorOp<"bitunpack", "A lane for each `width` bits of a stream",
    (ins Vector:$source, I64Attr:$width, UnitAttr:$is_signed)>;

// At each position of `shape`, the result has the lane start + the sum of position * stride.
class StridedOp<string mnemonic, string purpose> : VectorOp<mnemonic, purpose,
    (ins Vector:$source, I64:$start, Variadic<I64>:$shape, Variadic<I64>:$strides),
    [SameVariadicOperandSize]> {
  let assemblyFormat = [{
    $source `[` $start `]` `shape` `[` $shape `]` `strides` `[` $strides `]` attr-dict
    `:` type($source) `to` type($result)
  }];
}

def RearrangeOp : StridedOp<"rearrange", "Broadcasts, transposes or deinterleaves">;

def ExtractOp : StridedOp<"extract", "A lane or a block, whose start may be found at run time">;

def InsertOp : VectorOp<"insert", "`whole`, with the lanes of `part` from `start` on",
    (ins Vector:$whole, NumberLike:$part, I64:$start)>;

def ConcatOp : VectorOp<"concat", "Takes a run of lanes from each part in turn, round and round",
    (ins Variadic<Vector>:$parts, Variadic<I64>:$runs), [SameVariadicOperandSize]> {
  let assemblyFormat =
      "$parts `runs` `[` $runs `]` attr-dict `:` type($parts) `to` type($result)";
}

def LookupOp : VectorOp<"lookup", "The lane of `table` that each code numbers",
    (ins Vector:$table, Vector:$codes)>;

def QuantizeOp : VectorOp<"quantize", "The number of thresholds that each lane passes",
    (ins Vector:$values, Vector:$thresholds, UnitAttr:$nan_is_last, UnitAttr:$ties_go_up)>;

def ReduceAxesOp : VectorOp<"reduce", "Combines `initial` with the lanes along some axes, in order",
    (ins Combiner:$kind, Vector:$source, NumberLike:$initial, Variadic<I64>:$shape,
         DenseI64ArrayAttr:$axes, FastMath:$flags)> {
  let assemblyFormat = [{
    $kind $source `,` $initial `shape` `[` $shape `]` `axes` $axes attr-dict
    `:` type($source) `,` type($initial) `to` type($result)
  }];
}

// Each sum takes the products of as many neighbouring lanes as there are for it.
class DotOp<string mnemonic, string purpose, dag own = (ins)>
    : VectorOp<"dot." # mnemonic, purpose,
               !con((ins Vector:$lhs, Vector:$rhs, NumberLike:$sums), own)>;

def FusedDotOp : DotOp<"fused", "A fused multiply-add for each product", (ins FastMath:$flags)>;

def PairDotOp : DotOp<"pairs", "A `loom.dot.float` for each sum">;

def WordDotOp : DotOp<"words", "A `loom.dot.integer` for each sum",
    (ins I32Attr:$bits, UnitAttr:$lhs_signed, UnitAttr:$rhs_signed)>;

// `origin` is a `loom.element`. Lane i lies `offsets[i]` elements after it on the last axis, or
// else at position i of `shape`. In a compressed access, the true lanes use consecutive elements.
defvar laneAccess = (ins Variadic<I64>:$shape, Optional<Vector>:$offsets, Optional<Vector>:$mask,
                         I64Attr:$alignment, UnitAttr:$is_volatile, UnitAttr:$compressed);
defvar maskFormat = "(`mask` $mask^ `:` type($mask))? ";
defvar otherwiseFormat = "(`else` $otherwise^ `:` type($otherwise))? ";
defvar laneFormat = !strconcat(
    "$origin `shape` `[` $shape `]` (`offsets` $offsets^ `:` type($offsets))? ", maskFormat);

// It reads at its origin, and synchronises if it is volatile.
def VectorLoadOp : LoomOp<"vector.load",
    [AttrSizedOperandSegments, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = !con((ins Buffer:$origin, Optional<Vector>:$otherwise),
                       laneAccess);
  let results = (outs Vector:$result);
  let assemblyFormat =
      !strconcat(laneFormat, otherwiseFormat, "`align` $alignment attr-dict `:` type($result)");
}

def VectorStoreOp : LoomOp<"vector.store", [AttrSizedOperandSegments]> {
  let arguments = !con((ins WrittenAddress:$origin, Vector:$value), laneAccess);
  let assemblyFormat =
      !strconcat("$value `,` ", laneFormat, "`align` $alignment attr-dict `:` type($value)");
}

defvar laneAtomic = (ins UpdatedAddress:$origin, Vector:$offsets,
                         Vector:$value, Ordering:$ordering, Scope:$scope);
defvar laneAtomicFormat =
    "$value `,` $origin `offsets` $offsets `:` type($offsets) $ordering $scope ";

def VectorUpdateOp : LoomOp<"vector.atomic.update", [Synchronizes, AttrSizedOperandSegments]> {
  let summary = "An atomic for each lane; masked lanes give `otherwise`";
  let arguments = !con(laneAtomic, (ins AtomicKind:$kind, Optional<Vector>:$mask,
                                        Optional<Vector>:$otherwise));
  let results = (outs Optional<Vector>:$old);
  let assemblyFormat = !strconcat("$kind ", laneAtomicFormat, maskFormat, otherwiseFormat,
                                  "attr-dict `of` type($value) (`->` type($old)^)?");
}

def VectorExchangeOp : LoomOp<"vector.atomic.cmpxchg",
                              [Synchronizes, AllTypesMatch<["expected", "value", "old"]>]> {
  let arguments = !con(laneAtomic, (ins Vector:$expected, Ordering:$failure_ordering));
  let results = (outs Vector:$old);
  let assemblyFormat = !strconcat("$expected `,` ", laneAtomicFormat,
                                  "`else` $failure_ordering attr-dict `:` type($value)");
}
