"""Runs clang-tidy on every source of a build, or on those under the given paths.

Nearly all of its time goes to the headers that a file includes, whatever the file's own size. So
files with the same flags are checked together, unless they have a file-local name in common.
"""
import argparse
import concurrent.futures
import dataclasses
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
FILES_IN_A_BATCH = 12
# Declarations start in the first column. A name that this misses shows up as a redefinition.
DECLARED_NAME = re.compile(
    r"^(?:(?:class|struct|enum|enum class|#define) (\w+)|using (\w+) ="
    r"|(?!using|namespace|TEST)[A-Za-z][^(=\n]*?(?<![:\w])(\w+)\s*[(=\[{;])",
    re.MULTILINE,
)
# These change what the names of a later file mean.
DIRECTIVE = re.compile(r"^using namespace [\w:]+;", re.MULTILINE)


@dataclasses.dataclass
class Batch:
    key: tuple[str, ...]
    flags: list[str]
    files: list[pathlib.Path] = dataclasses.field(default_factory=list)
    names: set[str] = dataclasses.field(default_factory=set)


def compile_flags(entry: dict[str, str]) -> list[str]:
    words = shlex.split(entry["command"])
    return words[1:words.index("-o")]


def make_batches(entries: list[dict[str, str]]) -> list[Batch]:
    batches: list[Batch] = []
    for entry in entries:
        path, flags = pathlib.Path(entry["file"]), compile_flags(entry)
        text = path.read_text()
        names = {"".join(groups) for groups in DECLARED_NAME.findall(text)}
        key = (str(path.parent), path.suffix, *flags, *sorted(set(DIRECTIVE.findall(text))))
        for batch in batches:
            if batch.key == key and len(batch.files) < FILES_IN_A_BATCH and not names & batch.names:
                break
        else:
            batches.append(batch := Batch(key, flags))
        batch.files.append(path)
        batch.names |= names
    return batches


def check(batch: Batch, unit: pathlib.Path) -> bool:
    unit.write_text("".join(f'#include "{path}" // NOLINT\n' for path in batch.files))
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit)]
    run = subprocess.run([*command, "--", *batch.flags], capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path)
    parser.add_argument("paths", type=pathlib.Path, nargs="*", default=[ROOT])
    options = parser.parse_args()
    build = options.build.resolve()

    entries = {
        path: entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if not (path := pathlib.Path(entry["file"])).is_relative_to(build)
        and any(path.is_relative_to(wanted.resolve()) for wanted in options.paths)
    }
    batches = make_batches(list(entries.values()))
    (build / "tidy").mkdir(exist_ok=True)
    units = [build / "tidy" / f"{n}{batch.files[0].suffix}" for n, batch in enumerate(batches)]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(check, batches, units))
    print(f"clang-tidy: {len(entries)} files in {len(batches)} batches, {passed.count(False)} bad")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
