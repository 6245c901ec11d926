from elements import i32, i64
from expressions import forms, noise
from probes import main


def carry(a, b, x, y):
    low, partial = a.addi(b), x.addi(y)
    high = partial.addi(low.is_below(a))
    return low, high, high.is_below(partial)


def borrow(a, b, x, y):
    borrowed, partial = a.is_below(b), x.subi(y)
    return a.subi(b), partial.subi(borrowed), partial.is_below(borrowed)


def probes(target):
    for t in i32, i64:
        yield from forms(f"carry {t.name}", carry, *noise(t, t, t, t))
        yield from forms(f"borrow {t.name}", borrow, *noise(t, t, t, t))


main(probes)
