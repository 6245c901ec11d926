"""Loads, stores and atomics, through every kind of view."""
import itertools

import numpy as np

from elements import (
    COMBINERS,
    bf16,
    combine,
    e4m3,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    index,
    offset,
    random,
)
from probes import UNIFORM, Data, Memory, Probe, main

N = 64
ITEMS = np.arange(N)
RELAXED = "{ordering = relaxed, scope = device}"


def changed(array, place, values):
    array = array.copy()
    array[place] = values
    return array


def plain(t):
    for lanes in 1, 3, 8, 17:
        # Rows start at every alignment.
        rows, values = t.noise(N, lanes + 2 | 1), t.noise(N, lanes)
        part = np.s_[:, 1:lanes + 1]
        body = """%r = vector.load %a[%id, 1] : $A -> $R
  vector.store %b, %a[%id, 1] : $B, $A"""
        for launch in Probe.launch, UNIFORM:
            yield Probe(
                f"{lanes} of {t.name}",
                body,
                [Memory(t, rows, changed(rows, part, values)), Data(t, values)],
                [Data(t, rows[part])],
                launch,
            )
    tiles, values = t.noise(N, 4, 5), t.noise(N, 2, 3)
    part = np.s_[:, 1:3, 2:]
    body = """view.prefetch %a[%id, 0, 0] {intent = read, locality = l2} : $A
  %r = vector.load %a[%id, 1, 2] {cache_scope = device, cache_temporal = non_temporal} : $A -> $R
  %s = view.load<volatile> %a[%id, 3, 0] : $A -> $S
  vector.store %b, %a[%id, 1, 2] : $B, $A
  view.store<volatile> %s, %a[%id, 0, 4] : $S, $A"""
    after = changed(changed(tiles, part, values), np.s_[:, 0, 4], tiles[:, 3, 0])
    yield Probe(
        f"tiles of {t.name}",
        body,
        [Memory(t, tiles, after), Data(t, values)],
        [Data(t, tiles[part]), Data(t, tiles[:, 3, 0])],
    )

    # The matrix is stored by columns.
    columns, values = t.noise(3, N), t.noise(N, 3)
    view = f"view<{N}x3x{t.name}, #encoding.layout.strided<strides=[1, {N}]>>"
    yield Probe(
        f"strided {t.name}",
        """%r = vector.load %a[%id, 0] : $A -> $R
  vector.store %b, %a[%id, 0] : $B, $A""",
        [Memory(t, columns, values.T, view), Data(t, values)],
        [Data(t, columns.T)],
    )


def masked(t):
    rows, values = t.noise(N, 8), t.noise(N, 4)
    mask = (ITEMS[:, None] >> np.arange(4) & 1).astype(bool)
    steps = np.array([random.permutation(8)[:4] - 3 for _ in ITEMS])
    consecutive = 3 + np.broadcast_to(np.arange(4), mask.shape)
    # An offset that the mask turns off may point anywhere.
    wild = Data(i32, np.where(mask, steps, 1 << 30))
    for load, store, place, columns, offsets in [
        ("load.mask", "store.mask", "", consecutive, wild),
        ("load.expand", "store.compress", "", 2 + mask.cumsum(1), wild),
        ("gather.mask", "scatter.mask", "[%d]", 3 + steps, wild),
        ("gather", "scatter", "[%d]", 3 + steps, Data(i8, steps)),
    ]:
        types = "$A, $D" if place else "$A"
        active = mask if "." in load else np.ones_like(mask)
        body = (
            f"%r = vector.{load} %a[%id, 3]{place}, %c, %b : {types}, $C, $B\n"
            f"  vector.{store} %b, %a[%id, 3]{place}, %c : $B, {types}, $C"
            if "." in load
            else "%r = vector.gather %a[%id, 3][%d] : $A, $D -> $R\n"
            "  vector.scatter %b, %a[%id, 3][%d] : $B, $A, $D"
        )
        after = changed(rows, (np.nonzero(active)[0], columns[active]), values[active])
        yield Probe(
            f"{load} {t.name}",
            body,
            [Memory(t, rows, after), Data(t, values), Data(i1, mask), offsets],
            [Data(t, np.where(active, rows[ITEMS[:, None], columns], values))],
        )


