import numpy as np
from elements import f16, f32, index, random
from probes import Data, Probe, main

BODY = """
  %a$N = vector.extract %a[%$LANE] : $A -> f16
  %b$N = vector.extract %b[%$LANE] : $A -> f16
  %wide_a$N = scalar.extf %a$N : f16 to f32
  %wide_b$N = scalar.extf %b$N : f16 to f32
  %$SUM = scalar.fmaf<contract> %wide_a$N, %wide_b$N, %$START : f32
"""
# Only LLVM's optimiser sees that the dot is never picked.
UNUSED_DOT = """
  %dot = vector.dot2f %a, %b, %e : $A, $B, $E
  %minus = scalar.negf %start : f32
  %size = scalar.absf %minus : f32
  %zero = scalar.constant 0.0 : f32
  %never = scalar.cmpf olt, %size, %zero : f32
  %s = scf.select %never, %dot, %e : $E
"""


def term(number, lane, start, total):
    return (BODY.replace("$N", str(number)).replace("$LANE", lane).replace("$START", start)
            .replace("$SUM", total))


def probes(target):
    # Each number of rows gets its own kernel.
    for name, rows in ("alone", 64), ("beside a dot", 128), ("beside an unused dot", 192):
        a, b = random.randint(1, 30, (2, rows, 2))
        first, second = random.randint(0, 2, (2, rows))
        start, products = random.randint(1, 30, (rows, 1)), a * b
        chosen = sum(products[np.arange(rows), lane] for lane in (first, second))
        body = "%start = vector.extract %e[0] : $E -> f32"
        body += term(0, "c", "start", "half_way") + term(1, "d", "half_way", "r")
        results = [Data(f32, start[:, 0] + chosen)]
        if name == "beside an unused dot":
            body += UNUSED_DOT
            results.append(Data(f32, start))
        elif name == "beside a dot":
            body += "%s = vector.dot2f %a, %b, %e : $A, $B, $E"
            results.append(Data(f32, start + products.sum(1, keepdims=True)))
        yield Probe(name, body, [Data(f16, a), Data(f16, b), Data(index, first),
                                 Data(index, second), Data(f32, start)], results)


main(probes)
