"""Compiles kernels, executes them and compares their outputs with the model's."""
import random
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

import numpy as np

from .device import Launch, Target, execute
from .kernel import Kernel
from .sizes import with_late_sizes

# A chip of each family whose code differs, and its wave sizes.
CHIPS = {
    "gfx1030": [32, 64], "gfx1100": [32, 64], "gfx1201": [32, 64], "gfx942": [64], "gfx950": [64],
}
# The compiler counts as hung after this many CPU seconds for a file, and more for each kernel.
FILE_SECONDS, KERNEL_SECONDS = 10, 0.2
# The share of compiles in which the sizes of vectors are values.
LATE_SHARE = 0.25


class Case:
    """A kernel with its text and its expected outputs."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.outcomes = kernel, kernel.evaluate()
        self.body = kernel.text("gfx1100", max(kernel.waves))

    def wave(self, chip: str) -> int:
        sizes = [size for size in self.kernel.waves if size in CHIPS[chip]]
        return random.Random(self.kernel.name + chip).choice(sizes[:1] * 2 + sizes)

    def text(self, chip: str) -> str:
        wave = self.wave(chip)
        body = self.kernel.text(chip, wave) if self.kernel.is_chip_specific else self.body
        choices = random.Random(self.kernel.name + chip + "sizes")
        if choices.random() < LATE_SHARE:
            body = with_late_sizes(body, choices)
        return (f"amdgpu.target<{chip}> @{self.kernel.name}.target {{subgroup_size = {wave}}}\n"
                + body)

    def launch(self, chip: str) -> Launch:
        return Launch(self.kernel, self.outcomes[self.wave(chip)])


def difference(launch: Launch, outputs: list[bytes]) -> str | None:
    for region, got, expected in zip(launch.kernel.outputs, outputs, launch.outcome.contents):
        if got != expected:
            wrong = np.flatnonzero(np.frombuffer(got, "u1") != np.frombuffer(expected, "u1"))
            start = wrong[0] - wrong[0] % 8
            return (f"wrong result: {len(wrong)} bytes of argument"
                    f" {launch.kernel.arguments.index(region) + 1} differ; at {start} is"
                    f" {got[start:start + 16].hex(' ', 4)},"
                    f" expected {expected[start:start + 16].hex(' ', 4)}")
    return None


@dataclass
class Build:
    """The compiler and the loader under test."""

    folder: Path
    # For hrxc.
    flags: list[str]

    def compile(self, target: Target, cases: list[Case], code: Path) -> str | None:
        command = [str(self.folder / "bin/hrxc"), "-", "-j1", "-o", str(code), *self.flags]
        seconds = int(FILE_SECONDS + KERNEL_SECONDS * len(cases))
        run = subprocess.run(
            command + ["--sanitize"] * target.is_sanitized, text=True, capture_output=True,
            input="".join(case.text(target.chip) for case in cases),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)))
        if run.returncode == 0:
            return None
        if run.returncode == 2:
            raise SystemExit(run.stderr.strip())
        errors = [line for line in run.stderr.splitlines() if "error" in line.lower()]
        return f"no code: {errors[0] if errors else f'status {run.returncode}'}"

    def failures(self, target: Target, cases: list[Case]) -> Iterator[tuple[Case, str]]:
        with tempfile.TemporaryDirectory() as folder:
            code = Path(folder, "kernels.hsaco")
            error = self.compile(target, cases, code)
            if error and len(cases) == 1:
                yield cases[0], error
            elif error:
                halves = cases[:len(cases) // 2], cases[len(cases) // 2:]
                found = [failure for half in halves for failure in self.failures(target, half)]
                yield from found or [(cases[0], f"{error} (only with the kernels after it)")]
            else:
                launches = [case.launch(target.chip) for case in cases]
                loader = self.folder / "lib/libhrx-runtime.so"
                outputs = list(execute(loader, target, code, launches))
                for case, launch, output in zip(cases, launches, outputs):
                    if isinstance(output, str):
                        yield case, "fault: " + output
                    elif problem := difference(launch, output):
                        yield case, problem
