"""Lists the catalogue's diagnostics whose message stands in no test."""
import pathlib
import re
import sys

catalogue, tests = map(pathlib.Path, sys.argv[1:])
entries = re.findall(r'^HRX_DIAGNOSTIC\((\w+), \w+, "(.*)"\)', catalogue.read_text(), re.MULTILINE)
text = "\n".join(
    path.read_text(errors="replace")
    for path in tests.rglob("*")
    if path.suffix in (".loom", ".test", ".mlir")
)
uncovered = [
    name
    for name, message in entries
    if not re.search(".*".join(map(re.escape, filter(None, re.split(r"\{\d\}", message)))), text)
]
sys.exit(f"no test provokes {uncovered}" if uncovered or not entries else 0)
