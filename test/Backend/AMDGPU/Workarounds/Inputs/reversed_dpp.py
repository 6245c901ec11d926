import numpy as np
from elements import i16, i32, i64, random
from probes import Data, Probe, main

BODY = """
  %bit = scalar.constant 1 : i32
  %width = scalar.constant 32 : i32
  %theirs, %valid = kernel.subgroup.shuffle<xor> %b, %bit, %width : $B, i32, i32
  %r = scalar.{} %a, %theirs : $A
"""
OPS = {"subi": np.subtract, "shli": np.left_shift, "shrsi": np.right_shift,
       "shrui": np.right_shift}


def probes(target):
    for t in i16, i32, i64:
        for op, model in OPS.items():
            a, b = random.randint(0, 200, 64), random.randint(0, 7, 64)
            yield Probe(f"{op} {t.name}", BODY.format(op), [Data(t, a), Data(t, b)],
                        [Data(t, model(a, b[np.arange(64) ^ 1]))])


main(probes)
