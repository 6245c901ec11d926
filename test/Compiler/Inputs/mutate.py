"""Compiles damaged copies of good kernels. Each must compile, or fail with a file, a line and a
reason from the catalogue of diagnostics: never with a crash, a hang, or MLIR's or LLVM's words."""
import argparse
import collections
import os
import pathlib
import random
import re
import resource
import subprocess
import sys

CATALOGUE = pathlib.Path(__file__).parents[3] / "include/hrx/Dialect/Diagnostics.def"
REASON = re.compile("|".join(
    re.sub(r"\\{\d\\}", ".*", re.escape(message))
    for name, message in re.findall(r'DIAGNOSTIC\((\w+), Error, \w+, "(.*)"', CATALOGUE.read_text())
    if name != "BackEndFailure"))
FOREIGN = re.compile(r"!loom|\b(arith|llvm|loom)\.[a-z]|<<")
TOKEN = re.compile(r'"[^"\n]*"|(?<=[\d\]])x|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|[%@#]?[\w.]+|\s+|.')
TYPES = "i1 i8 i16 i32 i64 f8E4M3 f16 bf16 f32 f64 index offset".split()
EDGES = [0, 1, -1, 2, 3, 5, 16, 31, 32, 33, 64, 255, 2**31 - 1, 2**31, 2**32, 2**63 - 1, -2**63]
TARGETS = ["gfx1100", "gfx1030", "gfx1201", "gfx942"]


def compile_source(text, flags):
    def restrict():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        # ASan reserves terabytes of addresses.
        if "ASAN_OPTIONS" not in os.environ:
            resource.setrlimit(resource.RLIMIT_AS, (2_000_000_000, 2_000_000_000))

    return subprocess.run(["hrxc", "-", "-o", "/dev/null", "--retarget", *flags], input=text,
                          capture_output=True, text=True, errors="replace", preexec_fn=restrict)


def programs(path):
    """Each kernel of a file, with all the records that are neither kernels nor tests."""
    text = re.sub(r"(?m)^\s*//.*\n", "", path.read_text(errors="replace"))
    records = re.split(r"(?m)^(?=[a-z]+\.|#)", text)
    shared = "".join(each for each in records if not each.startswith(("kernel.def", "check.")))
    return [shared + each for each in records if each.startswith("kernel.def")]


def kind(token):
    if re.fullmatch(r"-?\d+", token):
        return "integer"
    return "type" if token in TYPES else "word" if token[0].isalpha() else token[0]


def setting(tokens, position):
    """Words in the same setting tend to be able to stand for each other."""
    if "." in tokens[position]:
        return tokens[position].split(".")[0], *map(kind, tokens[position + 1:position + 7])
    return tuple(tokens[max(position - 2, 0):position])


class Mutator:
    """Most changes keep the syntax whole, so that they reach the stages after the parser."""

    def __init__(self, sources, generator):
        self.random = generator
        self.words = collections.defaultdict(dict)
        for tokens in map(TOKEN.findall, sources):
            for position, token in enumerate(tokens):
                if kind(token) == "word":
                    self.words[setting(tokens, position)][token] = None

    def replacement(self, tokens, position):
        token = tokens[position]
        if kind(token) == "integer":
            return str(self.random.choice(EDGES))
        if kind(token) == "type":
            return self.random.choice([name for name in TYPES if name[0] == token[0]] + TYPES[:5])
        if kind(token) == "word":
            return self.random.choice([*self.words[setting(tokens, position)]] or [token])
        return self.random.choice([each for each in tokens[:position + 1] if each[0] == token[0]])

    def change_token(self, text):
        tokens = TOKEN.findall(text)
        wanted = self.random.choice(["integer", "integer", "type", "word", "word", "%", "@"])
        places = [n for n, token in enumerate(tokens) if kind(token) == wanted]
        position = self.random.choice(places or range(len(tokens)))
        old, new = tokens[position], self.replacement(tokens, position)
        if wanted in ("integer", "type") and self.random.random() < 0.7:
            return "".join(new if token == old else token for token in tokens)
        return "".join([*tokens[:position], new, *tokens[position + 1:]])

    def damage(self, text):
        pieces = self.random.choice([text.splitlines(keepends=True), TOKEN.findall(text)])
        piece = pieces.pop(self.random.randrange(len(pieces)))
        for _ in range(self.random.randrange(3)):
            pieces.insert(self.random.randrange(len(pieces)), piece)
        return "".join(pieces)

    def mutate(self, text):
        for _ in range(self.random.choice([1, 1, 2, 3])):
            text = self.damage(text) if self.random.random() < 0.15 else self.change_token(text)
        return text


def complaint(text, run):
    errors = re.findall(r"(?m)^(\S+): error: (.*)", run.stderr)
    if run.returncode != bool(errors):
        return f"status {run.returncode} with {len(errors)} errors"
    for place, reason in errors:
        line = re.fullmatch(r"<stdin>:(\d+):\d+", place)
        if not line or not 1 <= int(line[1]) <= text.count("\n") + 1:
            return f"no place in the source: {reason}"
        if not REASON.fullmatch(reason) or FOREIGN.search(reason):
            return f"not in Loom's words: {reason}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=pathlib.Path, nargs="+", help="searched for sources")
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=pathlib.Path, required=True, help="a folder for failures")
    options = parser.parse_args()
    generator = random.Random(options.seed)
    files = [found for folder in options.folders for path in sorted(folder.rglob("*.loom"))
             if (found := programs(path)) and not compile_source(found[0], ["--emit=mlir"]).stderr]
    mutator = Mutator([source for file in files for source in file], generator)

    outcomes = collections.Counter()
    for number in range(options.count):
        text = mutator.mutate(generator.choice(generator.choice(files)))
        flags = ["--target", generator.choice(TARGETS), *generator.choice([[], ["-g"]])]
        run = compile_source(text, flags)
        if wrong := complaint(text, run):
            options.keep.mkdir(parents=True, exist_ok=True)
            (path := options.keep / f"{options.seed}-{number}.loom").write_text(text)
            print(f"{path} {' '.join(flags)}: {wrong[:200]}", flush=True)
        outcomes["wrong" if wrong else "refused" if run.returncode else "compiled"] += 1
    print(*(f"{outcomes[name]} {name}" for name in ("compiled", "refused", "wrong")), sep=", ")
    return 0 if outcomes["compiled"] and outcomes["refused"] and not outcomes["wrong"] else 1


if __name__ == "__main__":
    sys.exit(main())
