import itertools

import numpy as np
from elements import f16, f32, f64
from expressions import forms
from probes import main


def choice(x, predicate, zero):
    other = x.constant(zero)
    holds = {"olt": x.values < 0, "ogt": x.values > 0, "ult": ~(x.values >= 0),
             "ugt": ~(x.values <= 0)}[predicate]
    test = x.compare(f"cmpf {predicate}", other, holds)
    # A NaN is never picked.
    return test.select(x, other) if predicate[0] == "o" else test.select(other, x)


def probes(target):
    for t, predicate in itertools.product((f16, f32, f64), ("olt", "ogt", "ult", "ugt")):
        for name, zero in ("plus", 0.0), ("minus", -0.0):
            yield from forms(f"{predicate} {name} {t.name}", lambda a: choice(a, predicate, zero),
                             (t, [0.0, -0.0, 1.5, -2.0, np.nan]))


main(probes)
