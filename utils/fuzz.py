"""Runs libFuzzer targets, seeded from the tests. See docs/contributing/robustness.md."""
import argparse
import collections.abc
import hashlib
import io
import os
import pathlib
import re
import resource
import subprocess
import sys
import time

import numpy

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
Seeds = collections.abc.Iterator[bytes]

# LLVM's libraries are not instrumented, so they do not undo the marks that inline code makes in
# their allocators and containers.
ASAN_OPTIONS = "allow_user_poisoning=0:detect_container_overflow=0"


def files(*patterns: str) -> Seeds:
    """The project's files, and those that its tests have written."""
    for folder in (ROOT / "examples", ROOT / "test", BUILD / "test"):
        for pattern in patterns:
            yield from (each.read_bytes() for each in folder.rglob(pattern) if each.is_file())


def sources() -> Seeds:
    """Whole files without their comments, and each top-level record with the declarations."""
    for text in files("*.loom"):
        text = re.sub(rb"(?m)^\s*//.*\n", b"", text)
        yield text
        records = re.split(rb"(?m)^(?=[a-z#])", text)
        shared = b"".join(each for each in records if each.startswith((b"#", b"config", b"global")))
        yield from (shared + each for each in records if each.startswith((b"kernel", b"func")))


def placeholders() -> Seeds:
    for text in files("*.loom", "placeholders.test"):
        lines = b"".join(re.findall(rb".*@\w+@.*\n", text))
        names = sorted(set(re.findall(rb"@(\w+)@", lines)))
        for form in (b"%s=@%s@\n@%s@", b"%s:ceildiv(%s * 3, %s + 1)"):
            chain = [form % (name, before, before) for before, name in zip(names, names[1:])]
            yield b"\0".join([lines, *(name + b"=16" for name in names[:1]), *chain])


def manifests() -> Seeds:
    return (re.sub(rb"\n *", b"", text) for text in files("*manifest.json", "version-*.json"))


def compiled(*targets: str) -> Seeds:
    for source in sorted([*ROOT.glob("examples/**/*.loom"), *ROOT.glob("test/Execution/*.loom")]):
        for target in targets:
            command = [str(BUILD / "bin/hrxc"), str(source), "-g", "--target", target, "-o", "-"]
            yield subprocess.run(command, capture_output=True).stdout


def arrays() -> Seeds:
    yield from files("*.npy")
    for dtype in ("?", "<i2", ">u8", ">f2", "<f4", "<c8", "i4,f4"):
        for order in (numpy.ascontiguousarray, numpy.asfortranarray):
            file = io.BytesIO()
            numpy.save(file, order(numpy.arange(24).reshape(2, 1, 3, 4).astype(dtype)))
            yield file.getvalue()


# For each target, its seeds and the size of the largest input.
TARGETS: dict[str, tuple[collections.abc.Callable[[], Seeds], int]] = {
    "Placeholder": (placeholders, 2048),
    "Parser": (sources, 6144),
    "Manifest": (manifests, 6144),
    "Bundle": (lambda: compiled("gfx1100,gfx942:xnack-"), 32768),
    "CodeObject": (lambda: compiled("gfx1100", "gfx942", "gfx12-generic"), 12288),
    "Npy": (arrays, 1024),
}


def fuzz(target: str, seconds: int) -> bool:
    seeds, largest = TARGETS[target]
    folder = ROOT / "build-fuzz/runs" / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for seed in seeds():
        if 0 < len(seed) <= largest:
            (folder / "corpus" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    def cpu_time() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = [str(ROOT / f"build-fuzz/test/Readers/{target}Fuzzer"), "corpus", "-timeout=120",
               f"-max_len={largest}", "-len_control=0", "-print_final_stats=1"]
    before, started, status = cpu_time(), time.monotonic(), 0
    with open(folder / "log", "wb") as log:
        # libFuzzer counts wall time, of which a busy machine gives it only a part.
        while status == 0 and (left := before + seconds - cpu_time()) > 0:
            status = subprocess.call([*command, f"-max_total_time={int(left) + 30}"], cwd=folder,
                                     stderr=log, env={**os.environ, "ASAN_OPTIONS": ASAN_OPTIONS})
    report = (folder / "log").read_text(errors="replace")
    inputs = sum(map(int, re.findall(r"number_of_executed_units: (\d+)", report)))
    edges = max(map(int, re.findall(r" cov: (\d+)", report)), default=0)
    print(f"{target}: {time.monotonic() - started:.0f} s, {cpu_time() - before:.0f} s of CPU, "
          f"{inputs:,} inputs, {edges:,} edges", flush=True)
    if status != 0:
        print(f"It failed: see {folder / 'log'}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU, for each target")
    options = parser.parse_args()
    return 0 if all([fuzz(name, options.seconds) for name in options.target or TARGETS]) else 1


if __name__ == "__main__":
    sys.exit(main())
