// RUN: hrx-opt %s --split-input-file --verify-diagnostics

loom.func "f" {
^bb0(%x: i64):
  // expected-error @+1 {{has the wrong number of operands for its kind}}
  %p = loom.predicate range(%x, %x) : i64, i64
  loom.return
}

// -----

loom.func "f" {
^bb0(%x: f32):
  // expected-error @+1 {{has a float where it needs an integer}}
  %p = loom.predicate power_of_two(%x) : f32
  loom.return
}

// -----

loom.func "f" {
^bb0(%bytes: i64):
  // expected-error @+1 {{cannot allocate global memory}}
  %b = loom.alloca global %bytes align 4
  loom.return
}

// -----

loom.func "f" {
^bb0(%x: i32):
  // expected-error @+1 {{has a combining kind that does not suit its type}}
  %total = loom.reduce subgroup addf %x : i32
  loom.return
}

// -----

loom.func "f" {
^bb0(%x: i32):
  // expected-error @+1 {{must span a subgroup or a workgroup}}
  %total = loom.reduce device addi %x : i32
  loom.return
}

// -----

// expected-error @+1 {{needs one name and one type for each argument}}
loom.kernel "k" {
  loom.return
} device {
^bb0(%b: !loom.buffer):
  loom.return
}
