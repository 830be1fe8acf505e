"""The project's Markdown, parsed."""

import functools
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).resolve().parents[2]
MANUAL = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
ALL_PAGES = [*MANUAL, CHECKOUT / "CONTRIBUTING.md", CHECKOUT / "benchmarks/README.md"]


@dataclass(frozen=True)
class Block:
    page: Path
    line: int  # Of the code's first line, from 1.
    language: str
    skipped: bool
    code: str

    def __str__(self):
        return f"{name_of(self.page)}:{self.line}"


def name_of(page):
    return str(page.relative_to(CHECKOUT))


@functools.cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page):
    for token in tokens(page):
        if token.type == "fence":
            # A block that CI cannot run says why: ```python skip: needs a GPU
            language, _, reason = token.info.partition(" skip: ")
            yield Block(page, token.map[0] + 2, language, bool(reason), token.content)
