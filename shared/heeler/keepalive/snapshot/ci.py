"""Answers questions about all the checks of one commit."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from heeler.forge.models import Check, CheckState

# No forge says what a status is for, or why it is pending. Its name and its words are all there is.
_PAPERWORK = re.compile(
    r"(?i)(?<![a-z])(cla|cla-?assistant|cla-?bot|easycla|dco|wip|labell?er|checklist|task[- ]?list"
    r"|approvals?|pullapprove|policy-bot|code-review|reviewable|codeowners|mergeable|mergify|tide"
    r"|semantic[- ]p(r|ull)|pr[- ]title|sign-?off|classistant|contributor licen[cs]e|mergeability|commitlint"
    r"|conventional[- ]commits?|auto-?(assign|merge|label)|release[-_ ]draft(er)?"
    r"|(size|pr)[- ]labels?)(?![a-z])"
    # These words could be a part of the project, so they must be the job's whole name. Gitea adds the event.
    r"|(^|/ )(triage|labels?|assign|greeting|welcome|dependabot|(check[- ])?change(log|sets?))( \(\w+\))?$"
)
_PREVIEW_OR_SCAN = re.compile(
    r"(?i)(?<![a-z])(preview|vercel|netlify|cloudflare pages|readthedocs|amplify|mintlify"
    r"|gitguardian|gitleaks|trufflehog|socket security|snyk|semgrep|codeql|fossa|dependency[- ]review"
    r"|pre-commit\.ci|codacy|codefactor|deepsource|sonar(cloud|qube)? code analysis)(?![a-z])"
)
_TESTS = re.compile(r"(?i)(?<![a-z])(tests?|e2e)(?![a-z])")
_AWAITS_A_PERSON = re.compile(
    r"(?i)approv|authori[sz]|must be accepted|on hold|unreviewed|needs? review|tasks? (remaining|completed)"
    r"|(wait|pending|requir)\w* .{0,30}(review|manual|sign)|(review|action)s? (is |are )?(required|needed)"
)


@dataclass(frozen=True)
class Absent:
    """Describes a check that ought to have run on this head, and has not."""

    name: str
    workflow: str = ""
    required: bool = False
    excuse: str = ""
    """If this is set, the absence is only a note. It completes a sentence that begins with "because"."""
    heads: int = 0
    """It ran on this many earlier heads."""
    passed: bool = False
    """This says whether it passed the last time that it had a result."""


@dataclass(frozen=True)
class Ci:
    checks: tuple[Check, ...] = ()
    """These are the checks that count."""
    others: tuple[Check, ...] = ()
    """These do not count, because the base requires other checks."""
    ignored: tuple[Check, ...] = ()
    absent: tuple[Absent, ...] = ()

    def among(self, state: CheckState) -> list[Check]:
        return [check for check in self.checks if check.state is state]

    @property
    def failed(self) -> list[Check]:
        return self.among(CheckState.FAILED)

    @property
    def pending(self) -> list[Check]:
        """Return the checks that have no result yet.

        These include cancelled checks, unless a check has failed, which may be why they were cancelled.
        """
        return self.among(CheckState.RUNNING) + ([] if self.failed else self.among(CheckState.CANCELLED))

    @property
    def all_passed(self) -> bool:
        """Return whether every check passed. This is also true when there are no checks."""
        return all(check.state is CheckState.PASSED for check in self.checks)

    @property
    def state(self) -> Literal["green", "red", "running"] | None:
        if not self.checks:
            return None
        return "red" if self.failed else "green" if self.all_passed else "running"

    @property
    def evidence(self) -> list[Check]:
        """Return the checks that say something about the code, whether or not they count."""
        return [c for c in (*self.checks, *self.others) if not c.skipped and not is_paperwork(c.name)]

    @property
    def has_only_previews_or_scans(self) -> bool:
        return bool(self.evidence) and all(is_preview_or_scan(check.name) for check in self.evidence)

    @property
    def lacks_evidence(self) -> bool:
        """Return whether nothing tested the code. A preview or a scan does not make up for skipped jobs."""
        skipped = any(c.skipped and not is_paperwork(c.name) for c in (*self.checks, *self.others))
        return not self.evidence or (skipped and self.has_only_previews_or_scans)


@lru_cache(maxsize=1024)
def is_paperwork(name: str) -> bool:
    """Return whether the check is about the pull request and not its code, as a licence agreement is."""
    return bool(_PAPERWORK.search(name)) and not _TESTS.search(name)


@lru_cache(maxsize=1024)
def is_preview_or_scan(name: str) -> bool:
    """Return whether the check previews or scans the code. Such a check is quick, and runs no test."""
    return bool(_PREVIEW_OR_SCAN.search(name)) and not _TESTS.search(name)


def runs_by_itself(check: Check) -> bool:
    """Return whether the check is under way, and will end with no help from a person or an agent."""
    if check.state is not CheckState.RUNNING or check.waits:
        return False
    return bool(check.workflow) or not (is_paperwork(check.name) or _AWAITS_A_PERSON.search(check.summary))


def can_rerun(check: Check) -> bool:
    """Return whether the check did not pass on its first attempt, and the forge can run it again."""
    first_try = check.run is not None and check.run.attempt == 1 and check.run.is_over
    return first_try and not check.cannot_start and check.state in (CheckState.FAILED, CheckState.CANCELLED)
