from elements import i32, i64, random
from expressions import SHAPE, forms
from probes import main


def just_short(bits):
    divisors = random.randint(3, 5000, SHAPE)
    return (2**bits - 1 - random.randint(0, 2**18, SHAPE)) // divisors * divisors - 1, divisors


def probes(target):
    for t in i32, i64:
        dividends, divisors = just_short(24)
        for op in "divui", "remui":
            yield from forms(f"{op} {t.name}",
                             lambda a, b: getattr(a.andi(0xFFFFFF), op)(b.andi(0xFFFF)),
                             (t, dividends), (t, divisors))
        yield from forms(f"constant {t.name}", lambda a: a.andi(0xFFFFFF).divui(3840),
                         (t, (dividends + 1) // 3840 * 3840 - 1))
        dividends, divisors = just_short(23)
        signs, unused = random.choice([-1, 1], (2, *SHAPE)), t.bits - 24
        for op in "divsi", "remsi":
            yield from forms(f"{op} {t.name}",
                             lambda a, b: getattr(a.shrsi(unused), op)(b.shrsi(unused)),
                             (t, dividends * signs[0] << unused),
                             (t, divisors * signs[1] << unused))


main(probes)
