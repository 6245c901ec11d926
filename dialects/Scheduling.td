// Ops that say when work may be done. lib/Transforms/Expand/Scheduling.cpp does it at once, and
// drops the hints. A token, a group or a phase is an `i1` whose value means nothing.
include "Base.td"

def AsyncCopyOp : LoomOp<"async.copy"> {
  let summary = "Starts to copy all of one view to another";
  let description = [{
    `source` and `target` are the `loom.element`s at which the views start. A copy that `gathers`
    fills one slot of the target's first axis, and pads it with zeros.
  }];
  let arguments = (ins ReadAddress:$source, WrittenAddress:$target,
                       Optional<I1>:$mask, TypeAttr:$source_element, TypeAttr:$target_element,
                       I64Attr:$source_alignment, I64Attr:$target_alignment, UnitAttr:$gathers);
  let results = (outs I1:$token);
  let assemblyFormat = [{
    $source `of` $source_element `align` $source_alignment `to`
    $target `of` $target_element `align` $target_alignment (`mask` $mask^)? attr-dict
  }];
}

def AsyncGroupOp : LoomOp<"async.group"> {
  let summary = "Makes one thing to wait for out of some copies";
  let arguments = (ins Variadic<I1>:$tokens);
  let results = (outs I1:$group);
  let assemblyFormat = "`(` $tokens `)` attr-dict";
}

def AsyncWaitOp : LoomOp<"async.wait"> {
  let summary = "Waits for a group, while so many newer ones may go on";
  let arguments = (ins I1:$group, I64Attr:$newer_groups);
  let assemblyFormat = "$group `newer` $newer_groups attr-dict";
}

def BarrierArriveOp : LoomOp<"barrier.arrive"> {
  let summary = "The first half of a `loom.barrier`";
  let arguments = (ins MemorySpace:$space, Ordering:$ordering, Scope:$scope);
  let results = (outs I1:$phase);
  let assemblyFormat = "$space $ordering $scope attr-dict";
}

def BarrierWaitOp : LoomOp<"barrier.wait"> {
  let summary = "The second half";
  let arguments = (ins I1:$phase);
  let assemblyFormat = "$phase attr-dict";
}

def PrefetchOp : LoomOp<"prefetch"> {
  let summary = "Says that an element is wanted soon; it may lie outside its view";
  let arguments = (ins Buffer:$address, DictionaryAttr:$hints);
  let assemblyFormat = "$address `with` $hints attr-dict";
}

def PipelineOp : LoomOp<"pipeline", [HasParent<"::mlir::scf::ForOp">]> {
  let summary = "Asks that the enclosing loop's loads be issued `depth` - 1 iterations early";
  let arguments = (ins I64:$depth);
  let assemblyFormat = "$depth attr-dict";
}

def ScheduleKind : LoomEnum<"ScheduleKind", "schedule", [
  ["Linear", "linear"], ["Interleaved", "interleaved"], ["Recurrence", "recurrence"]]>;

def ScheduleOp : LoomOp<"schedule", [HasParent<"::mlir::scf::ForOp">]> {
  let summary = "Asks for an order among the unrolled copies of the enclosing loop";
  let arguments = (ins ScheduleKind:$kind);
  let assemblyFormat = "$kind attr-dict";
}

def ScheduleFenceOp : LoomOp<"schedule.fence"> {
  let summary = "Asks that no op be moved across it";
  let assemblyFormat = "attr-dict";
}
