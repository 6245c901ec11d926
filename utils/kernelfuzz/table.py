"""The read-only buffer that kernels take their inputs from: a section for each kind of number."""
import functools
from dataclasses import dataclass

import numpy as np

from .elements import FLOATS, I32, INTEGERS, Array, Element

SECTION_LENGTH = 2304
SMALL_MOST = 15


@dataclass(frozen=True)
class Section:
    element: Element
    # wild: edges and every magnitude; tame: floats near 1; small: from 0 to SMALL_MOST.
    kind: str


SECTIONS = [Section(element, "wild") for element in INTEGERS + FLOATS]
SECTIONS += [Section(element, "tame") for element in FLOATS] + [Section(I32, "small")]


def start_of(section: Section) -> int:
    return SECTION_LENGTH * sum(x.element.size for x in SECTIONS[:SECTIONS.index(section)])


def _numbers(section: Section, rng: np.random.RandomState) -> Array:
    element, count = section.element, SECTION_LENGTH
    if section.kind == "small":
        return rng.randint(0, SMALL_MOST + 1, count)
    if section.kind == "tame":
        return element.fit(rng.standard_normal(count) * 2.0 ** rng.randint(-2, 8, count))
    numbers = element.from_bits(rng.randint(-(2**63), 2**63, count))
    if not element.is_float:
        numbers >>= rng.randint(0, element.bits, count) * rng.randint(0, 2, count)
    return np.where(rng.randint(0, 3, count) == 0, rng.choice(element.edges, count), numbers)


@functools.cache
def contents(seed: int) -> bytes:
    rng = np.random.RandomState(seed)
    with np.errstate(all="ignore"):
        return b"".join(x.element.to_bits(_numbers(x, rng)).tobytes() for x in SECTIONS)
