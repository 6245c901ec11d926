"""Compiles the inputs of limit_cases.py under a 2 GB cap, and prints the time and memory of each.

It fails if one that should compile does not, or if another gets no located refusal.
"""
import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from limit_cases import Case, blow_ups, stated_limits

MEMORY_CAP = 2_000_000_000
# A message may quote its input, but must not drown the terminal in it.
LONGEST_REPORT = 32_000


def run(hrxc: Path, case: Case, patience: int) -> bool:
    def restrict() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (patience, patience))

    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"input.loom": case.source, **case.files}.items():
            Path(folder, name).write_text(text)
        command = [str(hrxc), "input.loom", "-o", "output", *case.flags.split()]
        with open(Path(folder, "messages"), "w+", errors="replace") as file:
            process = subprocess.Popen(command, cwd=folder, stderr=file, preexec_fn=restrict)
            _, status, usage = os.wait4(process.pid, 0)
            file.seek(0)
            messages = file.read(LONGEST_REPORT + 1)
        status = os.waitstatus_to_exitcode(status)
        is_written = Path(folder, "output").exists()

    if case.refusal:
        error = re.search(f"(?m)^{case.place}: error: .*{re.escape(case.refusal)}", messages)
        is_right = status == 1 and bool(error) and not is_written
    else:
        is_right = status == 0 and is_written
    is_right &= len(messages) <= LONGEST_REPORT
    print(f"{usage.ru_utime + usage.ru_stime:6.2f} s  "
          f"{'refused' if status else 'compiled':8}  {case.name}", flush=True)
    if not is_right:
        print(f"WRONG: status {status}, {len(messages)} bytes of messages: {messages[:200]!r}")
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hrxc", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the cases' names")
    parser.add_argument("--quick", action="store_true", help="leave out the slow compiles")
    parser.add_argument("--patience", type=int, default=600, help="seconds of CPU for each case")
    options = parser.parse_args()
    results = [run(options.hrxc.resolve(), case, options.patience)
               for cases in (stated_limits(), blow_ups()) for case in cases
               if re.search(options.only, case.name) and not (options.quick and case.is_slow)]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
