#!/usr/bin/python3
"""Counts the work and the memory transactions of tensor plans, tuned and naive, on the simulator.

Every run's result is checked against NumPy's. The operands are small integers, so it is exact.
"""
import argparse
import dataclasses
import math
import pathlib
import subprocess
import sys
import tempfile

import numpy as np

LINE_BYTES = 128
WORK_COLUMNS = ["valu", "salu", "vmem", "smem", "lds"]


@dataclasses.dataclass
class Case:
    subscripts: str
    shapes: list[tuple[int, ...]]
    type: str
    most_work: float = math.inf
    most_transactions: float = math.inf


# The limits are for gfx1100: a share of the naive plan's work, and a multiple of the minimum.
CASES = [
    Case("ij,jk->ik", [(512, 512), (512, 512)], "f16", most_work=1 / 20),
    Case("ij,kj->ik", [(512, 512), (512, 512)], "f16", most_work=1 / 20),
    Case("ij,jk->ik", [(511, 511), (511, 511)], "f16"),
    Case("ij,jk->ik", [(512, 512), (512, 512)], "f32"),
    Case("ij->ji", [(1024, 1024)], "f32", most_transactions=1.25),
    Case("ij->ji", [(1024, 1024)], "f16", most_transactions=1.25),
    Case("ij->ji", [(1024, 1024)], "f64", most_transactions=1.25),
    Case("ij->i", [(1024, 1024)], "f32"),
    Case("ij->", [(1024, 1024)], "f32"),
]


def spell(shape: tuple[int, ...], type_name: str) -> str:
    return "x".join([*map(str, shape), type_name])


def count(case: Case, flags: list[str], tools: pathlib.Path, target: str) -> dict[str, int]:
    """The totals of hrx-run's profile, and the lines that the operands and the result fill."""
    with tempfile.TemporaryDirectory() as folder:

        def run(tool: str, *arguments: str) -> str:
            return subprocess.check_output([tools / tool, *arguments], cwd=folder, text=True)

        random, dtype = np.random.default_rng(0), "float" + case.type[1:]
        inputs = [random.integers(-2, 3, shape).astype(dtype) for shape in case.shapes]
        for number, values in enumerate(inputs):
            np.save(f"{folder}/in{number}", values)
        expected = np.einsum(case.subscripts, *(x.astype(float) for x in inputs)).astype(dtype)
        run("hrx-einsum", case.subscripts, *flags, "-o", "plan.loom",
            *(f"--operand={spell(shape, case.type)}" for shape in case.shapes))
        run("hrxc", "plan.loom", "--target", target, "-g", "-o", "plan.hsaco")
        profile = run("hrx-run", "plan.hsaco", "--device", "sim", "--profile", "alpha=1",
                      *(f"in{number}=in{number}.npy" for number in range(len(inputs))),
                      f"out=zeros:{spell(expected.shape, case.type)}", "--save",
                      "out=out.npy").splitlines()
        if not np.array_equal(np.load(f"{folder}/out.npy"), expected):
            sys.exit(f"wrong result: {case} {flags}")
    totals = dict(zip(profile[0].split(), map(int, profile[-1].split()[:-1])))
    totals["work"] = sum(totals[column] for column in WORK_COLUMNS)
    totals["minimum"] = sum(math.ceil(array.nbytes / LINE_BYTES) for array in [*inputs, expected])
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bin", required=True, type=lambda text: pathlib.Path(text).resolve())
    parser.add_argument("--target", default="gfx1100")
    options = parser.parse_args()

    print("| Subscripts | Operands | Work | Naive work | Ratio | Transactions / minimum "
          "| The same, naive |")
    print("|---|---|---|---|---|---|---|")
    missed = []
    for case in CASES:
        tuned = count(case, [], options.bin, options.target)
        naive = count(case, ["--naive"], options.bin, options.target)
        work, transactions = tuned["work"] / naive["work"], tuned["transactions"] / tuned["minimum"]
        print(f"| `{case.subscripts}` | {spell(case.shapes[0], case.type)} | {tuned['work']:,} | "
              f"{naive['work']:,} | {work:.3f} | {transactions:.2f} | "
              f"{naive['transactions'] / naive['minimum']:.2f} |", flush=True)
        if work > case.most_work or transactions > case.most_transactions:
            missed.append(case)
    if missed and options.target == "gfx1100":
        sys.exit(f"over the limit: {missed}")


if __name__ == "__main__":
    main()
