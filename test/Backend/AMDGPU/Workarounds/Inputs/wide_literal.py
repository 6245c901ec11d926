import numpy as np
from elements import f64
from expressions import forms, scalar_forms
from probes import main


def probes(target):
    """Other workarounds hide these constants, which leaves a copy of each."""
    yield from scalar_forms(
        "zero", lambda a, b, c: a.after(a).negf().subf(b.after(-0.0)).mulf(c.after(c)),
        (f64, [0.0, -0.0, 1.5]), (f64, [2.0, 0.0]), (f64, [3.0]))
    for number in 2.75, -0.1:
        def differs(a, b):
            return a.compare("cmpf one", a.constant(number), a.values != number).select(a, b)

        yield from forms(f"compared {number}", differs, (f64, [number, 0.0, 1.0]), (f64, [np.pi]))


main(probes)
