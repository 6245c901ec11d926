// Matrices that a wave holds jointly, each lane with a vector as its payload.
include "Base.td"

def FragmentRole : LoomEnum<"FragmentRole", "fragment role", [
  ["Lhs", "lhs"], ["Rhs", "rhs"], ["Init", "init"], ["Result", "result"]]>;

defvar fragmentShape = (ins FragmentRole:$role, I64:$rows, I64:$columns);
defvar shapeFormat = "$role `[` $rows `,` $columns `]` ";

// `origin` is the tile's first element, and the strides count elements of type `stored`.
defvar tileAccess = (ins I64:$row_stride, I64:$column_stride, TypeAttr:$stored);
defvar tileFormat = !strconcat(shapeFormat,
    "$origin `strides` `[` $row_stride `,` $column_stride `]` `of` $stored attr-dict ");

def FragmentOp : LoomOp<"fragment",
    [Computation, TakesFragments, AllTypesMatch<["payload", "result"]>]> {
  let summary = "Declares that a payload is in the chip's own layout; moves no data";
  let arguments = !con(fragmentShape, (ins Vector:$payload, Optional<Encoding>:$schema));
  let results = (outs Vector:$result);
  let assemblyFormat = shapeFormat # "$payload (`using` $schema^)? attr-dict `:` type($payload)";
}

def FragmentLoadOp : LoomOp<"fragment.load", [HasFootprint]> {
  let arguments = !con(fragmentShape, (ins ReadAddress:$origin), tileAccess);
  let results = (outs Vector:$result);
  let assemblyFormat = tileFormat # "`:` type($result)";
}

def FragmentStoreOp : LoomOp<"fragment.store", [HasFootprint, TakesFragments]> {
  let arguments = !con(fragmentShape, (ins Vector:$payload, WrittenAddress:$origin), tileAccess);
  let assemblyFormat = tileFormat # "`=` $payload `:` type($payload)";
}

def FragmentRepackOp : LoomOp<"fragment.repack", [TakesFragments]> {
  let summary = "The same matrix in another role's layout";
  let arguments = !con(fragmentShape, (ins Vector:$payload));
  let results = (outs Vector:$result);
  let assemblyFormat = shapeFormat # "$payload attr-dict `:` type($payload) `to` type($result)";
}

def MmaOp : LoomOp<"mma", [TakesFragments, AllTypesMatch<["init", "result"]>]> {
  let summary = "lhs x rhs + init, over the whole wave";
  let arguments = (ins Vector:$lhs, Vector:$rhs, Vector:$init, UnitAttr:$saturate);
  let results = (outs Vector:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $init attr-dict `:` type($lhs) `,` type($rhs) `,` type($init)
  }];
}
