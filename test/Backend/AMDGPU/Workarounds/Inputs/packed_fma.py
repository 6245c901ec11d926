from elements import bf16, f16, f32, random
from probes import Data, Probe, main

BODY = """
  %factor = vector.shuffle<[{0}, {0}]> %b : $B
  %r = vector.fmaf %a, %factor, %c : $A
"""
# Without packed f32, LLVM would fail on these.
NEGATED = """
  %narrow = vector.fptrunc %a : $A to $R
  %zero = vector.constant 0.0 : $R
  %r = vector.subf %zero, %narrow : $R
  %again = vector.fptrunc %b : $B to $R
  %product = vector.mulf %c, %again : $R
  %s = vector.negf %product : $R
"""


def probes(target):
    for lane in 0, 1:
        a, b, c = random.randint(-99, 99, (3, 64, 2))
        yield Probe(f"lane {lane}", BODY.format(lane), [Data(f32, x) for x in (a, b, c)],
                    [Data(f32, a * b[:, lane:lane + 1] + c)])
    for t in f16, bf16:
        for lanes in 2, 3, 8:
            a, b, c = random.randint(1, 16, (3, 64, lanes))
            yield Probe(f"negated {lanes} {t.name}", NEGATED,
                        [Data(f32, a), Data(f32, b), Data(t, c)], [Data(t, -a), Data(t, -b * c)])


main(probes)
