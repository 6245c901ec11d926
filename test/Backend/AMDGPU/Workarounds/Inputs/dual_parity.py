import numpy as np
from elements import f32, random
from probes import Data, Probe, main

ORDER = [0, 2, 4, 6, 1, 3, 5, 7]
BODY = f"""
  %mixed = vector.shuffle<{ORDER}> %b : $B
  %also_mixed = vector.shuffle<{ORDER}> %a : $A
  %r = vector.mulf %also_mixed, %mixed : $A
"""


def probes(target):
    a, b = random.randint(1, 99, (2, 64, 8))
    yield Probe("shuffled lanes", BODY, [Data(f32, a), Data(f32, b)],
                [Data(f32, np.take(a * b, ORDER, 1))])


main(probes)
