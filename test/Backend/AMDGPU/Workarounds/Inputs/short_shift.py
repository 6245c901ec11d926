from elements import i16, i32
from expressions import forms, noise
from probes import main


def probes(target):
    for op in "addi", "ori", "muli":
        yield from forms(op, lambda a, b, c: getattr(a.addi(b).shrsi(8).extui(i32), op)(c),
                         *noise(i16, i16, i32))


main(probes)
