from elements import i32, i64
from expressions import forms, noise
from probes import main


def probes(target):
    def low(x):
        return x.andi(0xFFFFFF).extui(i64)

    def signed_low(x):
        return x.shli(8).shrsi(8).to(i64)

    operands = noise(i32, i32, i64)
    yield from forms("masked", lambda a, b, c: low(a).muli(low(b)).addi(c), *operands)
    yield from forms("scaled", lambda a, b, c: low(a).muli(6000).addi(c), *operands)
    yield from forms("signed", lambda a, b, c: signed_low(a).muli(signed_low(b)).addi(c), *operands)
    yield from forms("wrapped", lambda a, b, c: low(a).muli(low(b)).to(i32).extui(i64).addi(c),
                     *operands)


main(probes)
