// Addresses, accesses and their ordering.
include "Base.td"

def AllocaOp : LoomOp<"alloca", [MemoryEffects<[MemAlloc]>, OwnStorage]> {
  let summary = "Storage for one workgroup or one work-item";
  let arguments = (ins MemorySpace:$space, I64:$bytes, I64Attr:$alignment);
  let results = (outs Buffer:$result);
  let assemblyFormat = "$space $bytes `align` $alignment attr-dict";
  let hasVerifier = 1;
}

def DataOp : LoomOp<"data", [Computation, OwnStorage]> {
  let summary = "The address of read-only bytes in the code object";
  let arguments = (ins StrAttr:$bytes, I64Attr:$alignment);
  let results = (outs Buffer:$result);
  let assemblyFormat = "$bytes `align` $alignment attr-dict";
}

def LengthOp : LoomOp<"length", [Computation]> {
  let summary = "A buffer's size in bytes, which only read-only data can tell";
  let arguments = (ins Buffer:$buffer);
  let results = (outs I64:$result);
  let assemblyFormat = "$buffer attr-dict";
  let hasFolder = 1;
}

def BufferAssumeOp : ViewOp<"buffer.assume"> {
  let summary = "Identity, promising an alignment or no overlap with other marked buffers";
  let arguments = (ins Buffer:$buffer, I64Attr:$alignment, UnitAttr:$noalias);
  let assemblyFormat = "$buffer `align` $alignment (`noalias` $noalias^)? attr-dict";
}

def AdvanceOp : ViewOp<"advance"> {
  let summary = "An address plus a number of bytes";
  let arguments = (ins Buffer:$buffer, I64:$bytes);
  let assemblyFormat = "$buffer `,` $bytes attr-dict";
  let hasFolder = 1;
}

def ElementOp : ViewOp<"element", [SameVariadicOperandSize]> {
  let summary = "The address of an element that lies inside a view; strides count elements";
  let arguments = (ins Buffer:$buffer, Variadic<I64>:$indices, Variadic<I64>:$extents,
                       Variadic<I64>:$strides, I64Attr:$element_bytes);
  let assemblyFormat = [{
    $buffer `[` $indices `]` `extents` `[` $extents `]` `strides` `[` $strides `]`
    `bytes` $element_bytes attr-dict
  }];
}

def LayoutOp : LoomOp<"layout", [Computation]> {
  let summary = "One stride for each axis, or none for the dense layout";
  let arguments = (ins Variadic<I64>:$strides);
  let results = (outs Encoding:$result);
  let assemblyFormat = "`[` $strides `]` attr-dict";
}

def LayoutStrideOp : LoomOp<"layout.stride", [Computation]> {
  let summary = "A layout's stride along one of `rank` axes; `dense` if the layout is dense";
  let arguments = (ins Encoding:$layout, I64:$dense, I64Attr:$axis, I64Attr:$rank);
  let results = (outs I64:$result);
  let assemblyFormat = "$layout `[` $axis `of` $rank `]` `or` $dense attr-dict";
}

def SchemaOp : LoomOp<"schema", [Computation]> {
  let summary = "A number format: the name of its family and its parameters";
  let arguments = (ins StrAttr:$family, DictionaryAttr:$parameters);
  let results = (outs Encoding:$result);
  let assemblyFormat = "$family `with` $parameters attr-dict";
}

def EncodingTestOp : LoomOp<"encoding.test", [Computation]> {
  let summary = "Whether an encoding is `pattern` or, if that has no family, has its parameters";
  let arguments = (ins Encoding:$tested, Encoding:$pattern);
  let results = (outs I1:$result);
  let assemblyFormat = "$tested `,` $pattern attr-dict";
  let hasFolder = 1;
}

// A vector's lanes lie `step` elements apart; next to each other if there is no `step`.
defvar plainAccess = (ins Optional<I64>:$step, I64Attr:$alignment, UnitAttr:$is_volatile);

// It reads its address, and synchronises if it is volatile.
def LoadOp : LoomOp<"load", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>, HasFootprint]> {
  let arguments = !con((ins Buffer:$address), plainAccess);
  let results = (outs NumberLike:$result);
  let assemblyFormat = "$address (`step` $step^)? `align` $alignment attr-dict `:` type($result)";
}

def StoreOp : LoomOp<"store", [HasFootprint]> {
  let arguments = !con((ins NumberLike:$value, WrittenAddress:$address), plainAccess);
  let assemblyFormat =
      "$value `,` $address (`step` $step^)? `align` $alignment attr-dict `:` type($value)";
}

class AtomicOp<string mnemonic, list<Trait> traits = []>
    : LoomOp<mnemonic, [Atomic, Synchronizes, HasFootprint] # traits>;

defvar atomicOrder = (ins Ordering:$ordering, Scope:$scope);

def AtomicLoadOp : AtomicOp<"atomic.load"> {
  let arguments = !con((ins ReadAddress:$address), atomicOrder);
  let results = (outs Number:$result);
  let assemblyFormat = "$address $ordering $scope attr-dict `:` type($result)";
}

def AtomicStoreOp : AtomicOp<"atomic.store"> {
  let arguments = !con((ins Number:$value, WrittenAddress:$address), atomicOrder);
  let assemblyFormat = "$value `,` $address $ordering $scope attr-dict `:` type($value)";
}

def AtomicUpdateOp : AtomicOp<"atomic.update", [AllTypesMatch<["value", "old"]>]> {
  let arguments = !con((ins AtomicKind:$kind, Number:$value, UpdatedAddress:$address), atomicOrder);
  let results = (outs Number:$old);
  let assemblyFormat = "$kind $value `,` $address $ordering $scope attr-dict `:` type($value)";
}

def AtomicExchangeOp : AtomicOp<"atomic.cmpxchg", [AllTypesMatch<["expected", "value", "old"]>]> {
  let arguments = !con((ins AnySignlessInteger:$expected, AnySignlessInteger:$value,
                            UpdatedAddress:$address),
                       atomicOrder, (ins Ordering:$failure_ordering));
  let results = (outs AnySignlessInteger:$old);
  let assemblyFormat = [{
    $expected `,` $value `,` $address $ordering $scope `else` $failure_ordering attr-dict
    `:` type($value)
  }];
}

def FenceOp : LoomOp<"fence", [Synchronizes]> {
  let summary = "Orders memory accesses without waiting for other work-items";
  let arguments = (ins Ordering:$ordering, Scope:$scope);
  let assemblyFormat = "$ordering $scope attr-dict";
}

def BarrierOp : LoomOp<"barrier"> {
  let summary = "The work-items of `scope` meet, and their accesses to `space` are ordered";
  let arguments = (ins MemorySpace:$space, Ordering:$ordering, Scope:$scope);
  let assemblyFormat = "$space $ordering $scope attr-dict";
}
