"""late_sizes.py ROOT FOLDER: compiles probes as they are, and with their sizes hidden."""
import random
import subprocess
import sys
from pathlib import Path

root, folder = map(Path, sys.argv[1:])
sys.path.insert(0, str(root / "utils"))
from kernelfuzz.sizes import with_late_sizes  # noqa: E402


def compiled(text, emit):
    return subprocess.run(["hrxc", "-", "--verify-each", "--emit", emit], input=text, text=True,
                          stdout=subprocess.PIPE, check=True).stdout


for subject in "vectors", "memory", "schemas", "matrices", "conversions", "floats", "integers":
    script = root / "test/Execution/Inputs" / f"{subject}.py"
    subprocess.run([sys.executable, script, "gfx1100", folder / subject], check=True)
    compared = 0
    for path in sorted((folder / subject).glob("*.loom")):
        text = path.read_text()
        hidden = with_late_sizes(text, random.Random(path.name))
        if "[%size_" in hidden:
            assert "tensor<?x" in compiled(hidden, "mlir"), path
            assert compiled(hidden, "llvm") == compiled(text, "llvm"), path
            compared += 1
    assert compared, subject
