"""Runs a case on the simulator: compare.py CODE EXPRESSION.

The input `x` holds small whole numbers, so sums are exact in any order. The output must start with
the NumPy expression's value and be untouched after it.
"""
import subprocess
import sys

import numpy as np

code, expression = sys.argv[1:]
x = np.random.default_rng(5).integers(-9, 10, 65536).astype(np.float32)
np.save(f"{code}.x.npy", x)
subprocess.run(
    ["hrx-run", code, "--device", "sim", f"first={code}.x.npy", "second=zeros:65536xf32"]
    + ["--save", f"second={code}.y.npy"],
    check=True,
)
expected = np.zeros(65536, np.float32)
start = np.ravel(eval(expression, {"np": np, "x": x}))
expected[: start.size] = start
assert expected.any()
np.testing.assert_array_equal(np.load(f"{code}.y.npy"), expected)
