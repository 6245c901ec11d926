"""Fails unless each diagnostic of a catalogue is really given in some test.

It runs tests again with an hrxc that lists the ids of its diagnostics. To keep that short, it picks
only tests whose text quotes a message that has not been given yet.
"""
import pathlib
import re
import subprocess
import sys

lit, catalogue, sources, build, scratch = map(pathlib.Path, sys.argv[1:])
emitted = scratch / "emitted"


def quoting_tests():
    """For each id, the tests whose text holds its message. Those that quote the most come first."""
    rows = re.findall(r'^HRX_DIAGNOSTIC\((\w+),[^"]*"(.*)"', catalogue.read_text(), re.MULTILINE)
    patterns = {
        name: re.compile(".*".join(map(re.escape, filter(None, re.split(r"\{\d\}", message)))))
        for name, message in rows
    }
    quoted = {}
    for path in sorted(sources.rglob("*")):
        test = path.relative_to(sources)
        if path.suffix in (".loom", ".test") and "Inputs" not in test.parts:
            text = path.read_text(errors="replace")
            if pathlib.Path(__file__).name not in text:
                quoted[test] = {name for name, pattern in patterns.items() if pattern.search(text)}
    ranked = sorted(quoted, key=lambda test: -len(quoted[test]))
    return {name: [test for test in ranked if name in quoted[test]] for name in patterns}


def pick(missing):
    """A few tests that between them quote each message which some test quotes."""
    picked = set()
    for tests in sorted(missing.values(), key=len):
        if picked.isdisjoint(tests):
            picked.update(tests[:1])
    return picked


def main():
    scratch.mkdir()
    emitted.touch()
    missing = quoting_tests()
    if not missing:
        return f"{catalogue} has no rows"
    while picked := pick(missing):
        print("running", *sorted(picked), flush=True)
        # A test that fails is reported in its own right.
        subprocess.run([lit, "-q", f"--param=record={scratch}", *(build / test for test in picked)],
                       check=False)
        given = set(emitted.read_text().split())
        missing = {
            name: [test for test in tests if test not in picked]
            for name, tests in missing.items() if name not in given
        }
    return f"no test provokes {', '.join(missing)}" if missing else 0


sys.exit(main())
