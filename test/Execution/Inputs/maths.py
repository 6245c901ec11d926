"""Functions that may be off by a little: the C library's, their fast forms and the activations."""
import math

import numpy as np

from elements import FLOATS, bf16, e4m3, each, f16, f32, f64, random
from lanewise import ROWS, arguments, forms, samples, where
from probes import Data, Probe, main

PI = 4 * np.arctan(np.longdouble(1))


def from_libm(function):
    return lambda a: each(function, a.astype("f8")).astype("f8")


def sine_of_turns(a):
    """The argument is reduced exactly, to a quarter turn either side of zero."""
    halves = np.rint(2 * a)
    return np.sin(2 * PI * (a - halves / 2)) * (1 - 2 * (halves % 2))


def logistic(a):
    return 1 / (1 + np.exp(-a))


# Models, which run in long double, with OpenCL's bound on the error in units in the last place.
LIBRARY = {
    "expf": (np.exp, 3),
    "exp2f": (np.exp2, 3),
    "expm1f": (np.expm1, 3),
    "logf": (np.log, 3),
    "log2f": (np.log2, 3),
    "log10f": (np.log10, 3),
    "log1pf": (np.log1p, 2),
    "powf": (np.power, 16),
    "rsqrtf": (lambda a: 1 / np.sqrt(a), 2),
    "cbrtf": (np.cbrt, 2),
    "erff": (from_libm(math.erf), 16),
    "erfcf": (from_libm(math.erfc), 16),
    "sinf": (np.sin, 4),
    "cosf": (np.cos, 4),
    "tanf": (np.tan, 5),
    "asinf": (np.arcsin, 4),
    "acosf": (np.arccos, 4),
    "atanf": (np.arctan, 5),
    "atan2f": (np.arctan2, 6),
    "sinhf": (np.sinh, 4),
    "coshf": (np.cosh, 4),
    "tanhf": (np.tanh, 5),
    "asinhf": (np.arcsinh, 4),
    "acoshf": (np.arccosh, 4),
    "atanhf": (np.arctanh, 5),
    "sinturnsf": (sine_of_turns, 4),
    "costurnsf": (lambda a: sine_of_turns(np.fmod(a, 1) + 0.25), 4),
}
FAST = "expf exp2f logf log2f log10f powf rsqrtf tanhf sinf cosf sinturnsf costurnsf".split()
ACTIVATIONS = {
    "logisticf %a": logistic,
    "siluf %a": lambda a: a * logistic(a),
    "softplusf %a": lambda a: np.logaddexp(0, a),
    "geluf<erf> %a": lambda a: a / 2 * from_libm(math.erfc)(-a / np.sqrt(np.longdouble(2))),
    "geluf<tanh> %a": lambda a: a * logistic(2 * np.sqrt(2 / PI) * (a + 0.044715 * a**3)),
    "geluf<logistic> %a {scale = 1.702}": lambda a: a * logistic(1.702 * a),
}


# For f32, as docs/reference/numerics.md gives them: the absolute and the relative error.
TAIL_BOUNDS = {
    "logisticf %a": (2.0**-126, 1e-5),
    "siluf %a": (2e-36, 1e-5),
    "softplusf %a": (4 * f32.tiny, 5e-7),
    "geluf<erf> %a": (1e-43, 3e-5),
    "geluf<tanh> %a": (2e-36, 3e-5),
    "geluf<logistic> %a {scale = 1.702}": (2e-36, 3e-5),
}


def tails():
    """Every exponent, and close steps wherever a result is neither 0 nor x."""
    powers = np.ldexp(random.uniform(1, 2, (2, 276)), np.arange(-149, 127)) * [[1], [-1]]
    x = f32.fit(np.concatenate([powers.ravel(), np.linspace(-110, 30, 4096),
                                random.uniform(-15, 5, 4096 - powers.size)]))
    for op, bound in TAIL_BOUNDS.items():
        yield Probe(f"tails {op}", f"%r = scalar.{op} : f32", [Data(f32, x)],
                    [Data(f32, ACTIVATIONS[op](x.astype(np.longdouble)), bound)])


def arity(name):
    return 2 if name in ("powf", "atan2f") else 1


def probe(t, op, model, columns, tolerance, kinds):
    expected = model(*(x.astype(np.longdouble) for x in columns))
    return forms(
        op.split(" %")[0],
        f"%r = $P.{op} : $A",
        [Data(t, x) for x in columns],
        [Data(t, expected, tolerance)],
        kinds,
    )


def probes(target):
    yield from tails()
    kinds = {f16: "vector", bf16: "scalar", f32: "scalar folded", f64: "scalar"}
    for t in FLOATS:
        for name, (model, ulps) in LIBRARY.items():
            # The 16-bit types are computed in f32, so only their last rounding can differ.
            ulps = ulps if t.bits > 16 else 1
            yield from probe(
                t,
                f"{name} {arguments(arity(name))}",
                model,
                samples(t, arity(name)),
                (ulps * t.tiny, ulps * t.epsilon),
                kinds[t],
            )
        for op, model in ACTIVATIONS.items():
            columns = samples(t, 1)
            bound = max(t.epsilon, 8 * (f64 if t is f64 else f32).epsilon)
            yield from probe(
                t, op, model, where(np.isfinite(columns[0]), columns), (bound, bound), kinds[t]
            )
    yield from probe(e4m3, "expf %a", np.exp, samples(e4m3, 1), (0.0, 0.0), "scalar vector")

    fast = {f"{name}<afn> {arguments(arity(name))}": LIBRARY[name][0] for name in FAST}
    fast.update({"sqrtf<afn> %a": np.sqrt, "divf<arcp> %a, %b": np.divide})
    fast["softplusf<afn> %a"] = ACTIVATIONS["softplusf %a"]
    fast["geluf<erf, afn> %a"] = ACTIVATIONS["geluf<erf> %a"]
    for t in f16, f32:
        for op, model in fast.items():
            columns = [t.fit(random.uniform(-4, 4, ROWS)) for _ in range(op.count("%"))]
            bound = max(t.epsilon, 16 * f32.epsilon)
            if op.startswith("powf"):
                columns[0] = abs(columns[0])
                columns[0][:5], columns[1][:5] = [0, 1, np.inf, -2, 0], [0, np.inf, 0, 0, 2]
            yield from probe(t, op, model, columns, (bound, bound), kinds[t])


main(probes)
