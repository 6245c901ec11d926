"""--batch and -j."""
import json
import os
import pty
import subprocess
import unittest
from pathlib import Path

from scratch import DOUBLE, SAXPY, Scratch, contents, run, write


def saxpy(threads, *flags):
    return ["saxpy.loom", "-D", f"THREADS={threads}", "-o", f"k{threads}.hsaco", *flags]


def batch(jobs, *flags, **options):
    return run("hrxc", "--batch", "-", *flags, input=json.dumps(jobs), **options)


class Batch(Scratch):

    def test_outputs_do_not_depend_on_threads_or_folder(self):
        jobs = [
            saxpy(32 * i, "--header", f"k{i}.h", "--embed", "--depfile", f"k{i}.d", "--target",
                  ["gfx1100", "gfx1151,gfx11-generic"][i % 2]) for i in range(1, 13)
        ]
        for folder in ["alone", "1", "2", "deep er/8"]:
            write(f"{folder}/saxpy.loom", SAXPY)
        for job in jobs:
            run("hrxc", *job, cwd="alone")
        self.assertEqual(len(contents("alone")), 1 + 4 * len(jobs))
        for folder in ["1", "2", "deep er/8"]:
            batch(jobs, "-j", folder[-1], cwd=folder)
            self.assertEqual(contents(folder), contents("alone"))

    def test_reports_every_failure_and_keeps_every_success(self):
        jobs = [
            saxpy(32),
            saxpy("many"), ["absent.loom", "-o", "a"],
            saxpy(96, "--wrong"),
            saxpy(32), ["--help"], ["-", "-o", "b"],
            saxpy(64, "-D", "SPARE=1")
        ]
        self.assertRegex(
            batch(jobs, status=1).stderr,
            r"(?s)^saxpy.loom:5:\d+: error: .*job 2 \(kmany.hsaco\) failed\n"
            r"hrxc: error: cannot read 'absent.loom'.*job 3 \(a\) failed\n"
            r".*--wrong\nhrxc: job 4 failed\n"
            r"hrxc: error: two outputs would be written to .*job 5 failed\n"
            r"hrxc: error: a job must compile something\n"
            r".*a job cannot read standard input\n"
            r".*warning: .*SPARE.*\nhrxc: error: 6 of 8 jobs failed\n$")
        self.assertEqual(sorted(path.name for path in Path().glob("*.hsaco")),
                         ["k32.hsaco", "k64.hsaco"])

    def test_jobs_add_to_the_common_arguments(self):
        write("own.loom", "own @A@")
        write("common.loom", "common @A@")
        write("arguments", "-D A=3")
        printed = batch([[], ["own.loom", "-D", "A=2"], ["@arguments"]], "common.loom", "-D", "A=1",
                        "--emit", "loom")
        self.assertEqual(printed.stdout, "common 1\nown 2\ncommon 2\ncommon 3\n")

    def test_the_job_list_is_a_dependency(self):
        write(
            "jobs.json",
            json.dumps([[
                "store.loom", "-DBODY=" + DOUBLE, "--config=store.value=1", "-o", "k", "--depfile",
                "k.d"
            ]]))
        run("hrxc", "--batch", "jobs.json")
        self.assertIn("k: \\\n  store.loom \\\n  jobs.json\n", Path("k.d").read_text())

    def test_bad_lists(self):
        self.assertEqual(batch([]).stderr, "")
        for text, message in [("{}", "expected a list of jobs"),
                              ('[[], ["-j", 2]]', "job 2 must be a list of strings"),
                              ("[\n[", "line 2"), ("[" * 100000 + "]" * 100000, "nest too deeply")]:
            self.assertIn(message, run("hrxc", "--batch", "-", input=text, status=1).stderr)

    def test_progress_shows_only_on_a_terminal(self):
        write("jobs.json", json.dumps([saxpy(32), saxpy(64)]))
        self.assertEqual(run("hrxc", "--batch", "jobs.json").stderr, "")
        screen, terminal = pty.openpty()
        subprocess.run(["hrxc", "--batch", "jobs.json"], stderr=terminal, check=True)
        os.write(terminal, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(screen, 1000)
        self.assertEqual(shown, b"[0/2] compiling\r\033[K[1/2] compiling\r\033[K$")


unittest.main()
