"""Loom's element types, modelled without any of hrxc's code.

Integers are held as Python integers, signed but for i1, and floats as float64.
"""
import math
from fractions import Fraction

import numpy as np

random = np.random.RandomState(1)


def each(function, *arrays):
    """Applies a Python function element by element."""
    return np.frompyfunc(function, len(arrays), 1)(*arrays)


class Integer:
    is_float = False

    def __init__(self, name, bits):
        self.name, self.bits = name, bits
        self.stored = "i64" if name in ("index", "offset") else name
        self.min = 0 if bits == 1 else -(1 << bits - 1)
        self.max = self.min + (1 << bits) - 1

    def unsigned(self, x):
        return x % (1 << self.bits)

    def fit(self, values):
        return self.unsigned(each(int, np.asarray(values, object)) - self.min) + self.min

    def encode(self, values):
        return values.astype(f"i{max(self.bits // 8, 1)}").tobytes()

    def decode(self, data):
        return self.fit(np.frombuffer(data, f"i{self.bits // 8}"))

    def literal(self, value):
        return str(value)

    def edges(self):
        half = 1 << self.bits // 2
        return self.fit(
            [
                0,
                1,
                -1,
                2,
                -3,
                7,
                self.bits - 1,
                self.min,
                self.max,
                self.min + 1,
                0x5555555555555555,
                half,
                half - 1,
                half // 2,
                -half - 1,
                -half // 2,
            ]
        )

    def random(self, *shape):
        """Of every magnitude."""
        words = self.fit(random.randint(-(2**63), 2**63, shape))
        return words >> random.randint(0, self.bits, shape).astype(object)

    def noise(self, *shape):
        """With every bit in play."""
        return self.fit(random.randint(-(2**63), 2**63, shape))


class Float:
    is_float = True

    def __init__(self, name, bits, fraction, saturates=False):
        self.name = self.stored = name
        self.bits, self.fraction, self.saturates = bits, fraction, saturates
        self.min_exponent = 2 - 2 ** (bits - fraction - 2)
        self.epsilon = 2.0**-fraction
        self.tiny = math.ldexp(1, self.min_exponent - fraction)
        self.max = 448.0 if saturates else math.ldexp(2 - self.epsilon, 1 - self.min_exponent)

    def spacing(self, x):
        return np.ldexp(1.0, np.maximum(np.frexp(x)[1] - 1, self.min_exponent) - self.fraction)

    def fit(self, values):
        """Rounds to nearest even."""
        x = np.asarray(values, np.float64)
        x = np.rint(x / self.spacing(x)) * self.spacing(x)
        return np.where(
            abs(x) > self.max, np.copysign(self.max if self.saturates else np.inf, x), x
        )

    def approach(self, exact):
        """A float64 that `fit` rounds as it would the exact number: this rounds to odd."""
        if abs(exact) >= 2**1024 - 2**970:
            return math.inf if exact > 0 else -math.inf
        near = float(exact)
        if self.bits == 64 or Fraction(near) == exact or np.float64(near).view("i8") & 1:
            return near
        return math.nextafter(near, math.inf if exact > near else -math.inf)

    def encode(self, values):
        if self.name == "bf16":
            return (values.astype("f4").view("u4") >> 16).astype("u2").tobytes()
        if self.name == "f8E5M2":
            return (values.astype("f2").view("u2") >> 8).astype("u1").tobytes()
        if self.name == "f8E4M3":
            magnitudes = [m * self.tiny for m in range(8)]
            magnitudes += [(8 + m) * 2.0 ** (e - 10) for e in range(1, 16) for m in range(8)][:-1]
            codes = np.searchsorted(magnitudes, abs(values)) + 128 * np.signbit(values)
            return codes.astype("u1").tobytes()
        return values.astype(f"f{self.bits // 8}").tobytes()

    def literal(self, value):
        return repr(float(value))

    def edges(self):
        return self.fit(
            [
                0.0,
                -0.0,
                1,
                -1,
                0.5,
                -1.5,
                2.5,
                0.5 - self.epsilon / 4,
                np.inf,
                -np.inf,
                np.nan,
                self.max,
                -self.max,
                self.tiny,
                -(2.0**self.min_exponent),
                2.0**self.fraction + 1,
            ]
        )

    def random(self, *shape):
        return self.fit(random.standard_normal(shape) * 2.0 ** random.randint(-4, 5, shape))

    noise = random

    def ties(self, count):
        """Numbers halfway between two of this type's, subnormals and the overflow included."""
        exponents = random.randint(self.min_exponent - 2, 2 - self.min_exponent, count)
        exponents[::2] = random.randint(0, min(63, 2 - self.min_exponent), len(exponents[::2]))
        below = self.fit(np.ldexp(random.uniform(1, 1.7, count), exponents))
        below[:2] = self.max, self.tiny
        return np.append(below + self.spacing(below) / 2, self.tiny / 2)


i1, i8, i16, i32, i64 = (Integer(f"i{bits}", bits) for bits in (1, 8, 16, 32, 64))
index, offset = Integer("index", 64), Integer("offset", 64)
f16, bf16 = Float("f16", 16, 10), Float("bf16", 16, 7)
f32, f64 = Float("f32", 32, 23), Float("f64", 64, 52)
e4m3, e5m2 = Float("f8E4M3", 8, 3, saturates=True), Float("f8E5M2", 8, 2)
INTEGERS = [i8, i16, i32, i64]
FLOATS = [f16, bf16, f32, f64]
FLOAT8S = [e4m3, e5m2]


def _unsigned(pick):
    return lambda t, a, b: pick(t.unsigned(a), t.unsigned(b))


# Kinds of reduction: the function of a type and two arrays, and the identity.
COMBINERS = {
    "addi": (lambda t, a, b: a + b, lambda t: 0),
    "muli": (lambda t, a, b: a * b, lambda t: 1),
    "minsi": (lambda t, a, b: np.minimum(a, b), lambda t: t.max),
    "maxsi": (lambda t, a, b: np.maximum(a, b), lambda t: t.min),
    "minui": (_unsigned(np.minimum), lambda t: -1),
    "maxui": (_unsigned(np.maximum), lambda t: 0),
    "andi": (lambda t, a, b: a & b, lambda t: -1),
    "ori": (lambda t, a, b: a | b, lambda t: 0),
    "xori": (lambda t, a, b: a ^ b, lambda t: 0),
    "addf": (lambda t, a, b: a + b, lambda t: 0.0),
    "mulf": (lambda t, a, b: a * b, lambda t: 1.0),
    "minimumf": (lambda t, a, b: np.minimum(a, b), lambda t: np.inf),
    "maximumf": (lambda t, a, b: np.maximum(a, b), lambda t: -np.inf),
    "minnumf": (lambda t, a, b: np.fmin(a, b), lambda t: np.inf),
    "maxnumf": (lambda t, a, b: np.fmax(a, b), lambda t: -np.inf),
}


def combine(kind, element, a, b):
    return element.fit(COMBINERS[kind][0](element, a, b))


def fused(element, a, b, c):
    """a * b + c, rounded once."""

    def one(x, y, z):
        if not (math.isfinite(x) and math.isfinite(y)):
            return x * y + z
        if not math.isfinite(z):
            return z
        exact = Fraction(x) * Fraction(y) + Fraction(z)
        return element.approach(exact) if exact else x * y + z

    return element.fit(each(one, a, b, c))


np.seterr(all="ignore")
