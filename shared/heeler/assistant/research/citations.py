"""Lets a model's text point at the pages that were fetched, by number, and nowhere else."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial

from markdown_it import MarkdownIt

NO_SOURCE = "[no source]"

_CODE = re.compile(
    r"(^ {0,8}```[^`\n]*\n.*?^ {0,8}```$|^ {0,8}~~~[^~\n]*\n.*?^ {0,8}~~~$|`[^`\n]+`)",
    re.DOTALL | re.MULTILINE,
)
_OWN_LIST = re.compile(
    r"^[#* ]{0,9}(?:sources|references|bibliography|citations)[*: ]*\n(?:[ \t]*(?:[-*\[\d].*)?(?:\n|\Z))*",
    re.IGNORECASE | re.MULTILINE,
)
_DEFINITION = re.compile(r"^ {0,3}\[[^\]\n]{1,200}\]: *<?(?:\w+:)?//.*$", re.MULTILINE)
_ADDRESS = r"(?:[^\s()<>\[\]`]|\([^\s()<>\[\]`]{0,200}\))"
_TARGET = rf'\(({_ADDRESS}*)(?: "[^"\n]{{0,300}}")?\)'
_LINK = re.compile(rf"!?\[([^\[\]\n]{{0,300}})\]{_TARGET}")
_MARK = re.compile(rf"\\?\[\^?(\d{{1,3}}(?: ?[,;\u2013-] ?\d{{1,3}}){{0,30}})\\?\](?!{_TARGET})")
_URL = re.compile(rf"<?((?:(?:https?|ftp)://|www\.){_ADDRESS}+(?<![.,;:!?*_\"']))>?", re.IGNORECASE)
_CALL_OR_KEY = r"""(?:\([^()\[\]\n]{0,80}\)|\[["'A-Za-z_][^\[\]\n]{0,80}\])"""
_INDEX = r"\\?\[\d{1,3}(?:, ?\d{1,3}){0,5}\\?\]"
_INDEXED = re.compile(
    rf"(?<![\w.])([A-Za-z_][\w.]{{0,80}}(?<!\.){_CALL_OR_KEY}{{0,4}})((?:{_INDEX})+)", re.ASCII
)
_FIRST_ITEM = re.compile(r"""(?<=[\w)\]}"'])\\?\[0\\?\]""")
_PROSE_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]{2,}")
_SPACED_MARK = re.compile(r"\S \[\d{1,3}[\],]")
_SENTENCE_END = re.compile(r"[.!?]?(?:$|\n)|[.!?]\s")
# A year or an address alone does not make a line an entry, since a fact may have either.
_ENTRY = re.compile(
    r"^\W*\[\d+\]|\[\d+\] <?(?:\w+://|www\.)"
    rf"|^[-*\d.) ]*(?:{_LINK.pattern}|{_URL.pattern})\W{{0,5}}$"
    r"|^[-*\d.) ]*(?:[A-Z][\w'-]+(?:,(?: ?[A-Z]\.){1,3}| et al\.?)(?:,| &| and){0,2} ){1,9}"
    r"\(?(?:19|20)\d\d\)?(?:\.|$)"
)
_CITED_FACT = re.compile(
    r"[\w%).] ?\[\d+\](?:[,;] [a-z]|[.\s]*$)|[a-z%] ?\[\d+\] (?!https?:|www\.)[a-z]", re.MULTILINE
)
_LIVE = {"link_open", "image", "html_inline", "html_block"}


def checked(text: str, shown: Mapping[int, str], numbers: Mapping[str, int]) -> str:
    """`shown` has the URL behind each number that the model was given; `numbers`, each URL's in the report.

    What comes back holds no link, image or HTML, and marks each citation of anything else as NO_SOURCE.
    """
    parts = _CODE.split(text)
    prose = "\n".join(parts[::2])
    # No source has the number 0, so a word that has this index anywhere names a list.
    lists = {found[1] for found in _INDEXED.finditer(prose) if "[0" in found[2]}
    attached = _attaches_citations(prose, shown, lists)
    fix = partial(
        _mended,
        shown=shown,
        numbers=numbers,
        is_index=lambda found: not (attached and _may_cite(found, lists)),
    )
    result = "".join(part if place % 2 else fix(part) for place, part in enumerate(parts))
    if _is_live(result):  # what looked like code may not be, to a reader's Markdown
        result = fix(text).replace("<", "&lt;").replace("](", "] (").replace("]:", "] :")
    return result.strip()


def _attaches_citations(prose: str, shown: Mapping[int, str], lists: set[str]) -> bool:
    """Tell whether the text cites with no space, as in "herds[1].". If not, `items[1]` is an index."""
    return not _SPACED_MARK.search(prose) and any(
        _may_cite(found, lists)
        and set(map(int, re.findall(r"\d+", found[2]))) <= shown.keys()
        and _SENTENCE_END.match(prose, found.end())
        for found in _INDEXED.finditer(prose)
    )


def _may_cite(indexed: re.Match[str], lists: set[str]) -> bool:
    return bool(_PROSE_WORD.fullmatch(indexed[1])) and indexed[1] not in lists


def _unless_a_bibliography(section: re.Match[str]) -> str:
    """Drop a model's own list of sources. A section that only has such a title is part of the report."""
    entries = section[0].partition("\n")[2]
    are_references = [bool(_ENTRY.search(line)) for line in entries.splitlines() if line.strip()]
    is_list = 2 * sum(are_references) >= len(are_references) > 0 and not _CITED_FACT.search(entries)
    return "" if is_list else section[0]


def _mended(
    text: str, shown: Mapping[int, str], numbers: Mapping[str, int], is_index: Callable[[re.Match[str]], bool]
) -> str:
    text = _DEFINITION.sub("", _OWN_LIST.sub(_unless_a_bibliography, text))
    indexes = {
        place for found in _INDEXED.finditer(text) if is_index(found) for place in range(*found.span(2))
    }

    def mark(url: str) -> str:
        return f"[{numbers[url]}]" if url in numbers else NO_SOURCE

    def link(found: re.Match[str]) -> str:
        label, url = found.groups()
        return mark(url) if label.isdigit() or label in ("", url) else f"{label} {mark(url)}"

    def marks(found: re.Match[str]) -> str:
        # No source has the number 0, so "[0, 1]", "[0-9]" and "(a + b)[0]" cite nothing.
        if found.start() in indexes or re.match(r"0\D", found[1]) or _FIRST_ITEM.match(text, found.start()):
            return found[0]
        return "".join(dict.fromkeys(mark(shown.get(number, "")) for number in _listed(found[1])))

    return _URL.sub(lambda found: mark(found[1]), _LINK.sub(link, _MARK.sub(marks, text)))


def _listed(text: str) -> list[int]:
    """Reads "1, 3-5"."""
    spans = [[int(end) for end in re.findall(r"\d+", span)] for span in re.split("[,;]", text)]
    return [number for ends in spans for number in range(min(ends), max(ends) + 1)]


def _is_live(text: str) -> bool:
    found: dict[str, object] = {}
    tokens = _parser().parse(text, found)
    kinds = {one.type for token in tokens for one in (token, *(token.children or ()))}
    return bool(kinds & _LIVE or found.get("references"))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table")
