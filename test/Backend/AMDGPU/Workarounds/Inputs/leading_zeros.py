from elements import each, i8, i16
from expressions import forms
from probes import main


def count_or_minus_one(a):
    t = a.element
    counts = each(lambda x: t.bits - int(x).bit_length(), t.unsigned(a.values))
    count = a.define(f"{a.family}.ctlzi {a.name}", t, counts)
    return a.compare("cmpi eq", a.constant(0), a.values == 0).select(a.constant(-1), count)


def probes(target):
    for t in i8, i16:
        numbers = [0, 1, 2, 100, -1, t.min, t.max]
        yield from forms(f"count {t.name}", count_or_minus_one, (t, numbers))


main(probes)
