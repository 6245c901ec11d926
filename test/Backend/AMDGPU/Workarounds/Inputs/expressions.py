"""Probes from Python functions. Each op writes a line of Loom and works out its own value."""
import operator

import numpy as np
from elements import each, i1
from probes import UNIFORM, Data, Launch, Probe

ROWS = 64
MOST_LANES = 4
SHAPE = (ROWS, MOST_LANES)


def towards_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


SIGNED = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "shrsi": operator.rshift,
    "minsi": min,
    "maxsi": max,
    "divsi": towards_zero,
    "remsi": lambda a, b: a - b * towards_zero(a, b),
}
UNSIGNED = {"shrui": operator.rshift, "divui": operator.floordiv, "remui": operator.mod}
# These round twice unless the result is exact in f64.
FLOAT = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
    "copysignf": np.copysign,
}


class Value:
    """`x.addi(y)` is `scalar.addi` or `vector.addi`, and so on. A number stands for a constant."""

    def __init__(self, lines, name, element, values):
        self.lines, self.name, self.data = lines, name, Data(element, values)
        self.element, self.values = element, self.data.values
        self.family = "vector" if self.values.ndim > 1 else "scalar"

    def define(self, op, element, values, types=None):
        result = Value(self.lines, f"%x{len(self.lines)}", element, values)
        self.lines.append(f"{result.name} = {op} : {types or result.data.type()}")
        return result

    def constant(self, number):
        op = f"{self.family}.constant {self.element.literal(self.element.fit([number])[0])}"
        return self.define(op, self.element, np.full(self.values.shape, number, object))

    def __getattr__(self, op):
        def binary(other, flags=""):
            t, other = self.element, other if isinstance(other, Value) else self.constant(other)
            if op in UNSIGNED:
                values = each(UNSIGNED[op], t.unsigned(self.values), t.unsigned(other.values))
            elif op in SIGNED:
                values = each(SIGNED[op], self.values, other.values)
            else:
                values = FLOAT[op](self.values, other.values)
            return self.define(f"{self.family}.{op}{flags} {self.name}, {other.name}", t, values)

        return binary

    def after(self, first):
        """A vector of two lanes, of which this scalar is the second."""
        lanes = first if isinstance(first, Value) else self.constant(first), self
        return self.define(f"vector.from_elements {lanes[0].name}, {lanes[1].name}", self.element,
                           np.stack([x.values for x in lanes], axis=1))

    def fmaf(self, factor, addend):
        return self.define(f"{self.family}.fmaf {self.name}, {factor.name}, {addend.name}",
                           self.element, self.values * factor.values + addend.values)

    def negf(self):
        return self.define(f"{self.family}.negf {self.name}", self.element, -self.values)

    def cast(self, op, element, values):
        types = f"{self.data.type()} to {self.data.type(element.name)}"
        return self.define(f"{self.family}.{op} {self.name}", element, values, types)

    def to(self, element):
        """Extends, by sign if it is an integer, or narrows."""
        if element is self.element:
            return self
        ops = ("extf", "fptrunc") if element.is_float else ("extsi", "trunci")
        return self.cast(ops[element.bits < self.element.bits], element, self.values)

    def extui(self, element):
        if element is self.element:
            return self
        return self.cast("extui", element, self.element.unsigned(self.values))

    def compare(self, op, other, truths):
        types = self.data.type()
        if self.family == "vector":
            types += " -> " + self.data.type("i1")
        return self.define(f"{self.family}.{op}, {self.name}, {other.name}", i1, truths, types)

    def select(self, yes, no):
        family = "vector" if self.family == "vector" else "scf"
        return self.define(f"{family}.select {self.name}, {yes.name}, {no.name}", yes.element,
                           np.where(self.values == 1, yes.values, no.values))

    def is_below(self, other):
        """1 or 0, comparing without sign."""
        t = self.element
        return self.compare("cmpi ult", other,
                            t.unsigned(self.values) < t.unsigned(other.values)).extui(t)


def probe(name, function, operands, launch=Launch()):
    """`function` gives a value or several. Each operand is an element type and an array."""
    lines = []
    inputs = [Value(lines, f"%{key}", *operand) for key, operand in zip("abcdefg", operands)]
    results = function(*inputs)
    results = [results] if isinstance(results, Value) else results
    body = "\n  ".join(lines) + "\n"
    for key, result in zip("rstuvw", results):
        body = body.replace(f"{result.name} ", f"%{key} ").replace(f"{result.name},", f"%{key},")
    return Probe(name, body, [x.data for x in inputs], [x.data for x in results], launch)


def fill(operands):
    return [(t, np.resize(np.array(x, object), SHAPE[::-1]).T) for t, x in operands]


def scalar_forms(name, function, *operands):
    """As varying and as uniform scalars. The arrays are repeated to fill SHAPE."""
    scalars = [(t, x[:, 0]) for t, x in fill(operands)]
    yield probe(name, function, scalars)
    yield probe(f"uniform {name}", function, scalars, UNIFORM)


def forms(name, function, *operands):
    """As scalars and as vectors."""
    yield from scalar_forms(name, function, *operands)
    yield probe(f"vector {name}", function, fill(operands))


def noise(*elements):
    return [(t, t.noise(*SHAPE)) for t in elements]
