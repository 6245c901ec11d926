import functools

from elements import i8, i16, i32, i64
from expressions import forms, noise, scalar_forms
from probes import main


def pack(signed, other):
    """The top two bytes of `signed`, between two bytes of `other`."""
    sources = (signed, 2), (other, 1), (signed, 3), (other, 3)
    parts = [x.shrui(8 * byte).andi(255).shli(8 * place) for place, (x, byte) in enumerate(sources)]
    return functools.reduce(lambda a, b: a.ori(b), parts)


def probes(target):
    for shift in 8, 16, 24:
        yield from forms(f"shifted by {shift}", lambda a, b: pack(a.shrsi(shift), b),
                         *noise(i32, i32))
    for t in i8, i16:
        yield from forms(f"extended {t.name}", lambda a, b: pack(a.muli(a).to(i32), b),
                         *noise(t, i32))
    yield from forms("divided", lambda a, b: pack(a.divsi(1 << 16), b), *noise(i32, i32))
    yield from scalar_forms(
        "one constant count",
        lambda a, b, c: pack(a.after(b).shrsi(c.andi(31).after(16)), c.after(a)),
        *noise(i32, i32, i32))
    yield from forms("wide", lambda a, b: pack(a.shrsi(48).to(i32), b), *noise(i64, i32))


main(probes)
