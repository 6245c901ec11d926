// An op that declares nothing is skipped if a false promise spoils any of its addresses.
// RUN: hrx-opt %s --allow-unregistered-dialect --loom-sanitize | FileCheck %s

// CHECK:      %[[BITS:.*]] = loom.address_bits %arg1
// CHECK-NEXT: %[[MASK:.*]] = arith.constant 15
// CHECK-NEXT: arith.andi %[[BITS]], %[[MASK]]
// CHECK:      scf.if
// CHECK:      } else {
// CHECK-NEXT:   "stranger.copy"
loom.kernel "k" attributes {
    arg_names = ["from", "to"], arg_types = ["buffer", "buffer"], chip = "gfx1100",
    subgroup_size = 32 : i32, workgroup_size = array<i64: 32, 1, 1>,
    min_workgroups = array<i64: 1, 1, 1>, max_workgroups = array<i64: 1, 1, 1>} {
  %one = arith.constant 1 : i64
  %items = arith.constant 32 : i64
  loom.return %one, %one, %one, %items, %one, %one : i64, i64, i64, i64, i64, i64
} device {
^bb0(%from: !loom.buffer, %to: !loom.buffer):
  %aligned = loom.buffer.assume %to align 16
  "stranger.copy"(%from, %aligned) : (!loom.buffer, !loom.buffer) -> ()
  loom.return
}
