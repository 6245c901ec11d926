import numpy as np
from elements import f16, f32, random
from probes import Data, Memory, Probe, main

BODY = """
  %bit = scalar.constant 1 : i32
  %width = scalar.constant 32 : i32
  %theirs, %valid = kernel.subgroup.shuffle<xor> %a, %bit, %width : $A, i32, i32
  %factor = {}
  %r = scalar.fmaf %theirs, %factor, %b : $A
  %others, %also_valid = kernel.subgroup.shuffle<xor> %b, %bit, %width : $A, i32, i32
  %is_less = scalar.cmpf olt, %others, %factor : $A
  %s = scf.select %is_less, %a, %b : $A
"""


def probes(target):
    for t in f16, f32:
        for name, factor in (("constant", "scalar.constant 4.0 : $A"),
                             ("uniform", "view.load %c[0] : $C -> $A")):
            a, b = random.randint(-99, 99, (2, 64))
            other = np.arange(64) ^ 1
            yield Probe(f"{name} {t.name}", BODY.format(factor),
                        [Data(t, a), Data(t, b), Memory(t, np.array([4]))],
                        [Data(t, a[other] * 4 + b), Data(t, np.where(b[other] < 4, a, b))])


main(probes)
