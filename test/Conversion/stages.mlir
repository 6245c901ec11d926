// Each lowering pass on its own.
// RUN: hrx-opt %s --loom-lower-matrices | FileCheck %s --check-prefix=MATRIX
// RUN: hrx-opt %s --loom-lower-collectives | FileCheck %s --check-prefix=WAVE
// RUN: hrx-opt %s --loom-lower-numerics | FileCheck %s --check-prefix=MATHS
// RUN: hrx-opt %s --loom-lower-queries | FileCheck %s --check-prefix=QUERY
// RUN: hrx-opt %s --loom-lower-memory | FileCheck %s --check-prefix=MEMORY
// RUN: hrx-opt %s --loom-lower-matrices --loom-lower-collectives --loom-lower-numerics \
// RUN:   --loom-lower-queries --loom-lower-memory --loom-lower-to-llvm | FileCheck %s --check-prefix=ABI

// ABI: llvm.func protected amdgpu_kernelcc @k(%{{.*}}: i32, %{{.*}}: !llvm.ptr<1>, %{{.*}}: !llvm.ptr<1>, %{{.*}}: !llvm.ptr<1>)
// ABI-SAME: "amdgpu-implicitarg-num-bytes", "0"
// ABI-SAME: reqd_work_group_size = array<i32: 32, 1, 1>
loom.kernel "k" attributes {arg_names = ["half", "in", "out", "other"], arg_types = ["f16", "buffer", "buffer", "buffer"],
    chip = "gfx1100", subgroup_size = 32 : i32, workgroup_size = array<i64: 32, 1, 1>} {
  loom.return
} device {
^bb0(%half: f16, %raw_in: !loom.buffer, %raw_out: !loom.buffer, %other: !loom.buffer):
  %in = loom.buffer.assume %raw_in align 1 noalias
  %out = loom.buffer.assume %raw_out align 1 noalias

  // QUERY: llvm.call_intrinsic "llvm.amdgcn.workitem.id.x"() {{.*}}#llvm.constant_range<i32, 0, 32>
  %id = loom.query workitem_id
  %at = loom.advance %in, %id

  // Only marked buffers are kept apart, and only from each other.
  // MEMORY: llvm.load %{{.*}} invariant {alias_scopes = [#[[IN:.*]]], alignment = 4 : i64, noalias_scopes = [#[[OUT:.*]]]} : !llvm.ptr<1>
  // MEMORY: llvm.load %{{[^ ]*}} {alignment = 4 : i64} : !llvm.ptr<1>
  %x = loom.load %at align 4 : f32
  %y = loom.load %other align 4 : f32

  // MATHS: llvm.call @__ocml_sin_f32
  // MATHS: "llvm.amdgcn.sin"
  %exact = math.sin %x : f32
  %fast = math.sin %y fastmath<afn> : f32
  %sum = arith.addf %exact, %fast : f32

  // WAVE-COUNT-4: "llvm.amdgcn.update.dpp"
  // WAVE: "llvm.amdgcn.permlanex16"
  // WAVE-NOT: loom.barrier
  %total = loom.reduce workgroup addf %sum : f32

  // MATRIX: "llvm.amdgcn.wmma.f32.16x16x16.f16"
  %factors = vector.broadcast %half : f16 to vector<16xf16>
  %init = vector.broadcast %total : f32 to vector<8xf32>
  %product = loom.mma %factors, %factors, %init : vector<16xf16>, vector<16xf16>, vector<8xf32>

  // MEMORY: llvm.store {{.*}} {alias_scopes = [#[[OUT]]], alignment = 4 : i64, noalias_scopes = [#[[IN]]]}
  loom.store %product, %out align 4 : vector<8xf32>
  loom.return
}
