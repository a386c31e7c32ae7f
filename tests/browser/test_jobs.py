"""The Jobs and Schedules screens."""

import pytest
from playwright.sync_api import expect

from tests.assistant.office import Office
from tests.browser.site import MARKUP, press, serious_findings

pytestmark = pytest.mark.browser


@pytest.fixture
def world(tmp_path):
    with Office(tmp_path) as office:
        yield office


def test_a_schedule_is_added_and_changed_and_its_answer_is_downloaded(site, world, tmp_path):
    world.model.says("The brief.")
    site.expect_errors("status of 422")
    page = site.open("schedules")
    press(page, "Add a schedule")
    page.get_by_label("What to do").fill(MARKUP)
    page.get_by_label("When", exact=True).fill("0 25 * * *")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("bad hour")
    page.get_by_label("When", exact=True).fill("0 * * * *")
    press(page, "Save")
    page.get_by_role("link", name=MARKUP).click()
    press(page, "Edit")
    page.get_by_label("Name").fill("Hourly brief")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Hourly brief")).to_be_visible()
    world.clock.advance(3600)
    world.run(5)
    page.reload()
    slot = page.get_by_role("link", name="Fired")
    expect(slot).to_be_visible()
    page.screenshot(path=tmp_path / "schedule.png")
    assert serious_findings(page) == []
    slot.click()
    with page.expect_download() as download:
        press(page, "Download answer.md")
    page.screenshot(path=tmp_path / "job.png")
    assert download.value.path().read_text() == "The brief."
