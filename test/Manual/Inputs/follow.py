"""follow.py PAGE: does what a page of the manual tells its reader to do, in one shell.

Each line of an `sh` block is a command. So is each line of a `console` block that starts with `$`;
the lines after it are its output, in which `...` stands for any lines. A command must fail if the
page shows an error, and succeed otherwise. Any other block is a file, which the sentence before it
names: "Save ... as `NAME`:" or "Add ... to `NAME`:".
"""
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

END = "\x1e"


class Step(NamedTuple):
    line: int
    command: str
    output: str | None = None


def steps_of(page):
    sentence = ""
    for token in MarkdownIt().parse(page.read_text()):
        if token.type == "inline":
            sentence = token.content
        if token.type != "fence":
            continue
        fence, text = token.map[0] + 1, token.content
        if token.info == "sh":
            yield from (Step(*each) for each in enumerate(text.splitlines(), fence + 1))
        elif token.info == "console":
            line = fence + 1
            for session in re.split(r"(?m)^\$ ", text)[1:]:
                yield Step(line, *session.split("\n", 1))
                line += session.count("\n")
        elif file := re.search(r"(Save|Add)\s[^.]*`(\S+)`:$", sentence):
            redirection = ">" if file[1] == "Save" else ">>"
            yield Step(fence, f"printf %s {shlex.quote(text)} {redirection} {file[2]}")
        else:
            sys.exit(f"{page}:{fence}: the sentence before this block names no file")
        sentence = ""


def matches(shown, printed):
    lines = shown.splitlines(keepends=True)
    return re.fullmatch("".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line)
                                for line in lines), printed)


def main():
    page = Path(sys.argv[1])
    steps = list(steps_of(page))
    script = "".join(f"{step.command}\nprintf '{END}%d{END}' $?\n" for step in steps)
    pieces = subprocess.run(["bash", "-c", script], stdin=subprocess.DEVNULL, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout.split(END)
    if not steps:
        sys.exit(f"{page}: has no commands")
    for step, printed, status in zip(steps, pieces[:-1:2], pieces[1::2], strict=True):
        if (status != "0") != ("error:" in (step.output or "")):
            sys.exit(f"{page}:{step.line}: exit status {status}\n{printed}")
        if step.output is not None and not matches(step.output, printed):
            sys.exit(f"{page}:{step.line}: the page shows another output than this:\n{printed}")


main()
