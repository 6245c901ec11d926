"""Makes the kernel that a seed and a number stand for."""
import random
from typing import Callable

import numpy as np

from . import arithmetic, collectives, control, indices, memory, vectors
from .builder import Builder, Style
from .elements import F32, FLOATS, I32, INDEX, INTEGERS
from .machine import Grid
from .program import Kernel, Type

Moves = dict[Callable[[Builder], object], float]

# A kernel draws on some of these subjects, and leaves out the others altogether.
SUBJECTS: list[tuple[float, Moves]] = [
    (0.9, {arithmetic.integer_op: 6, arithmetic.shift: 2, arithmetic.division: 1.5,
           arithmetic.bit_field: 0.4, arithmetic.conversion: 3, arithmetic.selection: 2}),
    (0.35, {arithmetic.float_op: 7, arithmetic.narrow_product: 1, arithmetic.conversion: 3,
            arithmetic.selection: 1}),
    (0.6, {indices.split_index: 2, indices.use_boundary: 3, indices.refute: 2}),
    (0.5, {indices.promise: 3, control.guarded_promise: 1.5, indices.refute: 1}),
    (0.3, {vectors.build: 2, vectors.one_lane: 3, vectors.rearrange: 3, vectors.fold: 2,
           vectors.byte_dot: 0.3}),
    (0.7, {control.branch: 4, control.call: 1, control.leave: 0.15}),
    (0.55, {control.counted_loop: 3, control.while_loop: 1}),
    (0.4, {memory.read_table: 2, memory.use_row: 3}),
    (0.15, {memory.update_row: 2, memory.update_cells: 2}),
    (0.2, {memory.use_tile: 3}),
    (0.35, {collectives.combination: 4, collectives.shuffle: 2, collectives.broadcast: 1,
            collectives.vote: 2, collectives.match: 0.2}),
    (0.13, {collectives.strided_total: 4}),
    (0.012, {control.crowd_registers: 20}),
]
WORKGROUP_SIZES = [
    *[(n, 1, 1) for n in (1, 1, 7, 19, 32, 32, 33, 64, 64, 64, 96, 100, 128, 128, 192, 256, 320)],
    (5, 3, 7), (16, 4, 1), (32, 2, 1), (32, 3, 1), (64, 2, 1), (8, 4, 4), (1, 64, 1),
]


def some_grid(rng: random.Random) -> Grid:
    if rng.random() < 0.02:
        return Grid((1, 1, 1), (rng.choice([512, 1000, 1024]), 1, 1))
    size = rng.choice(WORKGROUP_SIZES)
    choices = [Grid((x, y, 1), size) for x, y in [(1, 1), (2, 1), (3, 1), (2, 2), (24, 1)]]
    return rng.choice([grid for grid in choices if grid.items <= 400])


def some_style(rng: random.Random) -> Style:
    moves: Moves = {arithmetic.integer_op: 1}
    for share, subject in SUBJECTS:
        if rng.random() < share:
            emphasis = rng.choice([0.5, 1, 1, 2])
            moves.update({move: weight * emphasis for move, weight in subject.items()})
    lanes = [0]
    if vectors.build in moves or rng.random() < 0.15:
        lanes += [0, *rng.sample([1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 6, 7, 8], 2)]
    floats = rng.sample(FLOATS + [F32], 2) if arithmetic.float_op in moves else []
    integers = rng.sample(INTEGERS + [I32, INDEX, INDEX, INDEX], rng.randint(1, 3))
    return Style(integers, floats, lanes, moves, memory.source, memory.sink)


def generate(seed: int, number: int) -> Kernel:
    rng = random.Random(f"{seed} {number}")
    grid = some_grid(rng)
    kernel = Kernel(f"k{number}", grid, [64] if rng.random() < 0.3 else [32, 64],
                    has_workload=rng.random() < 0.4)
    budget = rng.choice([40, 60]) if rng.random() < 0.02 else rng.randint(4, 12)
    b = Builder(rng, kernel, some_style(rng), budget)
    b.used.add(b.offer(indices.bounded(b.argument(Type(INDEX), grid.groups[0]), grid.groups[0])))
    memory.declare_buffers(b, seed)
    with np.errstate(all="ignore"):
        indices.item(b)
        while b.budget > 0:
            b.fill(1)
        b.drain()
    return kernel
