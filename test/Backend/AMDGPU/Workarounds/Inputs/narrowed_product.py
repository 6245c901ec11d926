from elements import bf16, f16, f32
from expressions import forms
from probes import main


def probes(target):
    left, right = [0.0, -0.0, 1.5], [2.0, -2.0, 0.5, -0.0]
    for t in f16, bf16:
        yield from forms(f"product {t.name}", lambda a, b: a.mulf(b).to(t), (f32, left),
                         (f32, right))
        yield from forms(f"widened {t.name}", lambda a, b: a.to(f32).mulf(b).to(t), (t, left),
                         (f32, right))
        yield from forms(f"sum {t.name}",
                         lambda a, b: a.mulf(b, "<contract>").addf(0.0, "<contract>").to(t),
                         (f32, left), (f32, right))


main(probes)
