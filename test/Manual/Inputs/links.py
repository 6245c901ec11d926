"""links.py FOLDER: checks the links and anchors of the Markdown in a checkout or in a prefix.

Each page of docs/ must also be reachable from README.md. Addresses on the web are not fetched.
"""
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(sys.argv[1]).resolve()
FOLDERS = ["docs", "dialects", "examples", "include", "lib", "test", "tools", "utils"]


class Page:

    def __init__(self, path):
        tokens = MarkdownIt().enable("table").parse(path.read_text())
        # GitHub makes an anchor of a heading by this rule.
        self.anchors = {re.sub(r"[^\w -]", "", text.content.lower()).replace(" ", "-")
                        for token, text in zip(tokens, tokens[1:]) if token.type == "heading_open"}
        self.links = [part.attrs.get("href") or part.attrs["src"] for token in tokens
                      for part in token.children or [] if part.type in ("link_open", "image")]
        self.leads_to = set()


def bad_links(pages):
    for path, page in pages.items():
        for link in page.links:
            address = urlsplit(link)
            if address.scheme:
                continue
            target = (path.parent / unquote(address.path or path.name)).resolve()
            if not target.exists() or not target.is_relative_to(ROOT):
                yield path, f"'{link}' does not exist"
            elif target in pages:
                page.leads_to.add(target)
                if address.fragment and address.fragment not in pages[target].anchors:
                    yield path, f"'{link}' names no heading"


def orphans(pages):
    reached = [ROOT / "README.md"]
    for path in reached:
        reached += pages[path].leads_to.difference(reached)
    for path in sorted(set(ROOT.glob("docs/**/*.md")).difference(reached)):
        yield path, "no link leads here from README.md"


def main():
    paths = [path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.md"))]
    pages = {path: Page(path) for path in [ROOT / "README.md", *paths]}
    faults = [*bad_links(pages), *orphans(pages)]
    sys.exit("\n".join(f"{path.relative_to(ROOT)}: {fault}" for path, fault in faults) or None)


main()
