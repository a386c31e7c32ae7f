"""Markdown as a tree of harmless elements. HTML stays text, and an image is never more than a link."""

from functools import cache
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from heeler.core.values import Json

_MAX_DEPTH = 20
_MAX_CHARS = 65_536  # the parser takes up to a second for this many
_PLAIN = {"p", "ul", "ol", "li", "blockquote", "em", "strong", "s", "hr"}
_TABLE = {"table", "thead", "tbody", "tr", "th", "td"}


def elements(text: str) -> list[Json]:
    """Each is text, or a map of `tag` and `children`. A link has an `href`, and a list may have a `start`."""
    if len(text) > _MAX_CHARS:
        return [_element("p", [text])]
    tokens = _parser().parse(text)
    deepest = max(
        (token.level + inner.level for token in tokens for inner in token.children or ()), default=0
    )
    return _children(SyntaxTreeNode(tokens)) if deepest <= _MAX_DEPTH else [_element("p", [text])]


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def _children(node: SyntaxTreeNode) -> list[Json]:
    return [element for child in node.children for element in _converted(child)]


def _converted(node: SyntaxTreeNode) -> list[Json]:
    match node.type:
        case "softbreak" | "hardbreak":
            return [_element("br", [])]
        case "code_inline":
            return [_element("code", [node.content])]
        case "fence" | "code_block":
            return [_element("pre", [node.content.removesuffix("\n")])]
        case "heading":
            return [_element("h3", _children(node))]
        case "link" | "image":
            return _link(str(node.attrs.get("href") or node.attrs.get("src") or ""), _children(node))
    if node.tag in _PLAIN | _TABLE and not node.hidden:
        start = {"start": node.attrs["start"]} if "start" in node.attrs else {}
        return [{**_element(node.tag, _children(node)), **start}]
    return _children(node) or [node.content]


def _link(address: str, label: list[Json]) -> list[Json]:
    """Its host is always shown, since a model chose both the words and where they lead."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return label
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        return label
    link = {**_element("a", label or [address]), "href": address}
    return [link] if label in ([], [address]) else [link, f" ({parts.hostname})"]


def _element(tag: str, children: list[Json]) -> Json:
    return {"tag": tag, "children": children}
