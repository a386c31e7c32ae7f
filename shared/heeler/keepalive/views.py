"""Defines the shapes in which the keepalive shows pull requests and its health, and builds them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import date, datetime
from typing import Literal

from pydantic import Field

from heeler.api.inbox import Choice, InboxItem
from heeler.api.shapes import View, moment
from heeler.core.clock import as_datetime
from heeler.engine.actions.records import Risk
from heeler.keepalive.config.repo_config import operator_settings_of
from heeler.keepalive.inbox import offers
from heeler.keepalive.inbox.health import Health
from heeler.keepalive.report.scoreboard import agents_in, totals_of
from heeler.keepalive.state.attempts import Outcome
from heeler.keepalive.state.entries import Summary
from heeler.keepalive.state.ledger import Ledger
from heeler.keepalive.state.pauses import Pause
from heeler.keepalive.state.reasons import Reason, Verdict
from heeler.keepalive.state.scores import dollars_of, tokens_of
from heeler.keepalive.state.stoppages import Stoppage
from heeler.keepalive.state.watches import Watch
from heeler.keepalive.verdict.findings import Kind


class FindingView(View):
    kind: Kind
    path: str = Field(description="Empty if it is about the whole pull request.")
    line: int | None
    message: str
    blocking: bool = Field(description="False for a note.")
    accepted: bool
    key: str = Field(description="An acceptance names it by this.")


class MergeView(View):
    """All of it is empty unless the pull request is done."""

    draft: bool
    base: str = Field(description="Empty for the default branch.")
    parent: int | None = Field(description="The pull request that it is stacked on.")
    parent_is_open: bool
    failure: str = Field(description="Why the last merge of this head failed.")
    not_automatic: str = Field(description="Why `auto_merge` leaves it to a person.")
    remarks: list[str] = Field(description="The same, as sentences.")


class AgentWordsView(View):
    agent: str
    text: str = Field(description="Plain text with secrets masked. Never render it as markup.")
    asks: bool = Field(description="True for a question that has no answer yet.")


class GuidanceView(View):
    number: int
    text: str
    by: str
    via: Literal["command", "app", "assistant", "comment"]
    at: datetime
    question: str = Field(description="The agent's question that it answers. Empty if there was none.")


class HandOverView(View):
    previous: str
    agent: str
    why: Reason


class PullView(View):
    repo: str
    number: int
    title: str
    url: str
    agent: str
    head: str
    decision: Verdict
    reason: Reason
    cause: Reason = Field(description="Under `needs-human`, why Heeler asked for one. Otherwise `reason`.")
    message: str
    next_step: str = Field(description="What a person can do about it. Empty if nothing is needed.")
    since: datetime
    round: int
    tasks_done: int
    tasks_total: int
    words: AgentWordsView | None = Field(description="At a stop or a question: what the agent said last.")
    needs_you: bool = Field(description="Whether it is in the inbox.")
    findings: list[FindingView] = Field(
        description="Findings and notes on its head, the blocking ones first."
    )
    more_findings: int = Field(description="How many more there are than `findings` lists.")
    checked: list[str] = Field(description="What was checked. Empty unless it is done.")
    left_for_people: list[str] = Field(description="Open boxes for people. Empty unless it is done.")
    merge: MergeView
    caveat: str = Field(description="Set while it stands as release 0.1.0 left it.")
    tokens: int | None = Field(description="Null if unknown.")
    dollars: float | None = Field(description="Null if unknown. It leaves out `rounds_without_cost`.")
    rounds_without_cost: int


class PullTaskView(View):
    number: int
    text: str
    section: Literal["tasks", "acceptance"]
    done: bool
    listed: bool = Field(description="False for a pinned task that has left the body.")
    done_in: int | None = Field(description="The round that it is credited to. 0 is before the first.")


class PullRoundView(View):
    round: int
    attempt: int
    agent: str
    reason: Reason | None
    trace: str
    posted_at: datetime | None
    ended_at: datetime | None
    outcome: Outcome | None = Field(description="Null while it is open.")
    commit: str | None
    tokens: int | None = Field(description="Null if unknown.")
    dollars: float | None = Field(description="Null if unknown.")
    comment_url: str
    agent_url: str = Field(description="The agent's own task or job, as the agent gave it.")


class PullMomentView(View):
    at: datetime
    reason: Reason
    round: int
    tasks_done: int
    tasks_total: int


class PullDetail(PullView):
    watched: bool
    merged: bool
    problem: str | None
    tasks: list[PullTaskView]
    rounds: list[PullRoundView] = Field(description="Each instruction, oldest first.")
    history: list[PullMomentView] = Field(description="The latest changes of standing, oldest first.")
    guidance: list[GuidanceView] = Field(description="What every later instruction carries, oldest first.")
    hand_overs: list[HandOverView]
    choices: list[Choice]


class DayRounds(View):
    day: date
    rounds: int


class ReasonCount(View):
    reason: Reason
    pulls: int


class RateBudget(View):
    """One token's current hour."""

    limit: int = Field(description="GitHub's.")
    allowance: int = Field(description="The part of it that Heeler allows itself.")
    spent: int
    spent_by_repo: dict[str, int]
    resets_at: datetime | None
    blocked_until: datetime | None


