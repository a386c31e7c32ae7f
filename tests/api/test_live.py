"""The inbox across features, and the events that say when to fetch it again."""

import re

import pytest

from heeler.api.inbox import InboxItem
from heeler.api.paging import page_from
from heeler.api.routes import inbox
from heeler.api.streams import Event, event_stream


def follow(client, last=None):
    answer = client("GET", "/v1/events", headers={"Last-Event-ID": last} if last else None)
    assert (answer.headers["content-type"], answer.text[:7]) == ("text/event-stream", "retry: ")
    return re.findall("^event: (.*)", answer.text, re.M), [last, *re.findall("^id: (.*)", answer.text, re.M)][
        -1
    ]


def test_an_event_comes_once_for_each_change(api, owner):
    topics, last = follow(owner)
    assert "inbox" in topics
    assert follow(owner, last) == ([], last)
    api.ask("Elsewhere?", workspace="other")
    assert follow(owner, last) == ([], last)
    api.ask("Ship it?")
    topics, last = follow(owner, last)
    assert "inbox" in topics
    assert follow(owner, last) == ([], last)


@pytest.mark.parametrize("url", ["/v1/events", "/v1/inbox"])
def test_a_look_costs_a_few_reads_however_much_waits(api, owner, url):
    def cost():
        api.table.forget()
        assert owner("GET", url).status == 200
        assert api.table.writes == []
        return len(api.table.reads)

    when_empty = cost()
    for number in range(60):
        api.ask(str(number))
    assert cost() <= when_empty <= 10


@pytest.mark.parametrize("limit", [1, 2, 3, 5, 50])
def test_the_inbox_pages_through_every_feature(api, owner, monkeypatch, limit):
    def item(name):
        return InboxItem(id=name, kind="sample", title=name, since=0, choices=[])

    def source(call, cursor, limit):
        return page_from("xyz", cursor, limit, str, item)

    monkeypatch.setitem(inbox.router.inbox_sources, "sample.source", source)
    ids = [api.ask("a"), api.ask("b")][::-1]
    pages = list(owner.pages(f"/v1/inbox?limit={limit}"))
    assert [item["id"] for page in pages for item in page] == [*ids, *"xyz"]
    assert max(map(len, pages)) <= limit


def test_no_text_can_start_an_event_of_its_own():
    body = event_stream([Event("chunk", "a\n\nevent: b", "7")], 0.5).body
    assert body == 'retry: 500\n\nevent: chunk\ndata: "a\\n\\nevent: b"\nid: 7\n\n'
    with pytest.raises(ValueError, match="one line"):
        event_stream([Event("chunk", "", "7\ndata: 1")], 1)
