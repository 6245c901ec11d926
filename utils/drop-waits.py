#!/usr/bin/python3
"""Takes single waits and no-ops out of machine code, and counts how many the simulator misses.

Each line of RUNS is a code object for the chip, followed by arguments with which hrx-run runs one
kernel of it. docs/reference/hardware-rules.md gives the method.
"""
import argparse
import collections
import os
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from dropwaits.machine_code import Kernel
from dropwaits.needless import Judge


class Run:
    def __init__(self, line: str, options: argparse.Namespace):
        self.path, *self.arguments = shlex.split(line)
        self.options = options
        name = dict(zip(self.arguments, self.arguments[1:])).get("--kernel")
        self.kernel = Kernel(Path(self.path), name, options.objdump)
        self.judge = Judge(self.kernel, options.chip, lambda file: bool(self.report(file)))

    def report(self, file: bytes | bytearray) -> str:
        """What hrx-run says if it fails with that code object."""
        with tempfile.NamedTemporaryFile(suffix=".hsaco") as copy:
            Path(copy.name).write_bytes(file)
            process = subprocess.run(
                [self.options.bin / "hrx-run", copy.name, "--device", f"sim:{self.options.chip}",
                 *self.arguments],
                env=os.environ | {"HRX_SIM_THREADS": "1"}, capture_output=True, text=True)
        return process.stderr if process.returncode else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, metavar="RUNS")
    parser.add_argument("--chip", required=True)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="holds hrx-run")
    parser.add_argument("--objdump", default="llvm-objdump-22")
    parser.add_argument("--tries", type=int, default=100, help="not counting needless waits")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    runs = [Run(line, options) for line in options.runs.read_text().splitlines() if line.strip()]
    waits = [(run, index) for run in runs for index in run.kernel.waits()]
    random.Random(options.seed).shuffle(waits)
    caught, missed, needless, sound = 0, 0, collections.Counter[str](), set[Run]()
    for run, index in waits:
        if caught + missed == options.tries:
            break
        if run not in sound and (report := run.report(run.kernel.file)):
            sys.exit(f"{run.path} fails as it is: {report}")
        sound.add(run)
        if run.report(run.kernel.without(index)):
            caught += 1
        elif reason := run.judge.reason(index):
            needless[reason] += 1
        else:
            missed += 1
            print(f"missed in {run.path} at {run.kernel.code[index]}", flush=True)
    for reason, count in sorted(needless.items()):
        print(f"left out {count}: {reason}")
    print(f"{options.chip}: caught {caught} of {caught + missed}, "
          f"drawn from {len(waits)} waits in {len(runs)} kernels")
    return 0


if __name__ == "__main__":
    sys.exit(main())
