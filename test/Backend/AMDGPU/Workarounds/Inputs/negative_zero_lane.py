from elements import bf16, f16, f32
from expressions import scalar_forms
from probes import main


def before(x, number):
    return x.constant(number).after(x)


def probes(target):
    numbers = [1.5, 0.0, -2.0]
    for t in f16, bf16:
        for name, pair in {
            "top": lambda a: before(a, -0.0),
            "bottom": lambda a: a.after(-0.0),
            "negated": lambda a: before(a, 0.0).negf(),
            "factor": lambda a: before(a, -0.0).mulf(a.after(a)),
        }.items():
            yield from scalar_forms(f"{name} {t.name}", pair, (t, numbers))
        yield from scalar_forms(f"narrowed {t.name}", lambda a: before(a, -0.0).to(t),
                                (f32, numbers))


main(probes)
