import numpy as np
from elements import i32, i64
from expressions import ROWS, forms, noise
from probes import UNIFORM, Data, Launch, Probe, main

LANES = """
  %zero = scalar.constant 0 : i32
  %ones = scalar.constant -1 : i32
  %byte = scalar.constant 255 : i32
  %left = vector.from_elements %a, %ones : $R
  %right = vector.from_elements %byte, %b : $R
  %r = vector.ori %left, %right : $R
  %cleared = vector.from_elements %b, %zero : $R
  %flipped = vector.xori %left, %cleared : $R
  %s = vector.ori %flipped, %right : $R
"""


def probes(target):
    a, b = i32.noise(2, ROWS)
    results = [Data(i32, np.stack([x | 255, b | -1], axis=1)) for x in (a, a ^ b)]
    for launch in Launch(), UNIFORM:
        yield Probe("lane", LANES, [Data(i32, a), Data(i32, b)], results, launch)
    yield from forms("half", lambda a, b: a.extui(i64).ori(-1 << 32).xori(1).ori(b),
                     *noise(i32, i64))


main(probes)
