"""A full disk, an unwritable folder or a kill leaves every old output as it was."""
import os
import resource
import signal
import unittest
from pathlib import Path

from scratch import ROOT, Scratch, contents, run, write

SAXPY = (ROOT / "examples/kernels/saxpy.loom").read_text()
COMPILE = ["hrxc", "saxpy.loom", "-o", "out/k.hsaco", "--header", "out/k.h", "--embed",
           "--depfile", "out/k.d"]
# The last file is the largest, so the others have been written when it fails.
RUN = ["hrx-run", "k.hsaco", "--device=sim", "n=4", "a=2", "x=zeros:4xf32", "y=zeros:9999xf32",
       "--stats=out/stats.json", "--save=x=out/x.npy", "--save=y=out/y.npy"]
# Root may write anywhere, unless it gives that up.
AS_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.getuid() == 0 else []


def room_for(size, kills=False):
    """A write past `size` fails as on a full disk, or kills the process in the middle of a file."""
    def restrict():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if kills else signal.SIG_IGN)

    return {"preexec_fn": restrict, "status": -signal.SIGXFSZ if kills else 1}


def visible(folder):
    return {name: data for name, data in contents(folder).items() if not name.startswith(".")}


class WholeOutputs(Scratch):

    def setUp(self):
        super().setUp()
        write("saxpy.loom", SAXPY)
        os.mkdir("out")
        run("hrxc", "saxpy.loom", "-o", "k.hsaco")
        run(*COMPILE)
        run(*RUN)
        self.sizes = {name: len(data) for name, data in contents("out").items()}
        for name in self.sizes:
            write(f"out/{name}", "old")
        self.old = contents("out")

    def test_full_disk(self):
        for command, largest in (COMPILE, "k.h"), (RUN, "y.npy"):
            messages = run(*command, **room_for(self.sizes[largest] - 1)).stderr
            self.assertIn(f"cannot write 'out/{largest}': File too large", messages)
            self.assertEqual(contents("out"), self.old)

    def test_one_output_on_a_full_device(self):
        for command in [*COMPILE, "--manifest=/dev/full"], [*RUN, "--save=x=/dev/full"]:
            self.assertIn("No space left on device", run(*command, status=1).stderr)
            self.assertEqual(contents("out"), self.old)

    def test_full_standard_output(self):
        for command in [*COMPILE, "--report"], [*RUN, "--print=x"]:
            messages = run("sh", "-c", '"$@" > /dev/full', "sh", *command, status=1).stderr
            self.assertIn("cannot write to standard output", messages)
            self.assertEqual(contents("out"), self.old)

    def test_kill_while_writing(self):
        for command, largest in (COMPILE, "k.h"), (RUN, "y.npy"):
            run(*command, **room_for(self.sizes[largest] - 1, kills=True))
            self.assertEqual(visible("out"), self.old)
        run(*COMPILE)
        run(*RUN)
        self.assertEqual({name: len(data) for name, data in visible("out").items()}, self.sizes)

    def test_unwritable_folder(self):
        os.mkdir("locked", 0o555)
        for command in [*COMPILE, "--manifest=locked/m"], [*RUN, "--save=x=locked/m"]:
            self.assertIn("cannot write 'locked/m': Permission denied",
                          run(*AS_USER, *command, status=1).stderr)
            self.assertEqual(contents("out"), self.old)

    def test_cache(self):
        """Its entry holds the code and the manifest, so it is larger than either."""
        command = ["hrxc", "saxpy.loom", "-o", "k.hsaco", "--cache-dir=cache"]
        run(*command)
        old = contents("cache")
        write("saxpy.loom", SAXPY.replace("@saxpy", "@other"))
        run("hrxc", "saxpy.loom", "-o", "expected")
        expected = Path("expected").read_bytes()

        def check(process):
            self.assertIn("warning: cannot use the cache", process.stderr)
            self.assertEqual(Path("k.hsaco").read_bytes(), expected)
            os.remove("k.hsaco")

        os.chmod("cache", 0o555)
        check(run(*AS_USER, *command))
        os.chmod("cache", 0o755)
        run(*command, **room_for(len(expected), kills=True))
        check(run(*command, **room_for(len(expected)) | {"status": 0}))
        self.assertLessEqual(old.items(), contents("cache").items())
        self.assertEqual(run(*command).stderr, "")
        self.assertEqual(Path("k.hsaco").read_bytes(), expected)


unittest.main()
