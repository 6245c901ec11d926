"""LLVM picks the instructions for each chip, vector and scalar; NumPy gives the values."""
import unittest

import numpy as np

from simulator import Gpu, compile_ir

TARGETS = [("gfx1100", 32), ("gfx1151", 64), ("gfx1201", 32), ("gfx942", 64), ("gfx1030", 32)]
COUNT = 1024


def exact(function, signed=False):
    """Applies `function` to Python integers, which do not overflow."""

    def apply(a, b, c):
        bits = 8 * a.itemsize
        columns = (
            column.view(f"i{a.itemsize}" if signed else a.dtype).tolist() for column in (a, b, c)
        )
        return np.array([function(*row, bits) % 2**bits for row in zip(*columns)], a.dtype)

    return apply


def towards_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def clamp(value, bits):
    return max(-(2 ** (bits - 1)), min(value, 2 ** (bits - 1) - 1))


# %n is %b reduced to a valid shift, and %d is %b made odd and not -1.
INTEGER = {
    "add T %a, %b": lambda a, b, c: a + b,
    "sub T %a, %b": lambda a, b, c: a - b,
    "mul T %a, %b": lambda a, b, c: a * b,
    "xor T %a, %b": lambda a, b, c: a ^ b,
    "shl T %a, %n": exact(lambda a, b, c, bits: a << b % bits),
    "lshr T %a, %n": exact(lambda a, b, c, bits: a >> b % bits),
    "ashr T %a, %n": exact(lambda a, b, c, bits: a >> b % bits, True),
    "udiv T %a, %d": exact(lambda a, b, c, bits: a // (b & ~2 | 1)),
    "sdiv T %a, %d": exact(lambda a, b, c, bits: towards_zero(a, b & ~2 | 1), True),
    "call T @llvm.smax(T %a, T %b)": exact(lambda a, b, c, bits: max(a, b), True),
    "call T @llvm.umin(T %a, T %b)": lambda a, b, c: np.minimum(a, b),
    "call T @llvm.abs(T %a, i1 0)": exact(lambda a, b, c, bits: abs(a), True),
    "call T @llvm.uadd.sat(T %a, T %b)": exact(lambda a, b, c, bits: min(a + b, 2**bits - 1)),
    "call T @llvm.ssub.sat(T %a, T %b)": exact(lambda a, b, c, bits: clamp(a - b, bits), True),
    "call T @llvm.ctpop(T %a)": exact(lambda a, b, c, bits: bin(a).count("1")),
    "call T @llvm.ctlz(T %a, i1 0)": exact(lambda a, b, c, bits: bits - a.bit_length()),
    "call T @llvm.cttz(T %a, i1 0)": exact(
        lambda a, b, c, bits: (a & -a).bit_length() - 1 if a else bits
    ),
    "call T @llvm.bswap(T %a)": lambda a, b, c: a.byteswap(),
    "call T @llvm.bitreverse(T %a)": exact(lambda a, b, c, bits: int(f"{a:0{bits}b}"[::-1], 2)),
    "call T @llvm.fshr(T %a, T %b, T %c)": exact(lambda a, b, c, bits: (a << bits | b) >> c % bits),
    "select B %less, T %c, T %a": exact(lambda a, b, c, bits: c if a < b else a, True),
}
FLOAT = {
    "fadd T %a, %b": lambda a, b, c: a + b,
    "fsub T 1.0, %b": lambda a, b, c: 1 - b,
    "fmul T %a, %b": lambda a, b, c: a * b,
    "fmul T %magnitude, -3.0": lambda a, b, c: abs(a) * -3,
    "fdiv T %a, %b": lambda a, b, c: a / b,
    "call T @llvm.sqrt(T %a)": lambda a, b, c: np.sqrt(a),
    "call T @llvm.floor(T %a)": lambda a, b, c: np.floor(a),
    "call T @llvm.roundeven(T %a)": lambda a, b, c: np.rint(a),
    "call T @llvm.copysign(T %a, T %b)": lambda a, b, c: np.copysign(a, b),
    "call T @llvm.maximum(T %magnitude, T 2.0)": lambda a, b, c: np.maximum(abs(a), 2),
    "call T @llvm.minimumnum(T %a, T 0.5)": lambda a, b, c: np.where(a < 0.5, a, a.dtype.type(0.5)),
    "call T @llvm.fma(T %a, T 1.0, T %c)": lambda a, b, c: a + c,
    "select B %less, T %c, T %a": lambda a, b, c: np.where(a >= b, a, c),
}
TYPES = {
    "i16": "u2",
    "<2 x i16>": "u2",
    "i32": "u4",
    "i64": "u8",
    "half": "f2",
    "<2 x half>": "f2",
    "float": "f4",
    "<2 x float>": "f4",
    "double": "f8",
}


def kernel(name, kind, index):
    dtype, width = np.dtype(TYPES[kind]), 2 if "<" in kind else 1
    scalar = kind.strip("<>").split()[-1]

    table = f"[{COUNT // width} x T]"

    def constant(text):
        return f"splat ({scalar} {text})" if width == 2 else text

    lines = [f"%i = call i32 @llvm.amdgcn.{index}.id.x()"]
    for position, operand in enumerate("abc"):
        lines += [
            f"%p{operand} = getelementptr {table}, ptr addrspace(4) %in, i32 {position}, i32 %i",
            f"%{operand} = load T, ptr addrspace(4) %p{operand}",
        ]
    if dtype.kind == "u":
        lines += [
            f"%n = and T %b, {constant(8 * dtype.itemsize - 1)}",
            f"%e = and T %b, {constant(-3)}",
            f"%d = or T %e, {constant(1)}",
            "%less = icmp slt T %a, %b",
        ]
    else:
        lines += ["%magnitude = call T @llvm.fabs(T %a)", "%less = fcmp ult T %a, %b"]
    for row, operation in enumerate(INTEGER if dtype.kind == "u" else FLOAT):
        for number in ("-3.0", "1.0", "2.0", "0.5"):
            operation = operation.replace(number, constant(number))
        lines += [
            f"%r{row} = {operation}",
            f"%q{row} = getelementptr {table}, ptr addrspace(1) %out, i32 {row}, i32 %i",
            f"store T %r{row}, ptr addrspace(1) %q{row}",
        ]
    body = "\n".join(lines).replace("T", kind).replace("B ", "<2 x i1> " if width == 2 else "i1 ")
    parameters = "ptr addrspace(4) %in, ptr addrspace(1) %out"
    return f"define amdgpu_kernel void @{name}({parameters}) {{\n{body}\nret void\n}}\n"


def operands(dtype):
    """Random bit patterns, which span every exponent, after each pair of edge values."""
    values = (
        np.frombuffer(np.random.default_rng(1).bytes(3 * COUNT * dtype.itemsize), dtype)
        .reshape(3, -1)
        .copy()
    )
    if dtype.kind == "u":
        top = np.iinfo(dtype).max
        edges = np.array([0, 1, 2, 7, top // 2, top // 2 + 1, top - 1, top], dtype)
    else:
        info = np.finfo(dtype)
        edges = np.array(
            [0, -0.0, 1, -2.5, 3, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal],
            dtype,
        )
    values[:2, : len(edges) ** 2] = np.array(np.meshgrid(edges, edges)).reshape(2, -1)
    return values


class Arithmetic(unittest.TestCase):
    def test_every_operation_on_every_family(self):
        kernels = {
            f"k{position}_{index}": (kind, index)
            for position, kind in enumerate(TYPES)
            for index in ("workitem", "workgroup")
        }
        source = "".join(kernel(name, *choice) for name, choice in kernels.items())
        for chip, lanes in TARGETS:
            code = compile_ir(source, chip, lanes)
            for name, (kind, index) in kernels.items():
                with self.subTest(chip=chip, type=kind, index=index), Gpu(code, chip) as gpu:
                    self.check(gpu, name, kind, index)

    def check(self, gpu, name, kind, index):
        values = operands(np.dtype(TYPES[kind]))
        operations = INTEGER if values.dtype.kind == "u" else FLOAT
        out = gpu.array(np.zeros((len(operations), COUNT), values.dtype))
        items = COUNT // (2 if "<" in kind else 1)
        gpu.run(
            name, gpu.array(values), out, grid=items, workgroup=items if index == "workitem" else 1
        )
        for got, (operation, model) in zip(out.copy(), operations.items()):
            with np.errstate(all="ignore"):
                expected = model(*values).astype(values.dtype)
            bits = f"u{values.itemsize}"
            wrong = (got.view(bits) != expected.view(bits)) & (
                (got == got) | (expected == expected)
            )
            self.assertFalse(
                wrong.any(),
                f"{operation} of {values[:, wrong][:, :3].T}: "
                f"{got[wrong][:3]}, not {expected[wrong][:3]}",
            )


unittest.main()
