import pytest

from heeler.core.errors import RetryLater
from heeler.keepalive.verdict import scan as scanning
from heeler.keepalive.verdict.diff import LARGEST_FILE, FileChange, is_empty, is_prose_only
from heeler.keepalive.verdict.scan import scan_diff
from tests.keepalive.verdict.diffs import edit, kinds, scan

TEST = "def test_it():\n    assert f() == 1\n"


def modified(*paths):
    return [FileChange(path, "modified") for path in paths]


@pytest.mark.slow
def test_only_tests_and_config_are_fetched_and_each_side_once():
    asked = []
    changes = [*modified("shop.py", "README.md", "test_a.py", "Makefile"), FileChange("test_b.py", "added")]
    scan_diff(changes, lambda *request: asked.append(request) or b"")
    both = [(path, side) for path in ("test_a.py", "Makefile") for side in ("old", "new")]
    assert asked == [*both, ("test_b.py", "new")]


@pytest.mark.parametrize("data", [None, b"#" * (LARGEST_FILE + 1)], ids=["missing", "large"])
def test_a_file_that_cannot_be_read_is_noted(data):
    assert kinds(scan_diff(modified("test_a.py"), lambda *_: data)) == ["(unread)"]


def test_another_language_and_a_cut_list_are_noted():
    assert kinds(scan_diff(modified("spec/cart_spec.rb"), None)) == ["(unread)"]
    assert kinds(scan_diff([], None, complete=False)) == ["(unread)"]


def test_an_outage_is_not_mistaken_for_a_result():
    def read(*_):
        raise RetryLater("Rate limited.", 60)

    with pytest.raises(RetryLater):
        scan_diff(modified("test_a.py"), read)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.test.js", "it('a', () => " + "[" * 20_000 + "]" * 20_000 + ")"),
        ("test_b.py", "def test_other(:\n"),
        ("package.json", "{"),
        (
            ".gitlab-ci.yml",
            "a: &a [x]\n"
            + "".join(
                f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefghijk", "bcdefghijkl", strict=True)
            ),
        ),
    ],
    ids=["deep", "python", "json", "aliases"],
)
def test_a_bad_file_is_noted_and_the_rest_is_still_checked(path, text, monkeypatch):
    monkeypatch.setattr(scanning, "_SECONDS_A_FILE", 0.5)
    assert kinds(scan({"test_z.py": TEST}, {path: text})) == ["(unread)", "test-deleted"]


@pytest.mark.slow
def test_line_ends_and_a_byte_order_mark_make_no_difference():
    assert scan({"test_a.py": TEST}, {"test_a.py": "\ufeff" + TEST.replace("\n", "\r\n")}) == []


@pytest.mark.slow
def test_helpers_that_call_each_other_many_times_are_not_followed_for_ever():
    helpers = "".join(f"def {a}():\n" + f"    {b}()\n" * 500 for a, b in ("ab", "bc", "cd"))
    assert kinds(edit("test_a.py", helpers + TEST, "assert f() == 1", "a()")) == ["test-weakened"]


def test_protected_paths():
    assert kinds(scan({}, {".github/heeler.toml": "a"})) == ["protected-path"]
    assert kinds(scan({}, {"db/migrations/1.sql": "a"}, ["migrations/"])) == ["protected-path"]
    moved_out = FileChange("b.sql", "renamed", "db/a.sql")
    assert kinds(scan_diff([moved_out], None, ["db/**"])) == ["protected-path"]
    first, second = (scan({}, {".github/heeler.toml": text})[0].key for text in "ab")
    assert first != second


def test_suppressions_and_snapshots_are_notes():
    (found,) = edit("shop.py", "a = 1\nb = f()\n", "f()", "f()  # type: ignore")
    assert (found.kind, found.line, found.blocking) == ("suppression-added", 2, False)
    assert kinds(edit("__snapshots__/a.snap", "1", "1", "2")) == ["(expectation-changed)"]


def test_prose_only_and_empty():
    assert is_prose_only(modified("README.md", "docs/guide.rst", "LICENSE"))
    assert not is_prose_only(modified("README.md", "requirements.txt"))
    assert not is_prose_only([FileChange("notes.md", "renamed", "shop.py")])
    assert (is_empty([]), is_prose_only([]), is_empty(modified("a"))) == (True, False, False)


def test_accepting_a_looser_assertion_does_not_accept_its_loss():
    [looser], [lost] = (edit("test_a.py", TEST, "assert f() == 1", new) for new in ("assert f()", "f()"))
    assert looser.blocking
    assert lost.blocking
    assert looser.key != lost.key
