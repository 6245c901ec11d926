"""Integer and index arithmetic."""
import operator

from elements import INTEGERS, each, i1, i16, i32, i64, index, offset, random
from lanewise import ROWS, arguments, forms, samples, where
from probes import Data, main


def truncating(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def rotate_left(t, a, count):
    return t.unsigned(a) << count % t.bits | t.unsigned(a) >> t.bits - count % t.bits


def signed_division(t, a, b):
    return b != 0 and (a, b) != (t.min, -1)


def unsigned_division(t, a, b):
    return b != 0


def index_division(t, a, b):
    return a >= 0 and b > 0


def shift(t, a, b):
    return 0 <= b < t.bits


# Name, model, and the operands for which the op is defined.
OPS = [
    ("addi", lambda t, a, b: a + b),
    ("subi", lambda t, a, b: a - b),
    ("muli", lambda t, a, b: a * b),
    ("addi<nsw>", lambda t, a, b: a + b, lambda t, a, b: t.min <= a + b <= t.max),
    ("subi<nuw>", lambda t, a, b: a - b, lambda t, a, b: t.unsigned(a) >= t.unsigned(b)),
    ("fmai", lambda t, a, b, c: a * b + c),
    ("divsi", lambda t, a, b: truncating(a, b), signed_division),
    ("remsi", lambda t, a, b: a - truncating(a, b) * b, signed_division),
    ("floordivsi", lambda t, a, b: a // b, signed_division),
    ("ceildivsi", lambda t, a, b: -(-a // b), signed_division),
    ("divui", lambda t, a, b: t.unsigned(a) // t.unsigned(b), unsigned_division),
    ("remui", lambda t, a, b: t.unsigned(a) % t.unsigned(b), unsigned_division),
    ("ceildivui", lambda t, a, b: -(-t.unsigned(a) // t.unsigned(b)), unsigned_division),
    ("negi", lambda t, a: -a),
    ("absi", lambda t, a: abs(a)),
    ("signi", lambda t, a: (a > 0) - (a < 0)),
    ("minsi", lambda t, a, b: min(a, b)),
    ("maxsi", lambda t, a, b: max(a, b)),
    ("minui", lambda t, a, b: min(a, b, key=t.unsigned)),
    ("maxui", lambda t, a, b: max(a, b, key=t.unsigned)),
    ("andi", lambda t, a, b: a & b),
    ("ori", lambda t, a, b: a | b),
    ("xori", lambda t, a, b: a ^ b),
    ("shli", lambda t, a, b: a << b, shift),
    ("shrsi", lambda t, a, b: a >> b, shift),
    ("shrui", lambda t, a, b: t.unsigned(a) >> b, shift),
    ("rotli", lambda t, a, b: rotate_left(t, a, b), shift),
    ("rotri", lambda t, a, b: rotate_left(t, a, -b), shift),
    ("ctlzi", lambda t, a: t.bits - t.unsigned(a).bit_length()),
    ("cttzi", lambda t, a: (a & -a).bit_length() - 1 if a else t.bits),
    ("ctpopi", lambda t, a: bin(t.unsigned(a)).count("1")),
]
ROWS_BY_NAME = {row[0]: row[1:] for row in OPS}
INDEX_OPS = {
    "add": "addi",
    "sub": "subi",
    "mul": "muli",
    "madd": "fmai",
    "min": "minsi",
    "max": "maxsi",
    "div": "divsi",
    "rem": "remsi",
    **{
        name: name
        for name in "andi ori xori shli shrsi shrui rotli rotri ctlzi cttzi ctpopi".split()
    },
}
PREDICATES = {
    "eq": operator.eq,
    "ne": operator.ne,
    **{sign + name: getattr(operator, name) for sign in "su" for name in ("lt", "le", "gt", "ge")},
}


def operands_for(t, model, domain=None, source=None):
    columns = samples(source or t, model.__code__.co_argcount - 1)
    if domain is shift:
        columns[1] = columns[1] % t.bits
    return where(each(lambda *row: domain(t, *row), *columns), columns) if domain else columns


def apply(t, model, columns):
    return Data(t, each(lambda *row: model(t, *row), *columns))


def compare(t, predicate, a, b):
    if predicate[0] == "u":
        a, b = t.unsigned(a), t.unsigned(b)
    return Data(i1, PREDICATES[predicate](a, b))


def fixed_width(t):
    for name, model, *domain in OPS:
        columns = operands_for(t, model, *domain)
        # A 64-bit division is some hundred instructions for each lane.
        is_long = t is i64 and domain and domain[0] in (signed_division, unsigned_division)
        kinds = "scalar folded" if is_long else "scalar vector folded uniform"
        yield from forms(
            name,
            f"%r = $P.{name} {arguments(len(columns))} : $A",
            [Data(t, x) for x in columns],
            [apply(t, model, columns)],
            kinds,
        )
    for sign in "su":
        quotient, domain = ROWS_BY_NAME[f"div{sign}i"]
        columns = operands_for(t, quotient, domain)
        models = quotient, ROWS_BY_NAME[f"rem{sign}i"][0]
        yield from forms(
            f"divrem{sign}i",
            f"%r, %s = $P.divrem{sign}i %a, %b : $A",
            [Data(t, x) for x in columns],
            [apply(t, m, columns) for m in models],
        )
        # A literal divisor becomes shifts or a product.
        for divisor in 8, 7, -3:
            columns = samples(t, 1) + [t.fit([divisor] * ROWS)]
            body = f"%b = $P.constant {divisor} : $A  %r, %s = $P.divrem{sign}i %a, %b : $A"
            yield from forms(
                f"divrem{sign}i by {divisor}",
                body,
                [Data(t, columns[0])],
                [apply(t, m, columns) for m in models],
                "scalar",
            )
    a, b = samples(t, 2)
    for predicate in PREDICATES:
        yield from forms(
            f"cmpi {predicate}",
            f"%r = $P.cmpi {predicate}, %a, %b : $A $ARROW",
            [Data(t, a), Data(t, b)],
            [compare(t, predicate, a, b)],
        )


def conditions():
    a, b = random.randint(0, 2, (2, ROWS))
    for name in "andi", "ori", "xori", "addi", "muli", "maxui":
        yield from forms(
            name,
            f"%r = $P.{name} %a, %b : $A",
            [Data(i1, a), Data(i1, b)],
            [apply(i1, ROWS_BY_NAME[name][0], [i1.fit(a), i1.fit(b)])],
        )


def indices(source):
    """An index that comes from a narrower integer has a known range, so it may be narrowed."""

    def probe(name, op, columns, results):
        casts = "".join(
            f"%{x}{x} = index.cast %{x} : $A to index\n  " for x in "abc"[: len(columns)]
        )
        for x in "abc":
            op = op.replace(f"%{x}", f"%{x}{x}")
        kinds = "scalar uniform folded" if source is i64 else "scalar"
        return forms(
            f"index {name}", casts + op, [Data(source, x) for x in columns], results, kinds
        )

    for name, twin in INDEX_OPS.items():
        model, domain = (*ROWS_BY_NAME[twin], None)[:2]
        columns = operands_for(
            index, model, index_division if domain is signed_division else domain, source
        )
        yield from probe(
            name,
            f"%r = index.{name} {arguments(len(columns))} : index",
            columns,
            [apply(index, model, columns)],
        )
    a, b = operands_for(index, lambda t, a, b: None, index_division, source)
    yield from probe(
        "divrem",
        "%r, %s = index.divrem %a, %b : index",
        [a, b],
        [Data(index, a // b), Data(index, a % b)],
    )
    a, b = samples(source, 2)
    for predicate in PREDICATES:
        yield from probe(
            predicate,
            f"%r = index.cmp {predicate}, %a, %b : index",
            [a, b],
            [compare(index, predicate, a, b)],
        )


def offsets():
    a, b = (i32.unsigned(x) for x in samples(i32, 2))
    a, b = where((a >= b) & (a * b < 2**63), [a, b])
    body = """%x = index.cast %a : i32 to offset
  %y = index.cast %b : i32 to offset
  %r = index.add %x, %y : offset
  %s = index.sub %x, %y : offset
  %count = index.cast %x : offset to index
  %t = index.scale %count, %y : index, offset -> offset
  %u = index.cmp ugt, %x, %y : offset"""
    results = [Data(offset, a + b), Data(offset, a - b), Data(offset, a * b), Data(i1, a > b)]
    yield from forms(
        "offsets", body, [Data(i32, a), Data(i32, b)], results, "scalar uniform folded"
    )


def probes(target):
    for t in INTEGERS:
        yield from fixed_width(t)
    for source in i16, i32, i64:
        yield from indices(source)
    yield from conditions()
    yield from offsets()


main(probes)
