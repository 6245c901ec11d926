// RUN: hrx-opt %s --loom-lower-views --loom-form-addresses | FileCheck %s

loom.kernel "k" attributes {arg_names = ["n", "data"], arg_types = ["i32", "buffer"], chip = "gfx1100",
    subgroup_size = 32 : i32, workgroup_size = array<i64: 64, 1, 1>} {
  loom.return
} device {
^bb0(%word: i32, %data: !loom.buffer):
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %c4 = arith.constant 4 : i64
  %c1000 = arith.constant 1000 : i64
  %id = loom.query workitem_id

  // The constant leaves the offset, and the alignment follows from the promise and the index.
  // CHECK: %[[BASE:.*]] = loom.advance
  // CHECK: %[[AT:.*]] = loom.advance %[[BASE]], %c16_i64
  // CHECK: loom.load %[[AT]] align 16
  %aligned = loom.buffer.assume %data align 64
  %quad = arith.muli %id, %c4 : i64
  %next = arith.addi %quad, %c4 : i64
  %first = loom.element %aligned [%next] extents [%c1000] strides [%c1] bytes 4
  %x = loom.load %first align 4 : f32

  // Without its constant this offset might be negative, so it keeps it.
  // CHECK: %[[WHOLE:.*]] = loom.advance %arg1
  // CHECK-NEXT: loom.store %{{.*}}, %[[WHOLE]] align 4
  %n = arith.extsi %word : i32 to i64
  %later = arith.addi %n, %c3 : i64
  %second = loom.element %data [%later] extents [%c1000] strides [%c1] bytes 4
  loom.store %x, %second align 4 : f32

  // A view may start at any byte.
  // CHECK: loom.store {{.*}} align 1
  %odd = loom.advance %data, %n
  loom.store %x, %odd align 4 : f32

  // Strided lanes are separate accesses.
  // CHECK-COUNT-2: loom.store {{.*}} : f32
  %pair = vector.broadcast %x : f32 to vector<2xf32>
  loom.store %pair, %data step %c3 align 4 : vector<2xf32>
  loom.return
}