def layouts():
    words = i32.noise(9 * N)
    pitch, row = Data(index, [7] * N), random.randint(0, 4, N)
    body = """%skip = index.constant 8 : offset
  %strided = encoding.layout.strided [%b, 2] : encoding<layout>
  %layout = encoding.layout.assume.strided %strided {rank = 2} : encoding<layout>
  %whole = buffer.view %a[%skip] : buffer -> view<70x3xi32, %layout>
  %window = view.subview %whole[%c, 1] : view<70x3xi32, %layout> -> view<64x2xi32, %layout>
  %r = vector.load %window[%id, 0] : view<64x2xi32, %layout> -> $R
  %plain = encoding.layout.dense : encoding<layout>
  %dense = encoding.layout.assume.dense %plain : encoding<layout>
  %rows = buffer.view %a[%skip] : buffer -> view<64x[%b]xi32, %dense>
  %s = view.load %rows[%id, %c] : view<64x[%b]xi32, %dense> -> i32
  %known = view.refine %rows : view<64x[%b]xi32, %dense> -> view<64x7xi32>
  %t = view.load %known[%id, 6] : view<64x7xi32> -> i32"""
    yield Probe(
        "layouts",
        body,
        [Memory(i32, words, as_type="buffer"), pitch, Data(index, row)],
        [
            Data(i32, words[(2 + (ITEMS + row) * 7)[:, None] + [2, 4]]),
            Data(i32, words[2 + ITEMS * 7 + row]),
            Data(i32, words[2 + ITEMS * 7 + 6]),
        ],
    )

    rows, values = i8.noise(N, 7), i32.noise(N)
    body = """%global = buffer.assume.memory_space<global> %a : buffer
  %aligned = buffer.assume.alignment %global {minimum_alignment = 16} : buffer
  %bytes = buffer.assume.same_root %aligned, %a : buffer
  %seven = index.constant 7 : offset
  %four = index.constant 4 : offset
  %start = index.scale %id, %seven : index, offset -> offset
  %odd = buffer.view %bytes[%start] : buffer -> view<1xi32, align(1)>
  %r = view.load %odd[0] : view<1xi32, align(1)> -> i32
  %fifth = index.add %start, %four : offset
  %s = buffer.load.i8.u %bytes[%fifth]
  buffer.store.i8 %b, %bytes[%fifth]"""
    after = changed(rows, np.s_[:, 4], values)
    yield Probe(
        "bytes",
        body,
        [Memory(i8, rows, after, "buffer"), Data(i32, values)],
        [Data(i32, i32.decode(i8.encode(rows[:, :4]))), Data(i32, i8.unsigned(rows[:, 4]))],
    )

    a, b = random.randint(0, 100, (2, N))
    second = -(-a // 16) * 16
    third = -(-(second + b) // 2) * 2
    yield Probe(
        "pack",
        "%r, %s, %t, %u = buffer.pack [align(4) %a, align(16) %b, align(2) %a] : offset",
        [Data(offset, a), Data(offset, b)],
        [Data(offset, x) for x in (-(-(third + a) // 16) * 16, 0 * a, second, third)],
    )


def scratch(t):
    values, where = t.noise(N, 40), random.randint(0, 38, N)
    view = f"view<40x{t.name}>"
    body = f"""%size = index.constant 320 : offset
  %origin = index.constant 0 : offset
  %own = buffer.alloca<private> align(8) %size : buffer
  %array = buffer.view %own[%origin] : buffer -> {view}
  vector.store %a, %array[0] : $A, {view}
  %first = view.load %array[0] : {view} -> {t.name}
  view.store %first, %array[%b] : {t.name}, {view}
  %r = vector.load %array[%b] : {view} -> $R
  %s = vector.load %array[0] : {view} -> $S"""
    after = changed(values, (ITEMS, where), values[:, 0])
    yield Probe(
        f"private {t.name}",
        body,
        [Data(t, values), Data(index, where)],
        [Data(t, after[ITEMS[:, None], where[:, None] + np.arange(3)]), Data(t, after)],
    )

    order = random.permutation(N)
    view = f"view<64x5x{t.name}>"
    barriers = [
        "kernel.barrier<workgroup> scope(workgroup) ordering(acq_rel)",
        "kernel.barrier<workgroup> {ordering = acq_rel, scope = workgroup}",
        "%phase = kernel.barrier.arrive<workgroup> scope(workgroup) ordering(acq_rel)"
        " -> kernel.barrier.phase\n  kernel.barrier.wait %phase : kernel.barrier.phase",
    ]
    for barrier in barriers:
        body = f"""%size = index.constant {40 * t.bits} : offset
  %origin = index.constant 0 : offset
  %shared = buffer.alloca %size {{base_alignment = 16, memory_space = workgroup}} : buffer
  %array = buffer.view %shared[%origin] : buffer -> {view}
  vector.store %a, %array[%id, 0] : $A, {view}
  {barrier}
  %r = vector.load %array[%b, 0] : {view} -> $R"""
        yield Probe(
            f"workgroup {t.name}",
            body,
            [Data(t, values[:, :5]), Data(index, order)],
            [Data(t, values[order, :5])],
        )


def update(kind, t, old, operand):
    if kind.startswith("xchg"):
        return operand
    return t.fit(old - operand) if kind == "subi" else combine(kind, t, old, operand)


def atomics(t):
    kinds = [
        kind
        for kind in [*COMBINERS, "subi", "xchgi", "xchgf"]
        if kind.endswith("f") == t.is_float and not kind.startswith("mul")
    ]
    for kind in kinds:
        cells, operands = t.noise(N), t.noise(N)
        if t.is_float and kind != "xchgf":
            cells[:4], operands[:4] = [np.nan, 1, t.tiny, np.inf], [1, np.nan, t.tiny, 1]
        after, scope = update(kind, t, cells, operands), "{ordering = acq_rel, scope = system}"
        flags = ", noftz" if kind == "addf" else ""
        yield Probe(
            f"rmw {kind} {t.name}",
            f"%r = view.atomic.rmw<{kind}{flags}> %b, %a[%id] {scope} : $B, $A -> $R",
            [Memory(t, cells, after), Data(t, operands)],
            [Data(t, cells)],
        )
        if kind.startswith("xchg"):
            continue
        # Every work-item updates one of three cells, then one cell: first in LDS, then in memory.
        cells, operands = t.fit(random.randint(-3, 4, 4)), t.fit(random.randint(-3, 4, N))
        after, bins = cells.copy(), random.randint(0, 3, N)
        for item, cell in itertools.chain(enumerate(bins), zip(ITEMS, [3] * N)):
            after[cell:cell + 1] = update(
                kind, t, after[cell:cell + 1], operands[item:item + 1]
            )
        view, vector = f"view<4x{t.name}>", f"vector<4x{t.name}>"
        barrier = "kernel.barrier<global> scope(workgroup) ordering(acq_rel)"
        body = f"""%size = index.constant 32 : offset
  %origin = index.constant 0 : offset
  %shared = buffer.alloca<workgroup> align(8) %size : buffer
  %copy = buffer.view %shared[%origin] : buffer -> {view}
  %before = vector.load %a[0] : $A -> {vector}
  vector.store %before, %copy[0] : {vector}, {view}
  kernel.barrier<workgroup> scope(workgroup) ordering(acq_rel)
  {barrier}
  view.atomic.reduce<{kind}> %b, %copy[%c] {{ordering = relaxed, scope = workgroup}} : $B, {view}
  view.atomic.reduce<{kind}> %b, %copy[3] {{ordering = relaxed, scope = workgroup}} : $B, {view}
  view.atomic.reduce<{kind}> %b, %a[%c] {RELAXED} : $B, $A
  view.atomic.reduce<{kind}> %b, %a[3] {RELAXED} : $B, $A
  kernel.barrier<workgroup> scope(workgroup) ordering(acq_rel)
  %r = vector.load %copy[0] : {view} -> $R"""
        yield Probe(
            f"contended {kind} {t.name}",
            body,
            [Memory(t, cells, after), Data(t, operands), Data(index, bins)],
            [Data(t, [after] * N)],
        )

    cells, new, last = t.noise(3, N)
    guesses = np.where(ITEMS % 3, cells, new)
    orderings = "{success_ordering = acq_rel, failure_ordering = acquire, scope = device}"
    body = f"""%r = view.atomic.cmpxchg %b, %c, %a[%id] {orderings} : $B, $A -> $R
  buffer.fence scope(system) ordering(seq_cst)
  %s = view.atomic.load %a[%id] {{ordering = acquire, scope = system}} : $A -> $S
  view.atomic.store %d, %a[%id] {{ordering = release, scope = system}} : $D, $A"""
    yield Probe(
        f"cmpxchg {t.name}",
        body,
        [Memory(t, cells, last), Data(t, guesses), Data(t, new), Data(t, last)],
        [Data(t, cells), Data(t, np.where(guesses == cells, new, cells))],
    )


def vector_atomics():
    rows, values = i32.noise(N, 4), i32.noise(N, 3)
    steps, mask = random.randint(-1, 3, (N, 3)), random.randint(0, 2, (N, 3))
    distinct = np.array([random.permutation(4)[:3] - 1 for _ in ITEMS])
    for op, offsets in (
        ("reduce", steps),
        ("reduce.mask", steps),
        ("rmw", distinct),
        ("rmw.mask", distinct),
    ):
        active = mask if op.endswith("mask") else 1
        after, place = rows.copy(), (ITEMS[:, None], 1 + offsets)
        np.add.at(after, place, values * active)
        more, types = {"reduce.mask": (", %d", ", $D"), "rmw.mask": (", %d, %b", ", $D, $B")}.get(
            op, ("", "")
        )
        old = [Data(i32, np.where(active, rows[place], values))] if op.startswith("rmw") else []
        yield Probe(
            f"vector {op}",
            f"{'%r = ' * len(old)}vector.atomic.{op}<addi>"
            f" %b, %a[%id, 1][%c]{more} {RELAXED} : $B, $A, $C{types}",
            [Memory(i32, rows, after), Data(i32, values), Data(i32, offsets), Data(i1, mask)],
            old,
        )
    place = ITEMS[:, None], 1 + distinct
    guesses = rows[place] + mask
    yield Probe(
        "vector cmpxchg",
        "%r = vector.atomic.cmpxchg %d, %b, %a[%id, 1][%c]"
        " {success_ordering = relaxed, failure_ordering = relaxed, scope = device}"
        " : $B, $A, $C -> $R",
        [
            Memory(i32, rows, changed(rows, place, np.where(mask, rows[place], values))),
            Data(i32, values),
            Data(i32, distinct),
            Data(i32, guesses),
        ],
        [Data(i32, rows[place])],
    )


def probes(target):
    for t in i1, e4m3, bf16, i32, f64:
        yield from plain(t)
    for t in i8, f16, i32, i64:
        yield from itertools.chain(masked(t), scratch(t))
    for t in i8, i16, i32, i64, f16, bf16, f32, f64:
        yield from atomics(t)
    yield from itertools.chain(layouts(), vector_atomics())


main(probes)
