"""Runs random programs of views, temporaries, groups and nested programs against a model.

Usage: random_programs.py KERNELS FIRST_SEED COUNT. The simulator reorders whatever the loader
leaves unordered, and stops at a race.
"""
import random
import subprocess
import sys

import numpy as np
from model import mix, put, run

ROW = 40
ROWS = 3
VIEW = f"view<{ROW}xi32>"


class Program:
    """A place is a buffer's name and a row. Two places are the same or apart, aliased or not."""

    def __init__(self, seed):
        self.name = f"p{seed}"
        self.random = random.Random(seed)
        self.lines = []
        self.actions = []
        self.places = [(buffer, row) for buffer in "abc" for row in range(ROWS)]
        self.group(self.places, self.places, depth=0)

    def value(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def view(self, place):
        offset = self.value(f"index.constant {place[1] * ROW * 4} : offset")
        return self.value(f"buffer.view %{place[0]}[{offset}] : buffer -> {VIEW}")

    def launch(self, callee, source, target):
        number = self.random.randrange(1000)
        salt = self.value(f"scalar.constant {number} : i32")
        views = f"{self.view(source)}, {self.view(target)}"
        self.lines.append(
            f"command.launch @step[%n, {salt}]({views}) : [index, i32]({VIEW}, {VIEW})"
            if callee == "step" else
            f"kernel.launch @{callee}[%n](%n, {salt}, {views})"
            f" : [index](index, i32, {VIEW}, {VIEW})")
        self.actions.append((callee, number, source, target))

    def group(self, readable, writable, depth):
        for _ in range(self.random.randint(2, 12 if depth == 0 else 3)):
            kind = self.random.random()
            source = self.random.choice(readable)
            if kind < 0.25:
                size = self.value(f"index.constant {ROW * 4 * self.random.randint(1, 3)} : offset")
                place = (self.value(f"buffer.alloca<global> align(16) {size} : buffer")[1:], 0)
                self.launch("put", source, place)
                readable, writable = readable + [place], writable + [place]
            elif kind < 0.45 and depth < 2 and len(writable) > 1:
                self.concurrent(readable, writable, depth)
            else:
                callee = self.random.choice(["put", "mix_words", "step"])
                self.launch(callee, source, self.random.choice(writable))

    def concurrent(self, readable, writable, depth):
        """Keeps its promise: no child uses what another writes."""
        written = self.random.sample(writable, self.random.randint(2, min(len(writable), 6)))
        shared = [place for place in readable if place not in written]
        self.lines.append("command.concurrent {")
        for own in written[::2], written[1::2]:
            self.lines.append("command.serial {")
            self.group(shared + own, own, depth + 1)
            self.lines.append("}")
        self.lines.append("}")

    def text(self):
        return "\n".join([
            f"command.def public @{self.name}(%n: index)"
            " launch(%a: buffer, %b: buffer, %c: buffer) {", *self.lines, "command.return", "}"])

    def check(self, seed, shared):
        rng = np.random.default_rng(seed)
        given = {name: rng.integers(0, 2**32, (ROWS, ROW), np.uint32) for name in "abc"}
        held = {name: values.copy() for name, values in given.items()}
        for name, owner in shared.items():
            given[name], held[name] = f"same:{owner}", held[owner]
        for callee, salt, *places in self.actions:
            source, target = (
                held.setdefault(name, np.zeros((1, ROW), np.uint32))[row] for name, row in places)
            if callee == "step":
                source = source + np.uint32(salt)
            (put if callee == "put" else mix)(salt, source, target)
        for name, found in zip("abc", run("r.hsaco", self.name, {"n": ROW, **given}, "abc", seed)):
            assert (found == held[name]).all(), (self.name, seed, shared, name)


kernels, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
programs = [Program(seed) for seed in range(first, first + count)]
with open("r.loom", "w", encoding="utf-8") as source:
    print(*(program.text() for program in programs), sep="\n", file=source)
    print("""command.def @step(%n: index, %salt: i32) launch(%from: buffer, %to: buffer) {
      %bytes = index.constant 160 : offset
      %between = buffer.alloca<global> align(4) %bytes : buffer
      kernel.launch @put[%n](%n, %salt, %from, %between) : [index](index, i32, buffer, buffer)
      kernel.launch @mix_words[%n](%n, %salt, %between, %to) : [index](index, i32, buffer, buffer)
      command.return
    }""", file=source)
messages = subprocess.run(["hrxc", "r.loom", kernels, "-o", "r.hsaco"], capture_output=True).stderr
assert not messages, messages.decode()
for program in programs:
    program.check(1, {})
    program.check(2, {"c": "a"})
    program.check(3, {"b": "a", "c": "a"})
