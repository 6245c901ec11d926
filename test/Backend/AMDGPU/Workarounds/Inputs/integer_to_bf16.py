import numpy as np
from elements import bf16, i32, i64
from expressions import forms
from probes import main


def probes(target):
    for t in i32, i64:
        powers = [2**exponent for exponent in range(t.bits - 7, t.bits - 1)]
        for op, signs in ("sitofp", [1, -1]), ("uitofp", [1]):
            # bf16 keeps seven bits below the first.
            integers = [sign * (x + x // 256 + 1) for x in powers for sign in signs]
            rounded = {x: np.sign(x) * float((abs(x) - 1) // 257 * 258) for x in integers}
            yield from forms(f"{op} {t.name}",
                             lambda a: a.cast(op, bf16, np.vectorize(rounded.get)(a.values)),
                             (t, integers))


main(probes)
