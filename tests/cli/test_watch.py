"""`heeler watch`, as one pass and as a dry run."""

import pytest

from heeler.core.clock import SystemClock
from heeler.host.home import open_home
from tests.support.due import work_ahead
from tests.support.world import REPO, attempts, instructions


def row(pr, decision, reason, round, done, total):
    return {
        "repo": REPO,
        "pr": pr,
        "decision": decision,
        "reason": reason,
        "round": round,
        "tasks_done": done,
        "tasks_total": total,
    }


@pytest.mark.slow
def test_json_is_a_line_for_every_opted_in_pull_request_and_logs_go_to_stderr(heeler):
    first = heeler.open_pr(body="## Tasks\n- [x] One\n## Acceptance Criteria\n- [ ] Two")
    heeler.open_pr(labels=[])
    heeler.open_pr("[x]")
    heeler.open_pr(body="No boxes.", files={})
    rest = [row(3, "done", "done", 0, 1, 1), row(4, "stop", "no-checklist", 0, 0, 0)]
    result = heeler.run("watch", REPO, "--once", "--json")
    assert (result.status, result.rows) == (0, [row(1, "round", "next-tasks", 1, 1, 2), *rest])
    assert f"{REPO}#1: Post round 1 for codex" in result.err
    assert attempts(first) == [(1, 1)]

    again = heeler.once("--json")
    assert (again.status, again.err) == (0, "")
    assert again.rows == [row(1, "wait", "agent-working", 1, 1, 2), *rest]


def test_a_person_gets_a_line_for_each_pull_request(heeler):
    heeler.open_pr()
    heeler.open_pr("[x]")
    assert heeler.once().out.splitlines() == [
        f"{REPO}#1  round (next-tasks)  0/2 tasks  Round 1 is due: 2 tasks are open.",
        f"{REPO}#2  done  1/1 tasks  Every task is done, CI is green, and there is no conflict.",
    ]


def test_with_nothing_opted_in_a_person_is_told_the_label(heeler):
    assert heeler.once().out == f"{REPO}: no open pull request has the label agents:keepalive.\n"
    assert heeler.once("--json").out == ""


@pytest.mark.slow
def test_passes_with_no_waiting_take_a_pull_request_to_done(heeler):
    heeler.configure('[keepalive]\nidle = "0s"\npoll = "1d"')
    pr = heeler.open_pr()
    rows = []
    for _ in range(3):
        rows += heeler.once("--json").rows
        pr.push()
        pr.check()
        pr.tick()
    assert rows == [
        row(1, "round", "next-tasks", 1, 0, 2),
        row(1, "round", "next-tasks", 2, 1, 2),
        row(1, "done", "done", 2, 2, 2),
    ]


@pytest.mark.slow
def test_with_no_time_to_answer_a_pass_still_posts_one_instruction(heeler):
    heeler.configure('[keepalive]\nidle = "0s"\nrepeat = "0s"')
    pr = heeler.open_pr()
    seen = [(heeler.once("--json").rows[0]["reason"], len(instructions(pr))) for _ in range(4)]
    assert seen == [("next-tasks", 1), ("next-tasks", 2), ("next-tasks", 3), ("no-progress", 3)]
    assert "needs-human" in pr.labels


def test_a_url_and_another_spelling_name_one_repository(heeler):
    heeler.open_pr()
    result = heeler("watch", f"https://github.com/{REPO}.git", REPO.upper(), "--once", "--json")
    assert result.rows == [row(1, "round", "next-tasks", 1, 0, 2)]


def test_config_takes_the_place_of_the_file_in_the_home(heeler):
    heeler.configure('[keepalive]\nagent = "claude"')
    other = heeler.folder / "other.toml"
    other.write_text("[keepalive]\nmax_rounds = 2")
    pr = heeler.open_pr()
    heeler.once("--config", str(other))
    assert "@codex\n\n**Round 1 of 2.**" in instructions(pr)[0].body


def test_a_pass_leaves_other_repositories_alone(heeler):
    heeler.configure('[keepalive]\nidle = "0s"\nrepeat = "0s"')
    heeler.open_pr()
    heeler.once()
    heeler.github.repo("octo-owner/gadgets")
    before = len(heeler.github.requests)
    assert heeler("watch", "octo-owner/gadgets", "--once").status == 0
    assert [sent.path for sent in heeler.github.requests[before:] if REPO in sent.path] == []


@pytest.mark.parametrize("flags", [["--dry-run"], ["--dry-run", "--once"]])
def test_a_dry_run_writes_nothing_queues_nothing_and_spends_no_round(heeler, flags):
    pr = heeler.open_pr()
    said = heeler("watch", REPO, *flags)
    assert said.status == 0
    assert "Would: Post round 1 for codex (next-tasks); Post the status comment." in said.out
    assert heeler("watch", REPO, "--json", *flags).rows == [row(1, "round", "next-tasks", 1, 0, 2)]
    assert heeler.writes() == []
    with open_home(heeler.home, SystemClock()) as backends:
        assert list(work_ahead(backends)) == []
    assert "Nothing is watched yet" in heeler("status").out
    heeler.once()
    assert attempts(pr) == [(1, 1)]
