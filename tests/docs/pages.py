"""The manual, as its Markdown parser sees it."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
NAMES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    @property
    def file(self):
        """The name that a comment on its first line gives it."""
        named = re.match(r"(?:--|#|//) (\w+\.\w+)\n", self.text)
        return named and named[1]

    def __str__(self):
        return f"{self.page}:{self.line}"


class Page:
    def __init__(self, name, text):
        self.name = name
        self._tokens = MarkdownIt().enable("table").parse(text)
        self._inline = [child for token in self._tokens for child in token.children or ()]

    @property
    def blocks(self):
        found = (token for token in self._tokens if token.type in ("fence", "code_block"))
        return [Block(self.name, token.map[0] + 1, token.info, token.content) for token in found]

    @property
    def spans(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    @property
    def links(self):
        """Those within the project, each as a path and an anchor."""
        targets = (token.attrs.get("href") or token.attrs.get("src") for token in self._inline)
        parts = (target.partition("#") for target in targets if target and "://" not in target)
        here = ROOT / self.name
        return [((here.parent / path).resolve() if path else here, anchor) for path, _, anchor in parts]

    @cached_property
    def anchors(self):
        """As GitHub makes them."""
        titles = (self._tokens[n + 1] for n, token in enumerate(self._tokens) if token.type == "heading_open")
        texts = ("".join(part.content for part in title.children) for title in titles)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


@cache
def page(name):
    return Page(name, (ROOT / name).read_text())
