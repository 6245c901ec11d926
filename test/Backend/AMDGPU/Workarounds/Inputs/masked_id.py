import numpy as np
from elements import i32, random
from probes import Data, Launch, Probe, main

ITEMS = 256
MASKED = """
  %item = kernel.workitem.id<x> : index
  %word = index.cast %item : index to i32
  %six = scalar.constant 6 : i32
  %mask = scalar.shli %a, %six : i32
  %masked = scalar.andi %word, %mask : i32
"""
BRANCH = """
  %zero = scalar.constant 0 : i32
  %is_set = scalar.cmpi ne, %masked, %zero : i32
  %r = scf.if %is_set -> (i32) {
    %quotient = scalar.divui %b, %masked : i32
    scf.yield %quotient : i32
  } else {
    scf.yield %b : i32
  }
"""


def probes(target):
    launch = Launch((ITEMS, 1, 1), wave=64)
    levels, words = random.randint(0, 4, ITEMS), random.randint(0, 2**31, ITEMS)
    masked = np.arange(ITEMS) & levels << 6
    yield Probe("broadcast", MASKED + "%r = kernel.subgroup.broadcast %masked from %six : i32, i32",
                [Data(i32, levels)], [Data(i32, masked[6::64].repeat(64))], launch)
    yield Probe("branch", MASKED + BRANCH, [Data(i32, levels), Data(i32, words)],
                [Data(i32, words // np.maximum(masked, 1))], launch)


main(probes)
