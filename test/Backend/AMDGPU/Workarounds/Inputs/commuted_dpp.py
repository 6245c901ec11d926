import itertools

import numpy as np
from elements import f16, f32, i16, i32, random
from probes import Data, Memory, Probe, main

BODY = """
  %bit = scalar.constant 1 : i32
  %width = scalar.constant 32 : i32
  %common = {}
  %theirs, %valid = kernel.subgroup.shuffle<xor> %common, %bit, %width : $A, i32, i32
  {}
"""
FLOATS = {"fma": ("%minus = scalar.negf %b : $A\n  %r = scalar.fmaf %theirs, %a, %minus : $A",
                  lambda k, a, b: k * a - b)}
INTEGERS = {
    "sum": ("%two = scalar.addi %theirs, %a : $A\n  %r = scalar.addi %two, %b : $A",
            lambda k, a, b: k + a + b),
    "maximum": ("%two = scalar.maxsi %theirs, %a : $A\n  %r = scalar.maxsi %two, %b : $A",
                lambda k, a, b: np.maximum(np.maximum(k, a), b)),
}


def probes(target):
    integers = itertools.count(1)
    for t in f16, f32, i16, i32:
        for name, (ops, model) in (FLOATS if t.is_float else INTEGERS).items():
            # Equal constants would share one shuffle.
            k = 4 if t.is_float else next(integers)
            a, b = random.randint(-99, 99, (2, 64))
            for source, common in (("constant", f"scalar.constant {t.literal(k)} : $A"),
                                   ("uniform", "view.load %c[0] : $C -> $A")):
                yield Probe(f"{name} {source} {t.name}", BODY.format(common, ops),
                            [Data(t, a), Data(t, b), Memory(t, np.array([k]))],
                            [Data(t, model(k, a, b))])


main(probes)
