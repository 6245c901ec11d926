import numpy as np
from elements import f64
from expressions import forms
from probes import main


def probes(target):
    yield from forms("quotient", lambda a, b: a.divf(b, "<afn>"), (f64, [1.0, -3.0, 7.5]),
                     (f64, [0.0, np.inf, 4.0, -0.0]))


main(probes)
