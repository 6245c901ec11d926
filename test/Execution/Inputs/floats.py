"""Float arithmetic that has one right answer."""
import operator

import numpy as np

from elements import FLOAT8S, FLOATS, f32, fused, i1, random
from lanewise import ROWS, arguments, forms, samples, where
from probes import Data, main


def round_away(a):
    return np.copysign(np.where(abs(a - np.trunc(a)) >= 0.5, np.ceil(abs(a)), np.floor(abs(a))), a)


def ordered_extreme(pick, zero):
    """-0 counts as less than +0."""
    return lambda a, b: np.where((a == 0) & (b == 0), zero(a, b), pick(a, b))


minimum = ordered_extreme(np.minimum, lambda a, b: -(-a + -b))
maximum = ordered_extreme(np.maximum, lambda a, b: a + b)

# Rounding a float64 result again is harmless for these: it has over twice the digits needed.
OPS = {
    "addf": lambda a, b: a + b,
    "subf": lambda a, b: a - b,
    "mulf": lambda a, b: a * b,
    "divf": lambda a, b: a / b,
    "remf": lambda a, b: np.fmod(a, b),
    "sqrtf": lambda a: np.sqrt(a),
    "negf": lambda a: -a,
    "absf": lambda a: abs(a),
    "copysignf": lambda a, b: np.copysign(a, b),
    "minimumf": minimum,
    "maximumf": maximum,
    "floorf": lambda a: np.floor(a),
    "ceilf": lambda a: np.ceil(a),
    "truncf": lambda a: np.trunc(a),
    "roundf": round_away,
    "roundevenf": lambda a: np.rint(a),
    "clampf<ieee>": lambda a, b, c: minimum(maximum(a, b), c),
}
# The sign of a zero result is unspecified.
LOOSE_OPS = {
    "minnumf": lambda a, b: np.fmin(a, b),
    "maxnumf": lambda a, b: np.fmax(a, b),
    "clampf<number>": lambda a, b, c: np.fmin(np.fmax(a, b), c),
    "clampf<ordered>": lambda a, b, c: np.where(
        np.where(a < b, b, a) > c, c, np.where(a < b, b, a)
    ),
    "signf": lambda a: np.sign(a),
}
CLASSES = {"isnanf": np.isnan, "isinff": np.isinf, "isfinitef": np.isfinite}


def compare(predicate, a, b):
    unordered = np.isnan(a) | np.isnan(b)
    if predicate in ("ord", "uno"):
        return unordered == (predicate == "uno")
    return np.where(unordered, predicate[0] == "u", getattr(operator, predicate[1:])(a, b))


def fma_operands(t):
    a, b, c = samples(t, 3)
    # Only a fused operation leaves anything of these.
    c[-32:] = t.fit(-a[-32:] * b[-32:])
    # The product is a tie, which the tiniest addend must decide.
    odd = 2 * random.randint(0, 2 ** min(t.fraction - 2, 20), 32) + 1
    a[-64:-32], b[-64:-32] = 1 + odd * t.epsilon, 1.5 * 2.0 ** min(12, -t.min_exponent)
    c[-64:-32] = random.choice([-t.tiny, t.tiny], 32)
    a[-64:-48] *= -1
    return a, b, c


def arithmetic(t):
    kinds = "scalar folded" if t in FLOAT8S else "scalar vector uniform folded"
    for name, model in {**OPS, **LOOSE_OPS}.items():
        columns = samples(t, model.__code__.co_argcount)
        if name == "signf":
            columns = where(~np.isnan(columns[0]), columns)
        result = Data(t, model(*columns), (0.0, 0.0) if name in LOOSE_OPS else None)
        yield from forms(
            name,
            f"%r = $P.{name} {arguments(len(columns))} : $A",
            [Data(t, x) for x in columns],
            [result],
            kinds.replace("uniform", "") if name == "remf" else kinds,
        )
    columns = fma_operands(t)
    operands = [Data(t, x) for x in columns]
    yield from forms(
        "fmaf", "%r = $P.fmaf %a, %b, %c : $A", operands, [Data(t, fused(t, *columns))]
    )
    a, b, c = columns
    yield from forms(
        "unfused",
        "%product = $P.mulf %a, %b : $A  %r = $P.addf %product, %c : $A",
        operands,
        [Data(t, t.fit(a * b) + c)],
    )

    (a,) = samples(t, 1)
    for name, model in CLASSES.items():
        yield from forms(name, f"%r = $P.{name} %a : $A", [Data(t, a)], [Data(i1, model(a))], kinds)
    a, b = samples(t, 2)
    for sign in "ou":
        predicates = [sign + name for name in ("eq", "ne", "lt", "le", "gt", "ge")]
        for group in predicates, ["ord" if sign == "o" else "uno"]:
            body = "\n  ".join(
                f"%{result} = $P.cmpf {predicate}, %a, %b : $A $ARROW"
                for result, predicate in zip("rstuvw", group)
            )
            yield from forms(
                "cmpf " + group[0],
                body,
                [Data(t, a), Data(t, b)],
                [Data(i1, compare(predicate, a, b)) for predicate in group],
                kinds,
            )


def flagged():
    """Flags allow other roundings, so these operands need none."""
    a, b, c = random.randint(-200, 200, (3, ROWS))
    body = """%product = $P.mulf<contract> %a, %b : $A
  %r = $P.addf<contract> %product, %c : $A
  %sum = $P.addf<fast> %a, %b : $A
  %s = $P.subf<reassoc|nsz|nnan|ninf> %sum, %c : $A"""
    yield from forms(
        "flags",
        body,
        [Data(f32, x) for x in (a, b, c)],
        [Data(f32, x, (0.0, 0.0)) for x in (a * b + c, a + b - c)],
    )


def probes(target):
    for t in FLOATS + FLOAT8S:
        yield from arithmetic(t)
    yield from flagged()


main(probes)