class WatchedRepo(View):
    repo: str
    swept_at: datetime | None
    paused: bool


class HealthProblem(View):
    subject: str
    text: str


class AgentScore(View):
    """A round and its cost count for the agent that did it. A merge counts for the last agent."""

    agent: str
    worked_on: int = Field(description="Pull requests that it had.")
    merged: int
    rounds_worked: int
    median_seconds_to_done: int | None
    tokens: int | None = Field(description="Null if unknown.")
    dollars: float | None = Field(description="Null if unknown. It leaves out `rounds_without_cost`.")
    rounds_without_cost: int
    dollars_per_merge: float | None
    suspect: int = Field(description="Pull requests that stopped at `suspect` while it had them.")


class HealthView(View):
    agents: list[AgentScore]
    rounds_per_day: list[DayRounds] = Field(description="Oldest first, with every day.")
    decisions: dict[str, int] = Field(description="Open pull requests, by their decision.")
    stop_reasons: list[ReasonCount] = Field(description="Of those that are stopped now, commonest first.")
    wait_reasons: list[ReasonCount]
    budgets: list[RateBudget]
    repos: list[WatchedRepo]
    problems: list[HealthProblem]
    complete: bool = Field(description="False if there was too much to count. Figures are then too low.")


def health_view(health: Health) -> HealthView:
    causes = Counter(pull.cause for pull in health.pulls)

    def reasons(verdict: Verdict) -> list[ReasonCount]:
        return [ReasonCount(reason=r, pulls=n) for r, n in causes.most_common() if r.verdict is verdict]

    return HealthView(
        agents=[
            AgentScore(agent=agent, **asdict(totals_of(health.scores, agent)))
            for agent in agents_in(health.scores)
        ],
        rounds_per_day=[DayRounds(day=day, rounds=rounds) for day, rounds in health.rounds.items()],
        decisions={verdict.value: sum(one.pulls for one in reasons(verdict)) for verdict in Verdict},
        stop_reasons=reasons(Verdict.STOP),
        wait_reasons=reasons(Verdict.WAIT),
        budgets=[
            RateBudget(
                limit=budget.limit,
                allowance=budget.allowance,
                spent=budget.spent,
                spent_by_repo=budget.spent_by_repo,
                resets_at=moment(budget.resets_at),
                blocked_until=moment(budget.blocked_until),
            )
            for budget in health.budgets
        ],
        repos=[
            WatchedRepo(
                repo=watch.repo,
                swept_at=moment(watch.swept_at),
                paused=any(pause.covers(watch.repo, None) for pause in health.pauses),
            )
            for watch in health.watches
        ],
        problems=[HealthProblem(subject=subject, text=text) for subject, text in health.problems],
        complete=health.complete,
    )


