#!/usr/bin/env python3
"""Measures the figures of docs/performance.md, and prints them as Markdown.

    REFS=CHECKOUTS performance.py SUITES --bin build/bin [--chart docs/work.svg]

SUITES is the folder of the outside conformance suites: conform.py, seed/ and ggml/. REFS holds the
checkouts that their cases name.
"""
import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import build_speed
import long_code
import scaling
from work_chart import draw_chart

Case = dict[str, Any]
Row = tuple[str, str]
TARGET = "gfx1100"
FINITE = {"TYPE": "f32", "INPUT": 1000000, "OUTPUT": 3907, "GRID": 62, "LAST_INPUT": 999999,
          "LAST_OUTPUT": 3906}


def read_json(path: Path) -> Any:
    return json.loads(path.read_text())


def executed_work(suites: Path, tools: Path, scratch: Path, chart: Path | None) -> list[Row]:
    """On the simulator, but on the emulator where the recorded run is of part of the grid."""
    def conform(executor: str, names: list[str]) -> list[Case]:
        only = "^(" + "|".join(names) + ")$"
        subprocess.run([sys.executable, suites / "conform.py", suites / "ggml", "--bin", tools,
                        "--executor", executor, "--only", only, "--json", scratch / "results.json"],
                       check=True, stdout=subprocess.DEVNULL)
        return list(read_json(scratch / "results.json"))

    cases = read_json(suites / "ggml/cases.json")
    results = conform("hrx-run", [case["name"] for case in cases if not case.get("partial_grid")])
    results += conform("emulator", [case["name"] for case in cases if case.get("partial_grid")])
    if len(results) != len(cases) or any(result["status"] != "passed" for result in results):
        sys.exit("a case did not pass")

    def ratios(*kinds: str) -> dict[str, float]:
        return {result["name"]: sum(result["executed"][kind] for kind in kinds)
                / sum(result["peer"][kind] for kind in kinds) for result in results}

    work, memory = ratios("valu", "salu", "vmem", "smem", "lds"), ratios("vmem", "lds")
    if chart:
        chart.write_text(draw_chart(work))
    return [(f"Work, geometric mean of {len(work)}", f"{geometric_mean(work.values()):.2f}"),
            ("Work, worst kernel", f"{max(work.values()):.2f}"),
            ("Memory instructions, geometric mean", f"{geometric_mean(memory.values()):.2f}")]


def job_for(source: Path, config: dict[str, Any], output: Path) -> list[str]:
    bindings = [f"--config={key}={json.dumps(value)}" for key, value in config.items()]
    return [str(source), "--target", TARGET, "-o", str(output), *bindings]


def source_of(case: Case) -> Path:
    return Path(os.environ["REFS"], case["repo"], case["source"])


def waves_for(vgprs: int, wave_size: int) -> int:
    """What gfx1100's registers allow: 64 blocks, of 24 VGPRs in wave32."""
    return min(16, 64 // -(-vgprs // (24 * 32 // wave_size)))


def full_size(suites: Path, hrxc: str, scratch: Path) -> list[Row]:
    sources = {source_of(case) for case in read_json(suites / "ggml/cases.json")}
    ours = {}
    for name, config in read_json(suites / "ggml/full-size-configs.json").items():
        [source] = [path for path in sources if str(path).endswith("/" + name)]
        job = [hrxc, *job_for(source, config, scratch / "k.hsaco"), "--report=json"]
        for kernel in json.loads(subprocess.check_output(job))["kernels"]:
            ours[name, kernel["name"]] = kernel
    with open(suites / "ggml/peer-full-size.csv", newline="") as file:
        pairs = [(ours[peer["file"], peer["kernel"]], peer) for peer in csv.DictReader(file)]
    fewer = sum(own["waves_per_simd"] < waves_for(int(peer["vgprs"]), int(peer["wave_size"]))
                for own, peer in pairs)
    size = sum(own["code_bytes"] for own, _ in pairs) / sum(int(p["code_bytes"]) for _, p in pairs)
    return [(f"Kernels with scratch memory, of {len(pairs)} at full size",
             str(sum(own["scratch_bytes"] != 0 for own, _ in pairs))),
            ("Kernels with fewer waves per SIMD, at full size", str(fewer)),
            ("Total code size, at full size", f"{size:.2f}")]


def compile_times(suites: Path, hrxc: str, scratch: Path) -> list[Row]:
    def row(title: str, result: build_speed.Comparison) -> Row:
        return title, f"{result.ratio:.2f}"

    defines = read_json(suites / "seed/cases.json")[0]["defines"] | FINITE
    finite = job_for(suites / "seed/finite.loom", {}, scratch / "k.hsaco")
    finite += [f"-D{name}={text}" for name, text in defines.items()]
    clang = ["clang-22", "-x", "hip", f"--offload-arch={TARGET}", "--offload-device-only",
             "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", "-O3",
             str(suites / "seed/finite.hip"), "-o", str(scratch / "hip.hsaco")]
    cold = build_speed.compare(
        [(build_speed.run([hrxc, *finite]).cpu, build_speed.run(clang).cpu) for _ in range(31)])
    jobs = [job_for(source_of(case), case["config"], scratch / f"{number}.hsaco")
            for number, case in enumerate(read_json(suites / "ggml/cases.json"))]
    return [("Cold compile, CPU time", f"{cold.measured * 1e3:.1f} ms"),
            row("Cold compile, against clang-22", cold),
            row("Cache hit, against a cold compile", build_speed.cache_hit(hrxc, finite)),
            row(f"`--batch` of {len(jobs)}, against separate runs", build_speed.batch(hrxc, jobs))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", type=Path)
    parser.add_argument("--bin", required=True, type=Path)
    parser.add_argument("--chart", type=Path, help="write each kernel's work here, as SVG")
    parts = ["work", "size", "time", "scaling"]
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    hrxc = str(options.bin / "hrxc")

    print("| Figure | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for part in options.only or parts:
            rows = (executed_work(options.suites, options.bin, scratch, options.chart)
                    if part == "work"
                    else full_size(options.suites, hrxc, scratch) if part == "size"
                    else compile_times(options.suites, hrxc, scratch) if part == "time"
                    else scaling.measure(hrxc, scratch) + long_code.measure(hrxc, scratch))
            for title, figure in rows:
                print(f"| {title} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
