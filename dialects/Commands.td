// What a program is made of. Calls stand for the launches of other programs.
include "Base.td"

def LaunchOp : LoomOp<"launch", [AttrSizedOperandSegments]> {
  let summary = "Runs a kernel, on a grid that follows from a workload or from workgroup counts";
  let description = [{
    `kernel` is a symbol, looked up from `file`, and the exported name once the program is
    specialised.
  }];
  let arguments = (ins StrAttr:$kernel, I32Attr:$file, SignatureAttr:$signature,
                       Variadic<Number>:$workload, Variadic<I64>:$workgroups,
                       Variadic<AnyTypeOf<[Number, Buffer]>>:$inputs);
  let assemblyFormat = [{
    $kernel (`[` $workload^ `:` type($workload) `]`)? (`workgroups` `[` $workgroups^ `]`)?
    `(` ($inputs^ `:` type($inputs))? `)` `as` $signature attr-dict
  }];
}

def BeginGroupOp : LoomOp<"group.begin"> {
  let summary = "Opens a group, whose children are the launches and groups directly within it";
  let description = [{
    Groups are brackets and not regions, so that a call can be one child and still give values.
  }];
  let arguments = (ins UnitAttr:$concurrent);
  let assemblyFormat = "(`concurrent` $concurrent^)? attr-dict";
}

def EndGroupOp : LoomOp<"group.end"> {
  let summary = "Closes the innermost group, which began in the same block";
  let assemblyFormat = "attr-dict";
}

def TemporaryOp : LoomOp<"temporary", [MemoryEffects<[MemAlloc]>, OwnStorage]> {
  let summary = "Global memory that the loader provides for one run of a program";
  let arguments = (ins StrAttr:$label, I64:$bytes, I64Attr:$alignment);
  let results = (outs Buffer:$result);
  let assemblyFormat = "$label $bytes `align` $alignment attr-dict";
}

def ParameterOp : ViewOp<"parameter"> {
  let summary = "The address of named bytes in a buffer; each `{}` in the name takes an index";
  let arguments = (ins Buffer:$buffer, StrAttr:$pattern, I64:$bytes, Variadic<I64>:$indices);
  let assemblyFormat = "$buffer `,` $pattern `[` $indices `]` `bytes` $bytes attr-dict";
}

def WindowOp : ViewOp<"window"> {
  let summary = "Identity; whatever is launched on the result keeps to its first `bytes`";
  let arguments = (ins Buffer:$buffer, I64:$bytes);
  let assemblyFormat = "$buffer `,` $bytes attr-dict";
}
