"""Conversions between every pair of types."""
import itertools

import numpy as np

from elements import (
    FLOAT8S,
    FLOATS,
    INTEGERS,
    bf16,
    each,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    index,
    offset,
    random,
)
from lanewise import ROWS, forms, samples, where
from probes import Data, Probe, main

ALL_FLOATS = FLOATS + FLOAT8S


def convert(op, source, values, result, expected, kinds="scalar vector uniform folded"):
    return forms(
        f"{op} to {result.name} from",
        f"%r = $P.{op} %a : $A to $R",
        [Data(source, values)],
        [Data(result, expected)],
        kinds,
    )


def around_ties(source, result):
    """Rounding twice goes wrong just beside a tie."""
    (values,) = samples(source, 1)
    ties = result.ties(79) * random.choice([-1, 1], 80)
    if source.is_float:
        beside = [ties + side * source.spacing(ties) for side in (-1, 0, 1)]
    else:
        ties = each(int, np.clip(ties, -(2.0**64), 2.0**64))
        beside = [ties + side for side in (-1, 0, 1)]
    values[-240:] = source.fit(np.concatenate(beside))
    return values


def every_code(t):
    if t not in FLOAT8S:
        return samples(t, 1)[0]
    steps = np.arange(2 ** (t.fraction + 1))
    grid = np.unique(t.fit(np.outer(steps, t.tiny * 2.0 ** np.arange(32))))
    return np.resize(np.concatenate([t.edges(), grid, -grid]), ROWS)


def integers():
    for narrow, wide in itertools.combinations([i1] + INTEGERS, 2):
        (a,), (b,) = samples(narrow, 1), samples(wide, 1)
        yield from convert("extsi", narrow, a, wide, -a if narrow is i1 else a)
        yield from convert("extui", narrow, a, wide, narrow.unsigned(a))
        yield from convert("trunci", wide, b, narrow, b)
    for t in [i1] + INTEGERS:
        (a,), (b,) = samples(t, 1), samples(index, 1)
        small = t.unsigned(a) % 2**63
        for source, values, result in (t, a, index), (t, small, offset), (index, b, t):
            for op, kinds in ("index.cast", "scalar folded"), ("vector.index_cast", "vector"):
                yield from forms(
                    f"cast to {result.name} from",
                    f"%r = {op} %a : $A to $R",
                    [Data(source, values)],
                    [Data(result, values)],
                    kinds,
                )


def floats():
    for narrow, wide in itertools.permutations(ALL_FLOATS, 2):
        if narrow.bits < wide.bits:
            a, b = every_code(narrow), around_ties(wide, narrow)
            yield from convert("extf", narrow, a, wide, a)
            yield from convert("fptrunc", wide, b, narrow, b)
    # Folding must not skip the rounding between the two.
    for narrow in f16, bf16:
        a = around_ties(f32, narrow)
        body = (
            f"%narrow = scalar.fptrunc %a : f32 to {narrow.name}"
            f"  %r = scalar.extf %narrow : {narrow.name} to f32"
        )
        yield from forms(
            "there and back", body, [Data(f32, a)], [Data(f32, narrow.fit(a))], "scalar folded"
        )


def mixed():
    for integer, real in itertools.product(INTEGERS, ALL_FLOATS):
        kinds = "scalar" if real in FLOAT8S else "scalar vector folded"
        kinds += " uniform" if integer is i32 else ""
        a = samples(integer, 1)[0] if real is f64 else around_ties(integer, real)
        yield from convert("sitofp", integer, a, real, each(real.approach, a), kinds)
        yield from convert(
            "uitofp", integer, a, real, each(real.approach, integer.unsigned(a)), kinds
        )
        (b,) = samples(real, 1)
        b[-128:] = real.fit(integer.random(128))
        b[-64:] = real.fit(integer.unsigned(integer.noise(64)))
        for op, low in ("fptosi", integer.min), ("fptoui", 0):
            whole = np.trunc(b)
            (kept,) = where((whole >= low) & (whole < float(low + 2**integer.bits)), [b])
            yield from convert(op, real, kept, integer, each(int, kept), kinds)


def bitcasts():
    for real, integer in (f16, i16), (bf16, i16), (f32, i32), (f64, i64), (FLOAT8S[0], i8):
        (a,) = samples(real, 1)
        (a,) = where(~np.isnan(a), [a])
        bits = integer.decode(real.encode(a))
        yield from convert("bitcast", real, a, integer, bits)
        yield from convert("bitcast", integer, bits, real, a)
    for source, result in (i8, i32), (i64, i16), (f16, i64), (i32, i8):
        a = source.noise(64, 64 // source.bits, 2)
        yield Probe(
            f"bitcast {source.name} to {result.name}",
            "%r = vector.bitcast %a : $A to $R",
            [Data(source, a)],
            [Data(result, result.decode(source.encode(a)).reshape(64, -1))],
        )


main(lambda target: itertools.chain(integers(), floats(), mixed(), bitcasts()))
