import numpy as np
from elements import f16, f32, f64
from expressions import forms, scalar_forms
from probes import main


def constant_unless_different(x, constant, other):
    passes = np.isnan(x.values) | (x.values == constant.values)
    return x.compare("cmpf ueq", constant, passes).select(constant, other)


def probes(target):
    for t in f16, f32, f64:
        operands = (t, [np.nan, 1, 2.75]), (t, [5.0, 4.0])
        yield from forms(t.name, lambda a, b: constant_unless_different(a, a.constant(2.75), b),
                         *operands)
        yield from scalar_forms(
            f"lane {t.name}",
            lambda a, b: constant_unless_different(a.after(a), b.after(2.75), b.negf().after(a)),
            *operands)


main(probes)
