import pytest
from playwright.sync_api import expect

from heeler.assistant.vault.notes import new_note
from heeler.store.records import Save
from tests.browser.site import press, serious_findings

pytestmark = pytest.mark.browser

REPORT = """# Which dog herds best?

Kelpies work sheep all day [1]. <b>Heelers</b> drive cattle.

## Sources

1. [The kelpie](https://kelpie.example/1)
"""


def test_an_owner_finds_reads_downloads_and_deletes_a_note(site):
    notes = [("Which dog herds best?", REPORT, False), ("What do cats do?", "They sleep.", True)]
    site.workspace.commit(
        [Save(new_note(site.workspace, title, text, run="r", partial=part)) for title, text, part in notes]
    )
    page = site.open("vault")
    expect(page.get_by_role("listitem").filter(has_text="cats")).to_contain_text("Partial")
    page.get_by_role("searchbox").fill("kelpie")
    press(page, "Search")
    expect(page.get_by_text("What do cats do?")).to_be_hidden()
    page.get_by_role("link", name="Which dog herds best?").click()
    expect(page.get_by_role("link", name="The kelpie")).to_be_visible()
    expect(page.get_by_text("<b>Heelers</b>")).to_be_visible()
    assert serious_findings(page) == []
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.path().read_text() == REPORT
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("What do cats do?")).to_be_visible()
    expect(page.get_by_text("Which dog herds best?")).to_be_hidden()
