#!/usr/bin/env python3
"""What the cache and --batch save, each as a ratio of interleaved runs.

    build_speed.py HRXC JOBS.json

JOBS.json is a list for `hrxc --batch`. The cache is measured on its first job.
"""
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """In seconds."""
    cpu: float
    wall: float


class Comparison(NamedTuple):
    """Medians. The ratio is taken within each round, so drift in the machine's speed cancels."""
    measured: float
    baseline: float
    ratio: float


def run(command: Sequence[str]) -> Cost:
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    # HRX_CACHE_DIR would turn the baseline into a hit.
    environment = {name: text for name, text in os.environ.items() if not name.startswith("HRX_")}
    start = time.perf_counter()
    _, status, usage = os.wait4(
        os.posix_spawnp(command[0], list(command), environment, file_actions=quiet), 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start)


def compare(rounds: Sequence[tuple[float, float]]) -> Comparison:
    return Comparison(statistics.median(measured for measured, _ in rounds),
                      statistics.median(baseline for _, baseline in rounds),
                      statistics.median(measured / baseline for measured, baseline in rounds))


def cache_hit(hrxc: str, job: Sequence[str], rounds: int = 31) -> Comparison:
    """The CPU time of a hit, against a compilation with no cache."""
    with tempfile.TemporaryDirectory() as cache:
        cached = [hrxc, *job, "--cache-dir", cache]
        run(cached)
        return compare([(run(cached).cpu, run([hrxc, *job]).cpu) for _ in range(rounds)])


def batch(hrxc: str, jobs: Sequence[Sequence[str]], rounds: int = 3) -> Comparison:
    """The wall time of one batch on two threads, against one run after another."""
    with tempfile.TemporaryDirectory() as folder:
        job_list = Path(folder, "jobs.json")
        job_list.write_text(json.dumps(jobs))
        return compare([(run([hrxc, "--batch", str(job_list), "-j",
                              "2"]).wall, sum(run([hrxc, *job]).wall for job in jobs))
                        for _ in range(rounds)])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    hrxc, jobs = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
    for title, result in [("Cache hit, CPU time", cache_hit(hrxc, jobs[0])),
                          (f"Batch of {len(jobs)}, wall time", batch(hrxc, jobs))]:
        print(f"{title}: {result.measured * 1e3:.1f} ms against {result.baseline * 1e3:.1f} ms, "
              f"ratio {result.ratio:.2f}")


if __name__ == "__main__":
    main()
