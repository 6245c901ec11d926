"""What NumPy makes of a case, and how far a correct result may lie from that."""
from dataclasses import dataclass, field

import numpy as np

# The bits of the significand, and the exponents that frexp gives the least and the greatest normal.
FORMATS = {"f16": (11, -13, 16), "bf16": (8, -125, 128), "f32": (24, -125, 128),
           "f64": (53, -1021, 1024)}
EXACT_UNARIES = {"identity": np.positive, "conjugate": np.conjugate, "negate": np.negative,
                 "abs": np.abs, "relu": lambda x: np.maximum(x, 0)}
UNARIES = {**EXACT_UNARIES, "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "sin": np.sin,
           "cos": np.cos, "tanh": np.tanh, "reciprocal": np.reciprocal}
BINARIES = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
REDUCTIONS = {"product": (np.multiply, 1), "min": (np.minimum, np.inf),
              "max": (np.maximum, -np.inf)}
# OpenCL, whose limits the device library keeps, allows the worst of these functions 5 ULP.
UNARY_ROUNDINGS = 10


@dataclass
class Tensor:
    labels: str
    shape: tuple
    type: str = "f32"
    unary: str = "identity"
    values: np.ndarray = None

    def mapped(self):
        return np.asarray(UNARIES[self.unary](self.values))

    def roundings(self):
        return 0 if self.unary in EXACT_UNARIES else UNARY_ROUNDINGS


@dataclass
class Case:
    inputs: list
    output: str
    # The same labels as the tool gets them: perhaps with `...`, or without an output.
    subscripts: str = ""
    reduction: str = "sum"
    combiners: list = field(default_factory=list)
    addend: Tensor = None
    scalars: dict = field(default_factory=dict)
    compute: str = None
    output_type: str = None
    flags: list = field(default_factory=list)
    # The values are small integers, so that no order of summing rounds at all.
    is_exact: bool = False

    def operands(self):
        return self.inputs + ([self.addend] if self.addend else [])

    def extents(self):
        extents = {}
        for tensor in self.operands():
            for label, extent in zip(tensor.labels, tensor.shape):
                if extents.get(label, 1) == 1:
                    extents[label] = extent
        return extents

    def reduced(self):
        return "".join(label for label in self.extents() if label not in self.output)

    def terms(self):
        return int(np.prod([self.extents()[label] for label in self.reduced()], dtype=object))

    def compute_type(self):
        return self.compute or ("f64" if "f64" in {t.type for t in self.operands()} else "f32")

    def result_type(self):
        types = {tensor.type for tensor in self.operands()}
        return self.output_type or (types.pop() if len(types) == 1 else self.compute_type())


def rounded(values, type_name):
    """To nearest, ties to even, in one step."""
    bits, least, greatest = FORMATS[type_name]
    values = np.asarray(values, np.longdouble)
    place = np.maximum(np.frexp(values)[1], least) - bits
    result = np.ldexp(np.rint(np.ldexp(values, -place)), place)
    return np.where(abs(result) >= np.longdouble(2)**greatest, result * np.inf, result)


def aligned(tensor, labels):
    """With an axis for each of `labels`."""
    own = "".join(label for label in labels if label in tensor.labels)
    lacking = [axis for axis, label in enumerate(labels) if label not in own]
    return np.expand_dims(np.einsum(f"{tensor.labels}->{own}", tensor.mapped()), lacking)


def elementwise(case):
    """The result, the size that its errors are relative to, and how many roundings made it."""
    terms = [case.scalars.get(name, 1) * aligned(tensor, case.output + case.reduced())
             for name, tensor in zip(["alpha", "beta", "gamma"], case.inputs)]
    result, size = terms[0], abs(terms[0])
    for name, term in zip(case.combiners, terms[1:]):
        result = BINARIES[name](result, term)
        size = BINARIES["max" if name == "min" else name](size, abs(term))
    shape = result.shape[:len(case.output)]
    return result.reshape(shape), size.reshape(shape), sum(t.roundings() + 2 for t in case.inputs)


def contraction(case):
    """Likewise. A sum of n terms passes each through at most n roundings, in any order."""
    values = [tensor.mapped() for tensor in case.inputs]
    for_term = sum(tensor.roundings() + 1 for tensor in case.inputs)
    if case.reduction == "sum":
        # Without a pairwise order, NumPy would take too long over a long chain.
        optimize = len(values) > 6
        return (np.einsum(case.subscripts, *values, optimize=optimize),
                np.einsum(case.subscripts, *map(abs, values), optimize=optimize),
                for_term + case.terms())
    labels = ",".join(tensor.labels for tensor in case.inputs)
    terms = np.einsum(f"{labels}->{case.output}{case.reduced()}", *values)
    axes = tuple(range(len(case.output), terms.ndim))
    function, identity = REDUCTIONS[case.reduction]
    result = function.reduce(terms, axes, initial=identity)
    if case.reduction == "product":
        return result, abs(result), for_term * case.terms()
    return result, np.max(abs(terms), axes, initial=0), for_term


def bounds(case):
    """The least and the greatest value that each element of the output may have."""
    if case.combiners:
        result, size, roundings = elementwise(case)
    else:
        result, size, roundings = contraction(case)
        alpha = case.scalars.get("alpha", 1)
        result, size, roundings = alpha * result, abs(alpha) * size, roundings + 1
        if case.addend:
            addend = case.scalars.get("beta", 1) * aligned(case.addend, case.output)
            result, size = result + addend, size + abs(addend)
            roundings += case.addend.roundings() + 2
    bits = FORMATS[case.compute_type()][0]
    # The scalars are multiples of a half, and three of them may be multiplied.
    is_exact = case.is_exact and np.all(size[np.isfinite(size)] < 2**(bits - 3))
    # An operand may also be rounded to the compute type.
    relative = 0 if is_exact else np.longdouble(roundings + len(case.operands())) / 2**bits
    assert relative < 2**-12, "the bound would hide a result that went through f16"
    error = np.where(np.isfinite(result) & (relative != 0), size * relative / (1 - relative), 0)
    return rounded(result - error, case.result_type()), rounded(result + error, case.result_type())
