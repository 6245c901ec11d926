// RUN: hrx-opt %s --loom-narrow-integers | FileCheck %s

loom.kernel "k" attributes {arg_names = ["n", "out"], arg_types = ["i32", "buffer"], chip = "gfx1100",
    subgroup_size = 32 : i32, workgroup_size = array<i64: 64, 1, 1>} {
  loom.return
} device {
^bb0(%word: i32, %out: !loom.buffer):
  %c7 = arith.constant 7 : i64
  %c1000 = arith.constant 1000 : i64
  %n = arith.extsi %word : i32 to i64
  %id = loom.query workitem_id

  // CHECK: arith.muli {{.*}} overflow<nsw, nuw> : i32
  %small = arith.muli %id, %c1000 : i64
  loom.store %small, %out align 8 : i64

  // This may pass 32 bits.
  // CHECK: arith.muli {{.*}} : i64
  %wide = arith.muli %n, %c1000 : i64
  loom.store %wide, %out align 8 : i64

  // A promise about the result needs only the low halves, which may wrap on the way.
  // CHECK: %[[LOW:.*]] = arith.muli %arg0, %{{[^ ]*}} : i32
  // CHECK: arith.extui %[[LOW]]
  %product = arith.muli %n, %c7 : i64
  %bounded = loom.bounded %product [0, 4000000000]
  loom.store %bounded, %out align 8 : i64

  // The branch bounds %n.
  // CHECK: arith.cmpi ult, {{.*}} : i32
  // CHECK: arith.muli %arg0, {{.*}} overflow<nsw, nuw> : i32
  %inside = arith.cmpi ult, %n, %c1000 : i64
  scf.if %inside {
    %scaled = arith.muli %n, %c1000 : i64
    loom.store %scaled, %out align 8 : i64
  }

  // CHECK: scf.for unsigned {{.*}} : i32
  scf.for %i = %id to %c1000 step %c7 : i64 {
    loom.store %i, %out align 8 : i64
  }
  loom.return
}
