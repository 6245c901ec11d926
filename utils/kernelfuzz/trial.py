"""Compiles kernels, executes them and compares their outputs with the model's."""
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

import numpy as np

from .device import Target, execute, limit_time
from .program import Kernel

# A chip of each simulated family, and its wave sizes.
CHIPS = {"gfx1030": [32, 64], "gfx1100": [32, 64], "gfx1201": [32, 64], "gfx942": [64]}


class Case:
    """A kernel with its text and its expected outputs."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.expected = kernel, kernel.evaluate()
        self.body = kernel.text()

    def wave(self, chip: str) -> int:
        sizes = [size for size in self.kernel.waves if size in CHIPS[chip]]
        return random.Random(self.kernel.name + chip).choice(sizes[:1] * 2 + sizes)

    def text(self, chip: str) -> str:
        return (f"amdgpu.target<{chip}> @{self.kernel.name}.target"
                f" {{subgroup_size = {self.wave(chip)}}}\n{self.body}")

    def difference(self, chip: str, outputs: list[bytes]) -> str | None:
        for region, got, expected in zip(self.kernel.outputs, outputs,
                                         self.expected[self.wave(chip)]):
            if got != expected:
                wrong = np.flatnonzero(np.frombuffer(got, "u1") != np.frombuffer(expected, "u1"))
                start = wrong[0] - wrong[0] % 8
                return (f"wrong result: {len(wrong)} bytes of argument"
                        f" {self.kernel.arguments.index(region) + 1} differ; at {start} is"
                        f" {got[start:start + 16].hex(' ', 4)},"
                        f" expected {expected[start:start + 16].hex(' ', 4)}")
        return None


def compile_cases(build: Path, target: Target, cases: list[Case], code: Path) -> str | None:
    command = [str(build / "bin/hrxc"), "-", "-j1", "-o", str(code)]
    run = subprocess.run(command + ["--sanitize"] * target.is_sanitized, text=True,
                         input="".join(case.text(target.chip) for case in cases),
                         capture_output=True, preexec_fn=limit_time)
    if run.returncode == 0:
        return None
    errors = [line for line in run.stderr.splitlines() if "error" in line.lower()]
    return f"no code: {errors[0] if errors else f'status {run.returncode}'}"


def failures(build: Path, target: Target, cases: list[Case]) -> Iterator[tuple[Case, str]]:
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder, "kernels.hsaco")
        error = compile_cases(build, target, cases, code)
        if error and len(cases) == 1:
            yield cases[0], error
        elif error:
            halves = cases[:len(cases) // 2], cases[len(cases) // 2:]
            found = [failure for half in halves for failure in failures(build, target, half)]
            yield from found or [(cases[0], f"{error} (only with the kernels after it)")]
        else:
            kernels = [case.kernel for case in cases]
            outcomes = list(execute(build / "lib/libhrx.so", target, code, kernels))
            for case, outcome in zip(cases, outcomes):
                if isinstance(outcome, str):
                    yield case, "fault: " + outcome
                elif difference := case.difference(target.chip, outcome):
                    yield case, difference
