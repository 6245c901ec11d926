"""Ranges of bytes, asynchronous copies, and clusters of lanes that lie apart."""
import itertools

import numpy as np

from elements import i1, i8, i16, i32, i64, random
from probes import Data, Launch, Memory, Probe, main, wave_sizes

ITEMS = 64
# Work-item n has a row of 160 bytes, and handles n of them from an odd address.
ROW = """%pitch = index.constant 160 : offset
  %skew = index.constant 1 : offset
  %gap = index.constant 80 : offset
  %row = index.scale %id, %pitch : index, offset -> offset
  %first = index.add %row, %skew : offset
  %second = index.add %row, %gap : offset
  %length = index.cast %id : index to offset
  """


def ranges():
    before = random.randint(-128, 128, (ITEMS, 160))
    after = before.copy()
    for n in range(ITEMS):
        after[n, 80:80 + n] = before[n, 1:1 + n]
    yield Probe("copy", ROW + "buffer.copy %a[%first], %a[%second], %length",
                [Memory(i8, before, after, "buffer")], items=ITEMS)

    for t in i8, i16, i64:
        patterns, filled = t.noise(ITEMS), before.copy()
        for n in range(ITEMS):
            filled[n, 1:1 + n] = np.resize(np.frombuffer(t.encode(patterns[n:n + 1]), "i1"), n)
        yield Probe("fill", ROW + "buffer.fill %b, %a[%first], %length : $B",
                    [Memory(i8, before, filled, "buffer"), Data(t, patterns)])

    after[np.arange(ITEMS), 80 + random.randint(0, ITEMS, ITEMS)] ^= -128
    pairs = [(bytes(row[1:1 + n]), bytes(row[80:80 + n]))
             for n, row in enumerate(after.astype("u1"))]
    yield Probe("compare", ROW + "%r = buffer.compare %a[%first], %a[%second], %length",
                [Memory(i8, after, as_type="buffer")],
                [Data(i32, [(x > y) - (x < y) for x, y in pairs])])


def asynchronous(wave):
    source, wanted = i32.noise(wave, 2), random.randint(0, 2, wave)
    for op, mask in itertools.product(["copy", "gather"], ["", ".mask"]):
        target, target_type, options = {
            "copy": ("%slot", "view<1x8xi8>", "{direction = global_to_workgroup}"),
            "gather": ("%tile", "view<64x12xi8>", "{cache_scope = cu}")}[op]
        kept = np.where(wanted[:, None], source, -1) if mask else source
        yield Probe(f"async {op}{mask}", f"""%zero = index.constant 0 : offset
  %bytes = index.constant 768 : offset
  %pitch = index.constant 12 : offset
  %start = index.scale %id, %pitch : index, offset -> offset
  %lds = buffer.alloca<workgroup> align(16) %bytes : buffer
  %tile = buffer.view %lds[%zero] : buffer -> view<64x12xi8>
  %slot = buffer.view %lds[%start] : buffer -> view<1x8xi8>
  %words = buffer.view %lds[%start] : buffer -> view<2xi32>
  %blank = vector.constant -1 : $R
  vector.store %blank, %words[0] : $R, view<2xi32>
  %own = view.subview %a[%id, 0] : $A -> view<1x2xi32>
  %token = kernel.async.{op}{mask} %own to {target}{mask and ", %b"} {options}
      : view<1x2xi32> to {target_type}{mask and ", i1"} -> kernel.async.token
  %group = kernel.async.group %token : kernel.async.token -> kernel.async.group
  %later = kernel.async.group -> kernel.async.group
  kernel.async.wait %group {{newer_groups = 1}} : kernel.async.group
  %r = vector.load %words[0] : view<2xi32> -> $R""", [Memory(i32, source), Data(i1, wanted)],
                    [Data(i32, kept)], Launch((wave, 1, 1), wave))


def partial_waves(wave):
    """The last five lanes do not exist."""
    lanes = np.arange(wave - 5)
    launch, values = Launch((len(lanes), 1, 1), wave), random.randint(-999, 999, len(lanes))
    own, peer = lanes[:, None], lanes[None, :]
    for size, stride in (4, 2), (2, wave // 2):
        span = size * stride
        together = (own // span == peer // span) & ((own - peer) % stride == 0)
        for op, options, taken in [("reduce", "", True),
                                   ("scan", ", mode = inclusive, direction = forward", peer <= own),
                                   ("scan", ", mode = exclusive, direction = reverse", peer > own)]:
            yield Probe(f"strided {op}", f"%r = kernel.subgroup.{op}<addi> %a"
                        f" {{cluster_size = {size}, cluster_stride = {stride}{options}}} : i32",
                        [Data(i32, values)], [Data(i32, (together & taken) @ values)], launch)
    yield Probe("absent lanes", """%four = scalar.constant 4 : i32
  %width = scalar.constant 16 : i32
  %across, %r = kernel.subgroup.shuffle<xor> %a, %four, %width : i32, i32, i32
  %ahead, %s = kernel.subgroup.shuffle<down> %a, %four, %width : i32, i32, i32""",
                [Data(i32, values)], [Data(i1, lanes ^ 4 < len(lanes)),
                                      Data(i1, (lanes % 16 < 12) & (lanes + 4 < len(lanes)))],
                launch)


def probes(target):
    yield from ranges()
    for wave in wave_sizes(target):
        yield from itertools.chain(asynchronous(wave), partial_waves(wave))


main(probes)
