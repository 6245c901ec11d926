from elements import bf16, f16, f64
from expressions import forms, noise
from probes import main


def probes(target):
    for t in f16, bf16:
        yield from forms(t.name, lambda a, b: a.copysignf(b.to(t)), *noise(t, f64))


main(probes)
