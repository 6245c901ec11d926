import numpy as np
from elements import i32, i64, random
from probes import Data, Probe, main

BODY = """
  %counts = vector.extui %b : $B to $A
  %r = vector.{} %a, %counts : $A
"""


def probes(target):
    for op, model in ("shli", np.left_shift), ("shrsi", np.right_shift):
        a, b = random.randint(-99999, 99999, (64, 8)), random.randint(0, 40, (64, 8))
        yield Probe(op, BODY.format(op), [Data(i64, a), Data(i32, b)], [Data(i64, model(a, b))])


main(probes)
