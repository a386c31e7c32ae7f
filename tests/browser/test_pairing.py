import pytest
from playwright.sync_api import expect

from heeler.access.devices import IDLE_LIFE, devices_of, revoke
from tests.browser.site import catch_up, press, serious_findings

pytestmark = pytest.mark.browser


def test_a_wrong_code_is_explained_and_a_typed_one_pairs(site):
    site.expect_errors("status of 401")
    page = site.visit("#pair=WRONG")
    expect(page.get_by_text("This code is wrong, used or expired")).to_be_visible()
    assert "WRONG" not in page.url
    assert serious_findings(page) == []

    page.get_by_label("Pairing code").fill(site.code().lower())
    page.get_by_label("Name of this device").fill("Kitchen tablet")
    press(page, "Pair")

    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert [device.name for device in devices_of(site.workspace)] == ["Kitchen tablet"]


def test_a_link_does_not_replace_a_pairing_unasked(site):
    page = site.open()
    page.goto(f"{site.url}/#pair={site.code('viewer')}")
    press(page, "Keep the old one")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert len(devices_of(site.workspace)) == 1


@pytest.mark.parametrize("fate", ["revoked", "expired"])
def test_a_dead_token_leads_back_to_pairing(site, fate):
    site.expect_errors("status of 401")
    page = site.open()
    if fate == "revoked":
        revoke(site.workspace, devices_of(site.workspace)[0].id)
    else:
        site.world.clock.advance(IDLE_LIFE + 1)
    catch_up(page)
    expect(page.get_by_text("This device was revoked, or its pairing expired")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0
