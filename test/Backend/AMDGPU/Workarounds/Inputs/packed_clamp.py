from elements import i32
from expressions import SHAPE, forms
from probes import main


def probes(target):
    operands = [(i32, i32.noise(*SHAPE) >> 16) for _ in range(4)]
    for lowest in 0, -128:
        def pair(low, high):
            low, high = (x.shrsi(7).maxsi(lowest).minsi(lowest + 255).andi(255)
                         for x in (low, high))
            return low.ori(high.shli(8))

        yield from forms(f"from {lowest}", lambda a, b, c, d: pair(a, b).ori(pair(c, d).shli(16)),
                         *operands)
        yield from forms(f"pair from {lowest}", pair, *operands[:2])


main(probes)
