import numpy as np
from elements import i32
from probes import Data, Launch, Memory, Probe, main

ITEMS, STEPS = 128, 5

LDS = """
  %start = index.constant 0 : offset
  %bytes = index.constant 1024 : offset
  %area = buffer.alloca<workgroup> align(16) %bytes : buffer
  %rows = buffer.view %area[%start] : buffer -> view<2x128xi32>
"""
SETUP = """
  %zero = index.constant 0 : index
  %one = index.constant 1 : index
  %last = index.constant 127 : index
  %mirror = index.sub %last, %id : index
  %own = index.cast %id : index to i32
  %count = view.load %a[0] : view<1xi32> -> i32
  %steps = index.cast %count : i32 to index
"""
# Each step adds the work-item's number to what its mirror image wrote in the step before.
BARRIER_ON_TOP = """
  view.store %own, ROWS[0, %id] : i32, view<2x128xi32>
  kernel.barrier<SPACE> scope(workgroup) ordering(acq_rel)
  %r = scf.for %step = [%zero to %steps step %one](%old = %own : i32) -> (i32) {
    kernel.barrier<SPACE> scope(workgroup) ordering(acq_rel)
    %from = index.andi %step, %one : index
    %to = index.xori %from, %one : index
    %theirs = view.load ROWS[%from, %mirror] : view<2x128xi32> -> i32
    %sum = scalar.addi %theirs, %own : i32
    view.store %sum, ROWS[%to, %id] : i32, view<2x128xi32>
    scf.yield %sum : i32
  }
"""
# The loop is left from its head, where nothing is pending on the way in.
BARRIER_AFTER = """
  %no = scalar.constant 0 : i32
  %unit = scalar.constant 1 : i32
  %done = scf.while(%i = %no : i32) -> (i32) {
    %more = scalar.cmpi slt, %i, %count : i32
    %any = kernel.subgroup.vote.any %more : i1
    scf.condition %any, %i : i1, i32
  } do(%j: i32) {
    %sum = scalar.addi %j, %own : i32
    view.store<volatile> %sum, ROWS[0, %id] : i32, view<2x128xi32>
    %next = scalar.addi %j, %unit : i32
    scf.yield %next : i32
  }
  kernel.barrier<SPACE> scope(workgroup) ordering(acq_rel)
  %r = view.load ROWS[0, %mirror] : view<2x128xi32> -> i32
"""


def relayed():
    ids = np.arange(ITEMS)
    rows = np.stack([ids, 0 * ids])
    for step in range(STEPS):
        rows[1 - step % 2] = rows[step % 2][::-1] + ids
    return rows, rows[STEPS % 2]


def mirrored():
    row = np.arange(ITEMS) + STEPS - 1
    return np.stack([row, 0 * row]), row[::-1]


def probes(target):
    count, launch = Memory(i32, np.array([STEPS])), Launch((ITEMS, 1, 1))
    for name, body, model in ("top", BARRIER_ON_TOP, relayed), ("after", BARRIER_AFTER, mirrored):
        rows, result = model()
        yield Probe(f"{name} lds",
                    SETUP + LDS + body.replace("ROWS", "%rows").replace("SPACE", "workgroup"),
                    [count], [Data(i32, result)], launch)
        yield Probe(f"{name} global", SETUP + body.replace("ROWS", "%b").replace("SPACE", "global"),
                    [count, Memory(i32, 0 * rows, rows)], [Data(i32, result)], launch)


main(probes)
