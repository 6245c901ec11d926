"""Counts the dual instructions in the assembly on standard input."""
import re
import sys


def vector_sources(half):
    operands = half.split(",")[1:3]
    return [int(m[1]) if (m := re.fullmatch(r"\s*v(\d+)\s*", text)) else None for text in operands]


def shares_parity(line):
    return any(x is not None and y is not None and x != y and x % 2 == y % 2
               for x, y in zip(*map(vector_sources, line.split("::"))))


pairs = [line for line in sys.stdin if line.lstrip().startswith("v_dual_")]
print(f"{len(pairs)} pairs, {sum(map(shares_parity, pairs))} of one parity")
