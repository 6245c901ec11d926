from elements import FLOATS, f16, f32, i32
from expressions import forms, scalar_forms
from probes import main


def from_zero(x):
    return x.constant(0.0).subf(x)


def converted(x):
    return x.cast("sitofp", f32, x.values)


# In these the optimiser sees no constant, but the first lane is +0 - x.
LANES = {
    "built": lambda x, y: y.after(0.0).subf(x),
    "negated": lambda x, y: x.negf().subf(y.after(-0.0)),
    "fused": lambda x, y: x.fmaf(y.after(-1.0), x.constant(0.0)),
    "widened": lambda x, y: y.to(f16).after(0.0).to(f32).subf(x),
    "converted": lambda x, y: converted(y.cast("fptosi", i32, y.values).after(0)).subf(x),
}


def probes(target):
    for name, difference in LANES.items():
        yield from scalar_forms(
            f"{name} lane", lambda a, b, c: difference(a.after(a), c).mulf(b.after(b)),
            (f32, [0.0, -0.0, 1.5]), (f32, [2.0, -2.0, 0.5, -0.0]), (f32, [1.0, 0.0, 3.0]))
    for t in FLOATS:
        operands = (t, [0.0, -0.0, 1.5]), (t, [2.0, -2.0, 0.5, -0.0])
        yield from forms(f"times {t.name}", lambda a, b: from_zero(a).mulf(b), *operands)
        yield from forms(f"plus {t.name}", lambda a, b: from_zero(a).addf(b), *operands)
        yield from forms(f"sum {t.name}", lambda a, b: a.mulf(b.negf()).addf(0.0).mulf(b),
                         *operands)
    yield from forms("narrowed", lambda a: from_zero(a).to(f16), (f32, [0.0, -0.0, 1.5]))
    yield from forms("widened", lambda a: from_zero(a).to(f32), (f16, [0.0, -0.0, 1.5]))


main(probes)
