"""Random tensor operations. Each recipe aims at one part of the planner; the rest is chance."""
import string

import numpy as np

from reference import (BINARIES, EXACT_UNARIES, FORMATS, REDUCTIONS, UNARIES, Case, Tensor, rounded)

# Longer reductions get exact values: the bound on their rounding errors could hide a lost term.
MOST_INEXACT_TERMS = {"sum": 600, "product": 40, "min": 10**6, "max": 10**6}


class Maker:

    def __init__(self, random):
        self.random = random
        self.numbers = np.random.default_rng(random.getrandbits(64))
        self.letters = random.sample(string.ascii_letters, 52)
        self.extents = {}

    def chance(self, probability):
        return self.random.random() < probability

    def label(self, least, most):
        """Often of an even extent, which lets loads be vectors."""
        extent = self.random.randint(least, most)
        multiple = self.random.choice([1, 1, 2, 4, 8, 32])
        if extent // multiple * multiple >= max(least, 1):
            extent -= extent % multiple
        self.extents[self.letters[-1]] = extent
        return self.letters.pop()

    def group(self, least, most):
        """One label or two, of about that many elements together."""
        if self.chance(0.7) or least < 8:
            return self.label(least, most)
        return self.label(3, 3) + self.label(-(-least // 3), max(-(-least // 3), most // 3))

    def shuffled(self, labels):
        return "".join(self.random.sample(labels, len(labels)))

    def case(self, terms, output, **fields):
        inputs = [Tensor(term, tuple(self.extents[label] for label in term)) for term in terms]
        return Case(inputs, output, **fields)

    def any_reduction(self):
        return self.random.choice(["sum", "sum", *REDUCTIONS])

    def broadcast_some(self, case):
        for tensor in case.inputs:
            ones = {label for label in tensor.labels if self.chance(0.15)}
            tensor.shape = tuple(1 if label in ones else self.extents[label]
                                 for label in tensor.labels)
        return case

    # The recipes. Each gives a case, and the type of its operands if that matters.

    def anything(self):
        pool = [self.label(1, 7) for _ in range(self.random.randint(1, 5))]
        terms = ["".join(self.random.choices(pool, k=self.random.randint(0, 4)))
                 for _ in range(self.random.randint(1, 4))]
        used = sorted(set("".join(terms)))
        once = [label for label in used if "".join(terms).count(label) == 1]
        output = once if self.chance(0.4) else self.shuffled([x for x in used if self.chance(0.5)])
        return self.broadcast_some(self.case(terms, "".join(output),
                                             reduction=self.any_reduction())), None

    def naive(self):
        case, _ = self.random.choice([self.anything, self.product, self.elementwise])()
        case.flags.append("--naive")
        return case, None

    def empty_output(self):
        none, some = self.label(0, 0), self.label(2, 5)
        return self.broadcast_some(self.case([none + some, some + none], none)), None

    def empty_reduction(self):
        none, some = self.label(0, 0), self.label(2, 70)
        return self.case([self.shuffled(none + some)], some, reduction=self.any_reduction()), None

    def product(self, type_name=None, batch=None, sides=(8, 90), terms=(4, 100)):
        if batch is None:
            batch = self.label(2, 3) if self.chance(0.4) else ""
        rows, columns, depth = self.group(*sides), self.group(*sides), self.group(*terms)

        def term(*groups):
            groups = self.random.sample(groups, 2)
            return self.shuffled(batch + "".join(groups)) if self.chance(0.3) \
                else batch + "".join(groups)
        return self.case([term(rows, depth), term(depth, columns)], term(rows, columns)), type_name

    def f16_product(self):
        return self.product("f16")

    def bf16_product(self):
        return self.product("bf16")

    def f32_product(self):
        return self.product("f32")

    def f64_product(self):
        return self.product("f64")

    def large_product(self):
        return self.product(self.random.choice(["f16", "bf16", "f32"]), self.label(16, 17),
                            sides=(129, 136), terms=(4, 36))

    def deep_product(self):
        return self.product(batch="", sides=(8, 20), terms=(1100, 2000))

    def chain(self, length=None, sides=(14, 24)):
        labels = [self.label(*sides) for _ in range((length or self.random.randint(3, 4)) + 1)]
        terms = [self.shuffled(left + right) for left, right in zip(labels, labels[1:])]
        if length is None and len(terms) == 3 and self.chance(0.5):
            terms[1] += self.label(2, 5)
        self.random.shuffle(terms)
        return self.case(terms, self.shuffled(labels[0] + labels[-1])), None

    def network(self):
        pool = [self.label(8, 12) for _ in range(5)]
        terms = ["".join(self.random.choices(pool, k=self.random.randint(0, 3)))
                 for _ in range(self.random.randint(3, 6))]
        output = [label for label in sorted(set("".join(terms))) if self.chance(0.4)]
        return self.broadcast_some(self.case(terms, self.shuffled(output))), None

    def long_chain(self):
        return self.chain(self.random.randint(13, 15), (2, 3))

    def permutation(self):
        first, last = self.group(17, 150), self.group(17, 150)
        between = "".join(self.label(1, 3) for _ in range(self.random.randint(0, 2)))
        return self.case([first + between + last], last + self.shuffled(between) + first,
                         flags=["--permute"]), None

    def thin_permutation(self):
        labels = self.shuffled([self.label(2, 6), self.label(200, 3000)]) if self.chance(0.6) \
            else "".join(self.label(2, 2) for _ in range(self.random.randint(9, 13)))
        output = labels[::-1] if len(labels) == 2 else self.shuffled(labels)
        return self.case([labels], output), None

    def elementwise(self):
        output = self.shuffled([self.label(1, 3), self.label(8, 70), self.label(8, 70)])
        terms = [self.shuffled(output) if self.chance(0.5) else output]
        terms += [self.shuffled([label for label in output if self.chance(0.8)])
                  for _ in range(self.random.randint(1, 2))]
        self.random.shuffle(terms)
        combiners = self.random.choices(list(BINARIES), k=len(terms) - 1)
        return self.broadcast_some(self.case(terms, output, combiners=combiners)), None

    def reduction(self, outputs, terms, order):
        kept, reduced = self.group(*outputs), self.group(*terms)
        inputs = ["".join([kept, reduced][::order])] + ([reduced] if self.chance(0.3) else [])
        return self.case(inputs, self.shuffled(kept), reduction=self.any_reduction()), None

    def short_rows(self):
        return self.reduction((1, 100), (32, 250), 1)

    def long_rows(self):
        return self.reduction((1, 9), (2100, 8000), 1)

    def rows_in_passes(self):
        return self.reduction((1, 4), (17000, 50000), 1)

    def columns_in_passes(self):
        return self.reduction((64, 130), (256, 900), -1)

    def thin_columns(self):
        return self.reduction((2, 5), (9000, 20000), -1)

    # What every recipe leaves to chance.

    def spell(self, case):
        """Hides a run of labels behind `...`, and leaves the output out, where that is the same."""
        terms = [tensor.labels for tensor in case.inputs] + [case.output]
        start = self.random.randint(0, len(case.output))
        run = case.output[start:start + self.random.randint(1, 2)]

        def hide(term):
            own = "".join(label for label in term if label in run)
            if not own:
                return term
            return term.replace(own, "...") if run.endswith(own) and own in term else None
        hidden = [hide(term) for term in terms]
        names_addend = case.addend and not case.output.endswith(case.addend.labels)
        if None not in hidden and not names_addend and len(terms) <= 7 and self.chance(0.6):
            terms = hidden
        inputs = self.random.choice([",", ",", " , "]).join(terms[:-1])
        once = "".join(sorted(x for x in inputs if x.isalpha() and inputs.count(x) == 1))
        is_implied = terms[-1] == ("..." if "..." in inputs else "") + once
        case.subscripts = inputs if is_implied and self.chance(0.8) else f"{inputs}->{terms[-1]}"

    def values(self, case, tensor):
        if case.reduction == "product" and case.is_exact:
            values = self.numbers.choice([-1.0, 1.0], tensor.shape)
            # A factor that is broadcast would count many times over.
            if values.size > 0 and len(case.inputs) == 1:
                values.flat[self.numbers.integers(0, values.size, 8)] = 2
            return values
        if case.is_exact:
            most = 1 if len(case.inputs) > 2 else 3
            return self.numbers.integers(-most, most + 1, tensor.shape)
        # Products of these neither overflow nor underflow, since no function is near 0 on them.
        least, most = (0.3, 0.6) if tensor.unary in ("log", "cos") else (0.5, 1.5)
        sizes = self.numbers.uniform(least, most, tensor.shape)
        is_signed = tensor.unary not in ("log", "sqrt")
        return sizes * (self.numbers.choice([-1, 1], tensor.shape) if is_signed else 1)

    def complete(self, case, type_name):
        if not case.combiners and self.chance(0.35):
            labels = self.shuffled([x for x in case.output if self.chance(0.7)]) \
                if self.chance(0.5) else case.output[self.random.randint(0, 1):]
            case.addend = Tensor(labels, tuple(case.extents()[label] for label in labels))
        most = MOST_INEXACT_TERMS[case.reduction] // (
            len(case.inputs) if case.reduction == "product" else 1)
        case.is_exact = case.terms() > most or self.chance(0.15)
        shared = type_name or (self.random.choice(list(FORMATS)) if self.chance(0.5) else None)
        for tensor in case.operands():
            tensor.type = shared or self.random.choice(list(FORMATS))
            if self.chance(0.3):
                is_plain = case.is_exact or type_name
                tensor.unary = self.random.choice(list(EXACT_UNARIES if is_plain else UNARIES))
            tensor.values = rounded(self.values(case, tensor), tensor.type)
        if self.chance(0.4):
            case.output_type = self.random.choice(list(FORMATS))
        if not type_name and self.chance(0.15):
            case.compute = "f64"
        names = ["alpha", "beta", "gamma"][:len(case.inputs) if case.combiners else
                                           2 if case.addend else 1]
        case.scalars = {name: self.random.choice([-2, -0.5, 1.5, 3])
                        for name in names if self.chance(0.6)}
        # The padding of a product's tiles must not meet an infinity at the operand's edge.
        victim = self.random.choice(case.inputs).values
        if victim.size > 20 and len(case.output) > 0 and self.chance(0.3):
            victim.flat[self.random.choice([-1, self.random.randrange(victim.size)])] = \
                np.inf if type_name else np.nan
        self.spell(case)
        return case


RECIPES = ["anything", "f16_product", "permutation", "elementwise", "short_rows", "chain", "naive",
           "anything", "bf16_product", "thin_permutation", "long_rows", "rows_in_passes",
           "f32_product", "empty_output", "columns_in_passes", "anything", "deep_product",
           "elementwise", "f64_product", "thin_columns", "large_product", "anything", "product",
           "empty_reduction", "long_chain", "network", "network"]


def make_case(recipe, random):
    maker = Maker(random)
    return maker.complete(*getattr(maker, recipe)())
