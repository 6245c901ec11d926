// Vectors whose size only specialisation can tell. Until then, such a vector is a `tensor<?xT>`.
include "Base.td"

def SizeOp : LoomOp<"size"> {
  let summary = "Identity; an error unless specialisation finds a constant that suits a vector";
  let arguments = (ins I64:$value);
  let results = (outs I64:$result);
  let assemblyFormat = "$value attr-dict";
}

def HasLanesOp : LoomOp<"has_lanes"> {
  let summary = "Gives the size of a vector that does not take it from its op's operands";
  let description = [{
    Without one, a result has the lanes of its op's first vector. `lanes` is computed before that op.
  }];
  let arguments = (ins LateVector:$vector, I64:$lanes);
  let assemblyFormat = "$vector `,` $lanes attr-dict `:` type($vector)";
}

def LanesOp : LoomOp<"lanes", [Computation]> {
  let summary = "The size that a vector turns out to have";
  let arguments = (ins LateVector:$vector);
  let results = (outs I64:$result);
  let assemblyFormat = "$vector attr-dict `:` type($vector)";
}

def CastOp : LoomOp<"cast", [Computation, SameOperandsAndResultElementType]> {
  let summary = "Identity, between a vector of known size and one whose size is still to come";
  let arguments = (ins Vector:$vector);
  let results = (outs Vector:$result);
  let assemblyFormat = "$vector attr-dict `:` type($vector) `to` type($result)";
}

def SignatureSizesOp : LoomOp<"signature_sizes", [HasParent<"FuncOp">]> {
  let summary = "The sizes of vectors that the function's signature leaves dynamic";
  let arguments = (ins Variadic<I64>:$sizes);
  let assemblyFormat = "`[` $sizes `]` attr-dict";
}

def DemandOp : LoomOp<"demand"> {
  let summary = "A check of types that needs sizes; specialisation reports it if it is false";
  let description = [{
    `diagnostic` names a row of the catalogue. In `message`, `{0}` stands for the first of `sizes`.
  }];
  let arguments = (ins I1:$condition, StrAttr:$diagnostic, StrAttr:$message, Variadic<I64>:$sizes);
  let assemblyFormat = "$condition `else` $diagnostic $message `(` $sizes `)` attr-dict";
  let hasVerifier = 1;
}
