"""Every weekday at 8, research something and brief me."""

import pytest

from heeler.assistant.chat.threads import messages_after
from heeler.assistant.jobs.records import jobs_of
from heeler.assistant.schedules.timing import Timing
from heeler.engine.runs.notices import recent_notices
from tests.assistant.jobs.workshop import DAY, HOUR, clock_at
from tests.assistant.research.library import QUESTION, Library
from tests.assistant.tools.web.fake import web  # noqa: F401
from tests.clients.llm.fake import call


@pytest.mark.slow
def test_it_is_set_up_in_chat_approved_once_and_delivered_on_time_across_restarts(tmp_path, web):  # noqa: F811
    clock = clock_at("2027-03-25T12:00Z")  # a Thursday, and Berlin's clocks change that Sunday
    with Library(tmp_path, web, clock=clock) as first:
        when = {"cron": "0 8 * * 1-5", "zone": "Europe/Berlin"}
        first.model.says(call("schedule_add", name="Dogs", text=f"Research: {QUESTION}", **when)).says("Set.")
        first.chat("Every weekday at 8, research herding dogs and brief me")
        [waiting] = first.waiting
        assert waiting.card.fields[0].value.startswith("At 08:00 on Monday through Friday, Europe/Berlin")
        first.approve(waiting)

    for up in (2 * DAY, 2 * DAY):
        clock.advance(HOUR)
        with Library(tmp_path, web, clock=clock) as later:
            until = clock.now() + up
            later.work(up)
            clock.advance(until - clock.now())
            jobs, notes = jobs_of(later.workspace, 10)[::-1], later.notes
            said = [message.content for message in messages_after(later.workspace, first.thread_id)]
            news = [notice.title for notice in recent_notices(later.workspace, 10) if not notice.action]
            assert later.waiting == []

    local = Timing(zone="Europe/Berlin").local
    assert [local(job.started_at) for job in jobs] == [
        "2027-03-26T08:00:00+01:00",
        "2027-03-29T08:00:00+02:00",
    ]
    assert (said.count("Here is your brief."), news) == (2, ["Job done: Dogs"] * 2)
    assert ["https://kelpie.example/1" in note.text for note in notes] == [True, True]
