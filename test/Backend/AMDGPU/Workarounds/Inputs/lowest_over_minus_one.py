from elements import i8, i16, i32, i64
from expressions import forms
from probes import Data, Probe, main

CONSTANT_LANES = """
  %minus_one = scalar.constant -1 : i64
  %two = scalar.constant 2 : i64
  %divisors = vector.from_elements %minus_one, %two : $R
  %wide = vector.extsi %a : $A to $R
  %r = vector.divsi %wide, %divisors : $R
"""


def probes(target):
    for narrow, wide in (i8, i16), (i8, i32), (i16, i32), (i16, i64), (i32, i64):
        dividends = [narrow.min, narrow.max, -7, 0, narrow.min]
        divisors = [-1, 3, narrow.min, 1]
        yield from forms(
            f"{narrow.name} in {wide.name}",
            lambda a, b: [a.to(wide).divsi(b.to(wide)), b.to(wide).remsi(a.ori(1).to(wide))],
            (narrow, dividends), (narrow, divisors))
    for t, shift in (i8, 4), (i32, 8), (i64, 40):
        yield from forms(f"shifted {t.name}", lambda a, b: a.shrsi(shift).divsi(b.shrsi(shift)),
                         (t, [t.min, t.max, -1]), (t, [-1, t.min]))
    yield Probe("constant lanes", CONSTANT_LANES, [Data(i32, [[-2**31, -7]] * 64)],
                [Data(i64, [[2**31, -3]] * 64)])


main(probes)
