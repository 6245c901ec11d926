"""Hides the sizes of vectors from the importer, so that specialisation must find them."""
import random
import re

VECTOR = re.compile(r"vector<((?:\d+x)+)")
# The first line of a function's body or of a kernel's device code.
OPENING = re.compile(r"(func\.|template\.def|\} launch).*\{$")


def with_late_sizes(text: str, choices: random.Random) -> str:
    """Most sizes become one of two values, so that all three ways to write a size meet."""
    sizes = sorted({size for shape in VECTOR.findall(text) for size in shape.split("x")[:-1]})
    definitions = []
    for size in sizes:
        definitions.append(f"  %size_{size} = index.constant {size} : index")
        definitions += [f"  %size_{size}{twin} = index.constexpr %size_{size} : index"
                        for twin in "ab"]

    def hide(vector: re.Match[str]) -> str:
        return "vector<" + "".join(
            choices.choice([f"[%size_{size}a]", f"[%size_{size}a]", f"[%size_{size}b]", size]) + "x"
            for size in vector[1].split("x")[:-1])

    lines, is_inside = [], False
    for line in text.splitlines():
        if OPENING.match(line):
            lines += [line, *definitions]
            is_inside = True
        else:
            is_inside &= line != "}"
            lines.append(VECTOR.sub(hide, line) if is_inside else line)
    return "\n".join(lines) + "\n"
