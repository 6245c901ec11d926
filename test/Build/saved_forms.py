"""Every kind of text that the tools read, saved as editors save it."""
import json
import unittest
from pathlib import Path

from scratch import DOUBLE, STORE, Scratch, run

CASE = """\
check.case @stores {
  %out = check.generate.fill value(0) : tensor<1xi32>
  %expected = check.generate.fill value(14) : tensor<1xi32>
  kernel.launch @store[](%out) : [](tensor<1xi32>)
  check.expect.equal actual(%out) expected(%expected) : tensor<1xi32>
  check.return
}
"""
NAME = "größe 数.txt"
# The flags under which each kind is read, and its clean text.
PROGRAM_INPUTS = {
    "source": ([NAME, "-D", f"BODY={DOUBLE}", "--config=store.value=7"], STORE + CASE),
    "define file": (["case.loom", f"--define-file=BODY={NAME}", "--config=store.value=7"],
                    f"%unused = index.constant 2 : index\n  {DOUBLE}\n"),
    "config": (["case.loom", "-D", f"BODY={DOUBLE}", "--config-file", NAME],
               json.dumps({"store": {"value": 7}}, indent=2) + "\n"),
}
JOB = ["case.loom", "-D", f"BODY={DOUBLE}"]
INPUTS = PROGRAM_INPUTS | {
    "variants": ([*JOB, "--variants", NAME],
                 json.dumps({"config": {"store.value": [1, 7]}}, indent=2) + "\n"),
    "batch": (["--batch", NAME], json.dumps([[*JOB, "--config=store.value=7"]], indent=2) + "\n"),
    "arguments": ([f"@{NAME}"], f"case.loom\n  -D 'BODY={DOUBLE}'\n--config=store.value=7\n"),
}
FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("  ", "\t"),
    "no final newline": str.rstrip,
    "comments": lambda text: f"// Größe → 数\n{text}// ß",
}
FORMS["all at once"] = lambda text: "\ufeff" + FORMS["CRLF"](FORMS["tabs"](FORMS["comments"](text)))


class SavedForms(Scratch):

    def setUp(self):
        super().setUp()
        Path("case.loom").write_text(STORE + CASE)

    def forms(self, kind, text):
        for form, resave in FORMS.items():
            # A response file has no comments.
            if kind != "arguments" or "//" not in resave(text):
                Path(NAME).write_bytes(resave(text).encode())
                yield form

    def compiled(self, flags):
        self.assertEqual(run("hrxc", *flags, "-o", "ausgäbe").stderr, "")
        return Path("ausgäbe").read_bytes(), Path("ausgäbe.manifest.json").read_bytes()

    def test_same_bytes(self):
        for kind, (flags, text) in INPUTS.items():
            Path(NAME).write_text(text)
            clean = self.compiled(flags)
            for form in self.forms(kind, text):
                self.assertEqual(self.compiled(flags), clean, (kind, form))

    def test_same_verdict(self):
        for kind, (flags, text) in PROGRAM_INPUTS.items():
            for form in self.forms(kind, text):
                self.assertIn("1 passed, 0 failed", run("hrx-check", *flags, "--device=sim").stdout)

    def test_same_place_of_an_error(self):
        for form in self.forms("source", STORE.replace("%start]", "%stop]")):
            line = 11 if form in ("comments", "all at once") else 10
            self.assertRegex(run("hrxc", *INPUTS["source"][0], "-o", "out", status=1).stderr,
                             rf"^{NAME}:{line}:\d+: error: undefined value '%stop'")

    def test_what_is_not_text_is_named(self):
        run("hrxc", *JOB, "--config=store.value=7", "-o", "code")
        code = Path("code").read_bytes()
        for kind, (flags, text) in INPUTS.items():
            for cause, contents in [("UTF-16", text.encode("utf-16")),
                                    ("UTF-16", b"\xfe\xff" + text.encode("utf-16-be")),
                                    ("binary or UTF-16", text.encode("utf-16-le")),
                                    ("binary or UTF-16", bytes(range(256))),
                                    ("Loom bytecode", b"LOOM\x01\0\0\0"), ("compiled code", code)]:
                Path(NAME).write_bytes(contents)
                commands = [["hrxc", "-o", "out"], ["hrx-check"]][:1 + (kind in PROGRAM_INPUTS)]
                for command in commands:
                    self.assertRegex(
                        run(*command, *flags, status=2 if kind == "arguments" else 1).stderr,
                        f"{NAME}.* is {cause}, not .* in UTF-8")


unittest.main()
