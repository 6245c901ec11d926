// Each op reads back from the text that it prints, with and without its optional parts. An op with
// a result follows those that may end early, as its name could be taken for their operand.
// RUN: hrx-opt %s --mlir-print-op-generic > %t.first
// RUN: hrx-opt %s | hrx-opt --mlir-print-op-generic > %t.second
// RUN: diff %t.first %t.second

loom.target "declared" {chip = ""}
loom.target "defined" {chip = "gfx1100", subgroup_size = 64 : i32}
loom.config "bare" attributes {type = "index"} {}
loom.config "checked" attributes {type = "index", value = -4} {
^bb0(%n: i64):
  %even = loom.predicate power_of_two(%n) : i64
  loom.require %even
  loom.return
}
loom.func "declaration" {}

loom.func "promises" attributes {signature = "(index) -> (index)"} {
^bb0(%n: i64, %x: f32):
  %below = loom.predicate lt(%n, %n) : i64, i64
  loom.assume []
  %0 = loom.bounded %n [-3, 7]
  loom.assume [%below]
  %1 = loom.assume %n [] : i64
  %2:2 = loom.assume %n, %x [%below, %below] : i64, f32
  loom.decided
  %3 = loom.constexpr %n : i64
  loom.decided on %n, %x : i64, f32
  loom.assert %below
  scf.for %i = %n to %n step %n : i64 {
    loom.unroll
    %4 = loom.config.get "key" as "index" : i64
    loom.unroll by %4
    %5 = loom.undefined "global" {hint = ""} : i32
  }
  loom.call "f"() as "" : () -> ()
  %6:2 = loom.apply "g"(%n, %x) as "(index, f32)" : (i64, f32) -> (i64, f32)
  loom.unsupported "feature"
  loom.unsupported "feature" {other_chip, out_of_scope}
  loom.need_size %n of 0 after []
  loom.need_size %n of 3 after [4, 8]
  loom.return %n, %x : i64, f32
}

loom.func "memory" {
^bb0(%b: !loom.buffer, %n: i64, %w: i32):
  %0 = loom.alloca private %n align 4
  %1 = loom.data "" align 1
  %2 = loom.data "\00\22\0A\FF" align 16
  %3 = loom.shared_global "report" bytes 64
  %4 = loom.length %b
  %5 = loom.address_bits %b
  %6 = loom.buffer.assume %b align 1
  %7 = loom.buffer.assume %b align 16 noalias
  %8 = loom.advance %b, %n
  %9 = loom.element %b [] extents [] strides [] bytes 4
  %10 = loom.element %b [%n, %n] extents [%n, %n] strides [%n, %n] bytes 4
  %dense = loom.layout []
  %strided = loom.layout [%n, %n]
  %11 = loom.layout.stride %strided [1 of 2] or %n
  %12 = loom.encoding.test %dense, %strided
  %13 = loom.load %b align 4 : i32
  %14 = loom.load %b step %n align 4 {is_volatile, non_temporal} : vector<2xf32>
  loom.store %w, %b align 4 : i32
  loom.store %14, %b step %n align 4 {is_volatile} : vector<2xf32>
  %15 = loom.atomic.load %b acquire device : i32
  loom.atomic.store %w, %b release system : i32
  %16 = loom.atomic.update addi %w, %b relaxed workgroup : i32
  %17 = loom.atomic.cmpxchg %w, %w, %b acq_rel device else relaxed : i32
  loom.fence seq_cst subgroup
  loom.barrier workgroup acq_rel workgroup
  loom.return
}

loom.func "numerics" {
^bb0(%x: f32, %w: i32, %pair: vector<2xf16>, %words: vector<2xi32>):
  %bare = loom.schema "" with {}
  %schema = loom.schema "encoding.operand" with {element_format = "i4", payload_elements = 8}
  %0 = loom.special logistic %x : f32
  %1 = loom.special gelu_erf %x {approximate} : f32
  %2 = loom.float8.narrow f8E4M3 %x : f32 to i8
  %3 = loom.float8.extend f8E5M2 %2 : i8 to f32
  %4 = loom.decode %words, %schema {columns = 16, keys = []}
      : (vector<2xi32>, !loom.encoding) -> vector<16xf32>
  %5 = loom.encode %4, %schema, %pair {columns = 16, keys = ["scale"]}
      : (vector<16xf32>, !loom.encoding, vector<2xf16>) -> vector<2xi32>
  %6 = loom.transform %4, %schema over 8 : vector<16xf32>
  %7 = loom.dot.integer %w, %w, %w {bits = 8 : i32, lhs_signed}
  %8 = loom.dot.float %pair, %pair, %x : vector<2xf16>
  %9 = loom.poison : vector<4xf32>
  loom.return
}

loom.kernel "collectives" attributes {arg_names = ["b", "n"], arg_types = ["buffer", "index"]} {
  %one = arith.constant 1 : i64
  loom.return %one, %one, %one, %one, %one, %one : i64, i64, i64, i64, i64, i64
} device {
^bb0(%b: !loom.buffer, %n: i64):
  %0 = loom.query lane_id
  %1 = loom.query workitem_id axis 2
  %w = arith.trunci %0 : i64 to i32
  %true = arith.constant true
  %2 = loom.shuffle index %w, %w, %w : i32
  %3 = loom.first_lane %w : i32
  %4 = loom.reduce workgroup addi %w : i32
  %5 = loom.scan subgroup maxsi %w {cluster_size = 4, exclusive, reverse} : i32
  %6 = loom.ballot %true
  %schema = loom.schema "encoding.operand" with {}
  %lhs = loom.fragment.load lhs [%n, %n] %b strides [%n, %n] of f8E4M3FN : vector<16xf16>
  %rhs = loom.fragment rhs [%n, %n] %lhs : vector<16xf16>
  %7 = loom.fragment rhs [%n, %n] %lhs using %schema : vector<16xf16>
  %init = loom.fragment.repack init [%n, %n] %lhs : vector<16xf16> to vector<8xf32>
  %8 = loom.mma %lhs, %rhs, %init {saturate} : vector<16xf16>, vector<16xf16>, vector<8xf32>
  loom.fragment.store result [%n, %n] %b strides [%n, %n] of f32 = %8 : vector<8xf32>
  loom.return
}

loom.program "commands" attributes {arg_names = ["b", "n"], arg_types = ["buffer", "index"]} {
^bb0(%b: !loom.buffer, %n: i64):
  loom.group.begin
  %0 = loom.temporary "scratch" %n align 16
  loom.group.begin concurrent
  %1 = loom.parameter %b, "weight" [] bytes %n
  %2 = loom.parameter %b, "layer.{}.{}" [%n, %n] bytes %n
  loom.launch "k" () as "[]()" {file = 0 : i32}
  loom.launch "k" [%n : i64] (%b, %n : !loom.buffer, i64) as "[index](buffer, index)" {file = 0 : i32}
  loom.launch "k" workgroups [%n, %n, %n] () as "[]()" {file = 1 : i32}
  loom.group.end
  %3 = loom.window %b, %n
  loom.group.end
  loom.return
}
