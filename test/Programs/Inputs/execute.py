"""Runs each program of programs.loom under several seeds, against a model that runs in order."""
import json
import sys

import numpy as np
from model import mix, put, run

FILE = sys.argv[1]
rng = np.random.default_rng(1)
with open(FILE + ".manifest.json", encoding="utf-8") as manifest:
    untested = {program["name"] for program in json.load(manifest)["programs"]}


def words(*shape):
    return rng.integers(0, 2**32, shape, np.uint32)


def step(salt, source, target):
    between = np.empty_like(source)
    put(salt, source, between)
    mix(salt, between, target)


def check(program, arguments, expected):
    untested.discard(program)
    for seed in range(3):
        found = run(FILE, program, arguments, list(expected), seed)
        for name, values in zip(expected, found):
            assert values.tobytes() == expected[name].tobytes(), (program, seed, name, values)


for n, shared in [(100, {}), (0, {}), (70, {"b": "a"}), (70, {"c": "a"}), (33, {"c": "b"})]:
    given = {name: words(100) for name in "abc"}
    held = {name: values.copy() for name, values in given.items()}
    for name, owner in shared.items():
        given[name], held[name] = f"same:{owner}", held[owner]
    a, b, c = (held[name][:n] for name in "abc")
    step(1, a, b)
    step(2, a, c)
    mix(2, b, c)
    check("diamond", {"n": n, **given}, held)

weights = {name: words(8) for name in ["layer.0.w", "shared", "layer.1.w", "layer.2.w"]}
state = words(8)
expected = state.copy()
for layer in range(3):
    step(layer, weights[f"layer.{layer}.w"], expected)
    mix(layer, weights["shared"], expected)
check("stack", {"state": state, **weights}, {"state": expected})
# In order of first use, each at a multiple of 256 bytes; one named on its own overrides that.
packed = np.concatenate([np.pad(values, (0, 56)) for values in weights.values()])[:-56]
packed[64:72] = 0
check("stack", {"state": state, "weights": packed, "weights:shared": weights["shared"]},
      {"state": expected})

data = words(4, 40)
expected = data.copy()
for number, row in enumerate(expected):
    step(number, row, row)
check("rows", {"n": 40, "data": data}, {"data": expected})

check("promised", {"a": "zeros:12xu32", "b": "zeros:2xu32"},
      {"a": np.uint32([4] * 4 + [8] * 8), "b": np.uint32([2, 2])})
check("promised", {"a": "zeros:12xu32", "b": "same:a"}, {"a": np.uint32([2, 2, 4, 4] + [8] * 8)})

for n, kernel, salt in [(8, put, 100), (9, mix, 7)]:
    source, target = words(n), words(n)
    expected = target.copy()
    kernel(salt, source, expected)
    check("branches", {"n": n, "from": source, "to": target}, {"to": expected})

for negate, chosen in [("true", -4), ("false", 2.5)]:
    check("scalars",
          {"a": -0.1, "b": 2.5, "c": -3.25, "d": -0.25, "e": 100, "negate": negate,
           "given": "zeros:5xf64", "fixed": "zeros:5xf64"},
          {"given": np.float64([-0.1, 2.5, -3.25, -0.25, 100]),
           "fixed": np.float64([-0.0, chosen, -0.5, -1.5, -56])})

assert not untested, untested
