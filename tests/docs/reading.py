"""Follows a page from top to bottom, doing what each block says.

The blocks run in order against the fakes. A `console` block's output must match, with `…` for any text. A
first-line comment such as `-- count.lua` saves the block under that name. List anything that cannot run in
accounts.py. test_references.py checks the page's links, commands and routes.
"""

import re

from heeler.core.settings import read_layer
from heeler.engine.trees import leaves
from heeler.engine.trees.authoring.check import check_file
from heeler.host.settings import check_settings
from tests.docs.accounts import ONLY_PARSED, PROSE, SAMPLES
from tests.docs.commands import parse

_IN_THE_HOME = ("heeler.toml", "my_code.py")
_ID = re.compile(r"\b[0-9a-f]{12,}\b")


def follow(terminal, blocks):
    for block in blocks:
        if block.file:
            folder = terminal.home if block.file in _IN_THE_HOME else terminal.work
            (folder / block.file).write_text(block.text)
    for block in blocks:
        try:
            _take(terminal, block)
        except Exception as error:
            error.add_note(f"In the block at {block}:\n{block.text}")
            raise


def entry_for(block, entries):
    return next((key for key in entries if key[0] == block.page and block.text.startswith(key[1])), None)


def commands_in(block):
    """Each with the output that the page shows for it."""
    text = block.text.replace("\\\n", "")
    if block.language == "sh":
        return [(line, None) for line in text.splitlines() if line.strip()]
    return (
        re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE) if block.language == "console" else []
    )


def is_only_parsed(line):
    return any(re.search(pattern, line.partition(" # ")[0]) for pattern in ONLY_PARSED)


def _take(terminal, block):
    if key := entry_for(block, SAMPLES):
        SAMPLES[key](terminal, block.text)
    elif not entry_for(block, PROSE):
        assert block.language in _LANGUAGES, "Nothing checks this block. List it in tests/docs/accounts.py."
        _LANGUAGES[block.language](terminal, block)


def _script(terminal, block):
    lines = [line for line, _ in commands_in(block)]
    for line in filter(is_only_parsed, lines):
        parse(line)
    result = terminal.enter("\n".join(line for line in lines if not is_only_parsed(line)))
    assert result.status == 0, result.out


def _session(terminal, block):
    """Goes by the output, not the exit status. An ellipsis stands for any text, and ids may differ."""
    assert block.text.startswith("$ ")
    for line, shown in commands_in(block):
        real = terminal.enter(line).out
        pattern = ".*".join(re.escape(part.strip("\n")) for part in _tidy(shown).split("…"))
        assert re.fullmatch(pattern, _tidy(real), re.DOTALL), f"{line} printed:\n{real}"


def _tidy(output):
    return "\n".join(line.rstrip() for line in _ID.sub("ID", output).strip().splitlines())


def _settings(terminal, block):
    check_settings(read_layer(block.text.encode(), str(block)), str(block))


def _tree(terminal, block):
    """Its leaves are those of the page's Python, and its Python or its commands are what run it."""
    assert block.file, "Open a tree with its file's name, as a comment."
    for module in (*terminal.work.glob("*.py"), *terminal.home.glob("*.py")):
        terminal.load(module)
    faults = check_file(terminal.work / block.file, leaves=leaves.REGISTERED)
    assert not faults, faults


def _python(terminal, block):
    path = terminal.work / (block.file or f"example_{block.line}.py")
    path = terminal.home / block.file if block.file in _IN_THE_HOME else path
    path.write_text(block.text)
    for name, test in vars(terminal.load(path)).items():
        if name.startswith("test_"):
            test()


_LANGUAGES = {"sh": _script, "console": _session, "toml": _settings, "lua": _tree, "python": _python}
