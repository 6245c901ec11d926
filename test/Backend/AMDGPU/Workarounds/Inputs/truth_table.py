from elements import i16, i32
from expressions import forms, noise
from probes import main


def logic(a):
    """Only instruction selection sees that this subtraction is an xor."""
    shared = a.andi(1)
    return shared.constant(0x1235).subi(shared).ori(shared.xori(1))


def probes(target):
    for t in i16, i32:
        yield from forms(f"logic {t.name}", logic, *noise(t))


main(probes)
