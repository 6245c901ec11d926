import numpy as np
from elements import i16, i32, i64
from probes import UNIFORM, Data, Memory, Probe, main

# A wide term joins the load's base, a narrow one is its offset, and a constant its immediate.
BODY = """
  %aligned = buffer.assume.alignment %a {{minimum_alignment = 4}} : buffer
  %mask = scalar.constant 127 : i32
  %low = scalar.andi %b, %mask : i32
  %first = index.cast %low : i32 to offset
  %second = {}
  %sum = index.add %first, %second : offset
  %whole = index.assume %sum [multiple_of(%sum, 4)] : offset
  %pair = buffer.view %aligned[%whole] : buffer -> view<2xi16>
  %r = vector.load %pair[0] : view<2xi16> -> vector<2xi16>
"""


def probes(target):
    halves, odd = np.arange(512) + 1000, np.arange(1, 17, 2)
    for name, term, values in (("with a constant", "index.constant 6 : offset", 0 * odd + 3),
                               ("with a value", "index.cast %c : i64 to offset", odd[::-1] * 3)):
        pairs = np.stack([halves[odd + values], halves[odd + values + 1]], 1)
        yield Probe(name, BODY.format(term),
                    [Memory(i16, halves, as_type="buffer"), Data(i32, 2 * odd),
                     Data(i64, 2 * values)], [Data(i16, pairs)], UNIFORM)


main(probes)
