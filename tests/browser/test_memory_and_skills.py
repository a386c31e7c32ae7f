import pytest
from playwright.sync_api import expect

from tests.browser.site import go, press, serious_findings

pytestmark = pytest.mark.browser


def test_an_owner_keeps_a_note_and_changes_a_skill_and_takes_both_back(site):
    page = site.open("memory")
    dialog = page.get_by_role("dialog")
    press(page, "Add a note")
    dialog.get_by_label("Note", exact=True).fill("No <b>deploys</b> on Fridays.")
    press(dialog, "Save")
    expect(page.get_by_text("By owner")).to_be_visible()
    press(page, "Delete")
    expect(dialog).to_contain_text("No <b>deploys</b> on Fridays.")
    press(dialog, "Delete")
    expect(page.get_by_text("No notes yet")).to_be_visible()

    go(page, "skills")
    page.get_by_role("link", name="morning-brief").click()
    press(page, "Edit")
    source = dialog.get_by_label("SKILL.md")
    source.fill(source.input_value().replace("200 words", "50 words"))
    press(dialog, "Save")
    expect(page.locator(".added")).to_contain_text("50 words")
    assert serious_findings(page) == []
    press(page, "Roll back to version 0")
    press(dialog, "Roll back")
    expect(page.locator("pre").first).to_contain_text("200 words")
