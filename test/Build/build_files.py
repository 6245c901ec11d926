"""Response files and depfiles, the latter as Make and Ninja read them."""
import os
import unittest
from pathlib import Path

from scratch import DOUBLE, STORE, Scratch, run, touch, write


class ResponseFiles(Scratch):

    def test_quoted_text_arrives_intact(self):
        write("a b.loom", "[@A@] [@B@]")
        write("outer", "\ufeff'a b.loom'\r\n--emit loom @inner\n")
        write("inner", '-D "A=one \\"two\\";\n\\\\three" -D B=@outer')
        self.assertEqual(run("hrxc", "@outer").stdout, '[one "two";\n\\three] [@outer]\n')

    def test_a_symbol_is_not_a_file(self):
        write("saxpy", "--no-such-flag")
        write("arguments", "saxpy.loom -D THREADS=64 --root @saxpy")
        self.assertIn("saxpy.kd", run("hrxc", "@arguments", "--emit", "asm").stdout)

    def test_bad_files(self):
        write("loop", "@loop")
        Path("wide").write_text("saxpy.loom", encoding="utf-16")
        for name, message in [("absent", "cannot read 'absent'"),
                              ("loop", "does 'loop' name itself?"), ("wide", "'wide' is UTF-16")]:
            self.assertIn(message, run("hrxc", "@" + name, status=2).stderr)


class Depfiles(Scratch):
    inputs = ["a $b#.loom", "body: \u00e9 (1).txt", "50% \\ c.json", "define"]

    def check_rebuilds(self, tool):
        write(self.inputs[0], STORE)
        write(self.inputs[1], DOUBLE)
        write(self.inputs[2], '{"store.value": 3}')
        source, body, config = (name.replace("\\", "\\\\") for name in self.inputs[:3])
        write("define", f'"{source}" --define-file "BODY={body}" --config-file "{config}"')

        def rebuilds():
            return "hrxc" in run(tool).stdout

        self.assertTrue(rebuilds())
        for name in self.inputs:
            self.assertFalse(rebuilds(), name)
            touch(name)
            self.assertTrue(rebuilds(), name)
        os.rename(self.inputs[0], "renamed.loom")
        write("define", Path("define").read_text().replace(source, "renamed.loom"))
        self.assertTrue(rebuilds())
        self.assertFalse(rebuilds())

    def test_make(self):
        write("Makefile", "k\\ 1.hsaco:\n\thrxc @define -o '$@' --depfile k.d\n-include k.d\n")
        self.check_rebuilds("make")

    def test_ninja(self):
        write(
            "build.ninja", "rule loom\n  command = hrxc @define -o $out --depfile k.d\n"
            "  depfile = k.d\nbuild k$ 1.hsaco: loom\n")
        self.check_rebuilds("ninja")

    def test_a_path_never_becomes_syntax(self):
        for name in ["a;b.loom", "a=b.loom", "a|b.loom", "a\nb.loom"]:
            os.link("saxpy.loom", name)
            refusal = run("hrxc", name, "-DTHREADS=64", "-o", "k", "--depfile", "k.d", status=1)
            self.assertIn("a depfile cannot name", refusal.stderr)
            self.assertFalse(Path("k").exists() or Path("k.d").exists())
        refusal = run("hrxc", "saxpy.loom", "-DTHREADS=64", "-o", "k%", "--depfile=k.d", status=1)
        self.assertIn("Make would take '%' for a pattern", refusal.stderr)


class Outputs(Scratch):

    def test_refusals(self):
        write("threads", "64")
        for flags, status, message in [
            ("-o k --header threads", 1, "the output 'threads' would overwrite an input"),
            ("-o k --depfile saxpy.loom", 1, "the output 'saxpy.loom' would overwrite a source"),
            ("-o k --header absent/k.h", 1, "cannot write 'absent/k.h'"),
            ("-o k --header ./k", 2, "two outputs would be written to"),
            ("-o k --embed", 2, "need --header"),
            ("--emit asm --header k.h", 2, "--header needs --emit hsaco"),
            ("--emit asm --depfile k.d", 2, "--depfile needs an output file"),
            ("-o k --cache-size 0", 2, "--cache-size must be more than 0"),
            ("-o k -j 0", 2, "--jobs")
        ]:
            refusal = run("hrxc", "saxpy.loom", "--define-file", "THREADS=threads", *flags.split(),
                          status=status)
            self.assertIn(message, refusal.stderr)
            self.assertEqual(sorted(os.listdir()), ["saxpy.loom", "store.loom", "threads"])


unittest.main()
