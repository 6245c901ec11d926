"""A test case that works in a folder of its own, outside the checkout."""
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["HRX_BUILD"])
SAXPY = (ROOT / "examples/saxpy/saxpy.loom").read_text()
# It has one placeholder and one config key.
STORE = """\
config.decl @store.value : i32
kernel.def @store() {
  %one = index.constant 1 : index
  kernel.launch.config workgroups(%one, %one, %one) workgroup_size(%one, %one, %one) : index
} launch(%out: buffer) {
  %start = index.constant 0 : offset
  %zero = index.constant 0 : index
  %value = config.get @store.value : i32
  @BODY@
  %view = buffer.view %out[%start] : buffer -> view<1xi32>
  view.store %result, %view[%zero] : i32, view<1xi32>
  kernel.return
}
"""
DOUBLE = "%result = scalar.addi %value, %value : i32"
SQUARE = "%result = scalar.muli %value, %value : i32"


def run(*command, status=0, env=None, **options):
    process = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                             env=os.environ | (env or {}), **options)
    if process.returncode != status:
        raise AssertionError(
            f"{command} gave {process.returncode}:\n{process.stdout}{process.stderr}")
    return process


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def touch(path):
    """The pauses outlast a tick of the file system's clock."""
    time.sleep(0.02)
    os.utime(path)
    time.sleep(0.02)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


class Scratch(unittest.TestCase):

    def setUp(self):
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(os.chdir, "/")
        write("saxpy.loom", SAXPY)
        write("store.loom", STORE)
