// What the checks of promises and accesses need.
include "Base.td"

def DecidedOp : LoomOp<"decided"> {
  let summary = "Stands where control flow was folded away on the strength of a promise";
  let arguments = (ins Variadic<Number>:$values);
  let assemblyFormat = "(`on` $values^ `:` type($values))? attr-dict";
}

def AddressBitsOp : LoomOp<"address_bits", [Computation]> {
  let summary = "An address as a number";
  let arguments = (ins Buffer:$address);
  let results = (outs I64:$result);
  let assemblyFormat = "$address attr-dict";
}

def SharedGlobalOp : LoomOp<"shared_global", [Computation, OwnStorage]> {
  let summary = "The address of zeroed bytes that all kernels share, and that the host finds by name";
  let arguments = (ins StrAttr:$symbol, I64Attr:$bytes);
  let results = (outs Buffer:$result);
  let assemblyFormat = "$symbol `bytes` $bytes attr-dict";
}
