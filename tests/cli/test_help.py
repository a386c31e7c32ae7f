"""What the command says of itself."""

from heeler import __version__


def test_version(heeler):
    assert heeler("--version").out == f"heeler {__version__}\n"


def test_help_lists_every_command_with_a_whole_sentence(heeler):
    result = heeler("--help")
    lines = result.out.partition("Commands:\n")[2].splitlines()
    names = {"demo", "watch", "unwatch", "status", "why", "pause", "resume", "checklist"}
    assert result.status == 0
    assert {line.split()[0] for line in lines} >= names
    assert [line for line in lines if line.endswith("...")] == []