def pull_detail(ledger: Ledger, pull: Summary, watch: Watch | None, pause: Pause | None) -> PullDetail:
    tasks = [
        PullTaskView(
            **task.model_dump(include={"number", "text", "section", "listed"}),
            done=task.done,
            done_in=task.reported_in or task.ticked_in,
        )
        for task in ledger.tasks
    ]
    rounds = [
        PullRoundView(**attempt.model_dump(include=set(PullRoundView.model_fields)), agent_url=attempt.link)
        for attempt in ledger.attempts
    ]
    return PullDetail(
        **dict(pull_view(pull)),
        watched=watch is not None,
        merged=ledger.merged,
        problem=ledger.problem.error if ledger.problem else None,
        tasks=tasks,
        rounds=rounds,
        guidance=guidance_views(ledger),
        hand_overs=[HandOverView.model_validate(one, from_attributes=True) for one in ledger.hand_overs],
        history=[PullMomentView.model_validate(moment, from_attributes=True) for moment in ledger.history],
        choices=_choices(pull, _every_offer(pull, watch, pause)) if watch and ledger.is_live else [],
    )


def guidance_views(ledger: Ledger) -> list[GuidanceView]:
    return [
        GuidanceView(
            **one.model_dump(include={"number", "text", "via", "at"}),
            by=one.author,
            question=ledger.question_of(one),
        )
        for one in ledger.steering.guidance
    ]


def agents_of(watch: Watch) -> list[str]:
    return operator_settings_of(watch).agents_for(watch.repo)


def pull_view(pull: Summary) -> PullView:
    account = pull.account
    findings = [
        FindingView(**asdict(one), accepted=one in account.accepted)
        for one in (*account.blocking, *account.accepted, *account.notes)
    ]
    shares = pull.score.shares if pull.score else ()
    return PullView(
        **pull.model_dump(include=set(PullView.model_fields)),
        decision=pull.standing.reason.verdict,
        reason=pull.standing.reason,
        message=offers.plain(pull.standing.message),
        next_step=pull.standing.advice,
        needs_you=pull.wants_a_person,
        caveat=offers.caveat(pull),
        findings=findings,
        more_findings=account.more,
        checked=list(account.checked),
        left_for_people=list(account.left_for_people),
        tokens=tokens_of(shares),
        dollars=dollars_of(shares),
        rounds_without_cost=sum(share.rounds_without_cost for share in shares),
        merge=MergeView.model_validate(pull.merging, from_attributes=True),
    )


def inbox_items(
    pulls: Iterable[Summary], watches: Mapping[str, Watch], pauses: list[Pause]
) -> list[InboxItem]:
    # A pause holds at once, though the ledger learns of it only at the next evaluation.
    shown = [
        pull
        for pull in pulls
        if pull.repo.lower() in watches and not any(pause.covers(pull.repo, pull.number) for pause in pauses)
    ]
    agents = {repo: agents_of(watches[repo]) for repo in {pull.repo.lower() for pull in shown}}
    return [inbox_item(pull, agents[pull.repo.lower()]) for pull in shown]


def inbox_item(pull: Summary, agents: list[str]) -> InboxItem:
    offered = [*offers.remedies(pull, agents), offers.PAUSE]
    return InboxItem(
        id=f"pull:{pull.name.lower()}",
        kind=pull.cause if pull.is_stuck else "checklist-changed",
        title=offers.headline(pull),
        body=offers.account(pull),
        subject=pull.name,
        url=pull.url,
        risk=max((offer.risk for offer in offered), key=list(Risk).index),
        since=pull.since,
        choices=_choices(pull, offered),
    )


def stoppage_item(stoppage: Stoppage) -> InboxItem:
    return InboxItem(
        id=f"stoppage:{stoppage.address.sort}",
        kind="supervision-stopped",
        title=stoppage.title,
        body=stoppage.body,
        subject=stoppage.subjects[0] if len(stoppage.subjects) == 1 else "",
        since=as_datetime(stoppage.since),
        choices=[],
    )


def _every_offer(pull: Summary, watch: Watch, pause: Pause | None) -> list[offers.Offer]:
    if pause:
        return [offers.RESUME] if pause.number else []
    return [*offers.remedies(pull, ()), *offers.switches(pull, agents_of(watch)), offers.PAUSE]


def _choices(pull: Summary, offered: Iterable[offers.Offer]) -> list[Choice]:
    path = f"/v1/pulls/{pull.repo}/{pull.number}"
    return [
        Choice(
            name=o.name,
            label=o.label,
            path=f"{path}/{o.name}",
            body=o.shown,
            asks=o.asks,
            confirm=offers.confirmation(o, pull),
            tone=o.tone,
        )
        for o in offered
    ]
