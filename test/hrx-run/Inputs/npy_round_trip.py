"""Passes arrays that NumPy wrote through hrx-run, and checks what NumPy reads back."""
import subprocess
import sys

import numpy as np


def run(array, version=None):
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    command = ["hrx-run", sys.argv[1], "--device=sim", "--kernel=untouched", "data=in.npy",
               "--save", "data=out.npy", "--save", "data=out.bin"]
    return subprocess.run(command, capture_output=True, text=True)


def check_round_trip(array, version=None):
    result = run(array, version)
    assert result.returncode == 0, result.stderr
    expected = array.astype(array.dtype.newbyteorder("<"), order="C")
    np.testing.assert_array_equal(np.load("out.npy"), expected, strict=True)
    with open("out.bin", "rb") as raw:
        assert raw.read() == expected.tobytes()


def check_refused(array, reason):
    result = run(array)
    assert result.returncode == 1 and reason in result.stderr, result.stderr


cube = np.arange(24).reshape(2, 3, 1, 4)
for dtype in "? i1 u1 <i2 >u2 >i4 <u4 <i8 >u8 >f2 <f4 >f8".split():
    check_round_trip(cube.astype(dtype))
check_round_trip(cube.astype(">f4", order="F"), (2, 0))
check_round_trip(np.array(2.5), (3, 0))
check_round_trip(np.zeros((3, 0)))

check_refused(cube.astype("<c8"), "type '<c8' is not supported")
check_refused(cube.astype(object), "type '|O' is not supported")
check_refused(np.zeros(2, [("shape", "f4")]), "structured")
