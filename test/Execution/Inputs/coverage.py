"""Reads op names on standard input, and fails on those that no execution test runs.

Usage: coverage.py TESTS SCRATCH. An op counts if a case that expects something reaches the record
that holds it. A declaration runs nothing itself, so it counts in any file that has such a case.
"""
import pathlib
import re
import subprocess
import sys

OP = re.compile(r"(?<![\w@#%.])[a-z]+(?:\.\w+)+")
# A record starts in the first column. A template is reached through its family, in angle brackets.
RECORD = re.compile(r"^(?=[a-z]+\.)", re.MULTILINE)
NAME = re.compile(r"@[\w.]+|(?<=<)[\w.]+(?=>)")
PROGRAM = ("command.def", "command.program.def")
HAS_BODY = ("func.def", "func.template", "kernel.def", "template.def") + PROGRAM


def ops_run_by(text):
    records = RECORD.split(re.sub(r"//.*", "", text))[1:]
    pending = [x for x in records if x.startswith("check.case") and "check.expect" in x]
    pending += [x for x in records if x.startswith(PROGRAM) and x.split()[1] == "public"]
    unreached = [x for x in records if x.startswith(HAS_BODY)]
    if pending:
        pending += [x for x in records if not x.startswith(HAS_BODY + ("check.",))]
    ops = set()
    while pending:
        record = pending.pop()
        ops.update(OP.findall(record))
        used = set(NAME.findall(record)) if "{\n" in record else set()
        for other in list(unreached):
            header = re.sub(r"target\(.*?\)", "", other).split("{")[0]
            if used & set(NAME.findall(header)):
                unreached.remove(other)
                pending.append(other)
    return ops


def programs(tests, scratch):
    # Programs/execution.test runs each public program of this file.
    yield from (path.read_text() for path in tests.parent.glob("Programs/Inputs/programs.loom"))
    for test in sorted(tests.glob("*.loom")) + sorted(tests.glob("*.test")):
        text = test.read_text()
        commands = "".join(re.findall(r"RUN:.*", text))
        if "%check" in commands:
            linked = re.findall(r"%S/(\S+\.loom)", commands)
            yield "\n".join([text] + [(tests / name).read_text() for name in linked])
        for script in re.findall(r"%probe\((\w+)\)", commands):
            folder = scratch / script
            subprocess.run(
                [sys.executable, tests / "Inputs" / f"{script}.py", "gfx1100", folder], check=True
            )
            yield from (path.read_text() for path in folder.glob("*.loom"))


missing = {line.split()[0] for line in sys.stdin}
assert missing, "no ops were listed"
for program in programs(*map(pathlib.Path, sys.argv[1:])):
    missing -= ops_run_by(program)
if missing:
    sys.exit("no execution test runs " + ", ".join(sorted(missing)))
