from elements import each, i8, i32, i64
from expressions import ROWS, forms, noise, probe
from probes import Data, main


def products(a, b, c, d):
    return a.muli(b).addi(c.muli(d))


def beside_a_dot(name, rows, is_cancelled):
    """With its own number of rows it gets its own kernel, which asks for the instruction."""
    operands = [(t, t.noise(rows)) for t in (i8, i8, i8, i8, i32)]
    result = probe(name, lambda *x: products(*(y.to(i32) for y in x[:4])).subi(x[4]), operands)
    lanes, total = i8.noise(rows, 4), i32.noise(rows, 1)
    dot = each(int, (i8.unsigned(lanes)**2).sum(1, keepdims=True)) + total
    result.body += f"""%dot = vector.dot4i<u8u8> %f, %f, %g : $F, $F, $G
  %minus = vector.negi {"%dot" if is_cancelled else "%g"} : $G
  %s = vector.addi %minus, %dot : $G"""
    result.operands += [Data(i8, lanes), Data(i32, total)]
    result.results += [Data(i32, dot - (dot if is_cancelled else total))]
    return result


def probes(target):
    for op in "subi", "xori":
        yield from forms(op, lambda *x: getattr(products(*(y.to(i32) for y in x[:4])), op)(x[4]),
                         *noise(i8, i8, i8, i8, i32))
    yield from forms("wide sum", lambda *x: products(*(y.extui(i64) for y in x[:4])).addi(x[4]),
                     *noise(i8, i8, i8, i8, i64))
    yield from forms("ten bits", lambda *x: products(*(y.andi(0x3FF) for y in x)),
                     *noise(i32, i32, i32, i32))
    yield beside_a_dot("beside a dot", 2 * ROWS, False)
    yield beside_a_dot("beside a cancelled dot", 3 * ROWS, True)


main(probes)
