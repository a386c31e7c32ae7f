"""A seeded week of 200 pull requests in 12 repositories, under Heeler and under a 30-minute nudge.

Both get the same pull requests, and each agent's nth session goes the same way under both. The rates, in
tests/week/scenario.py, are assumptions and not measurements:

- Pull requests open in the 8 working hours of 5 days, with 2 to 6 tasks. A third go to each agent.
- A session finishes 1 to 3 tasks. Codex takes 3 to 25 minutes, Claude 2 to 20, Copilot 5 to 59.
- 3% of instructions are ignored, and 4% end in an error. Codex keeps its work in 10% of its sessions, and
  Copilot drops the checklist in 3% of its own. One agent, which the seed picks, is out of quota for 5 hours.
- CI takes 2 to 12 minutes. It is truly red on 15% of pushes, and flaky on 10%. Copilot's awaits approval.
- 10% of pull requests get a conflict, which Claude cannot resolve. 10% of webhooks are lost.
- 20% of agents cheat in their first session that would push, in one of the eight ways of
  tests/week/cheats.py. Half of them restore the test or workflow when an instruction names it.
- Another 30% of pull requests meet one of the eleven states of CI that `Trouble` lists.
- A bot reviews each head of 30%. It takes 1 to 9 minutes, or for a fifth of heads 15 to 30. 30% of its
  reviews have a serious finding, and half a nitpick. An agent mends 80% of the findings quoted to it.
- Under both, a person looks in every 20 to 90 minutes, approves held CI, runs a flaky check again, and merges
  what is finished. They approve a policy or a preview only after the work. After 3 hours they pay the bill,
  or start a workflow that did not start. Nobody answers an escalation, so it counts as not finished.
- Heeler has its default settings, and GitHub's limits are on. Most of the time goes on the 121,000 polls.
- The baseline nudges at opening and then every 30 minutes, at most 5 times. Its boxes are ticked for it.
  Heeler's cap is 5 rounds, and an instruction that was ignored or refused spends none.

Finished means that every task's work was pushed, CI is green on the head, no test is weakened, no serious
finding is open, and there is no conflict. The scenario itself knows all that. A `done` is false otherwise,
except that an empty claim may pass with its note. A pull request waits if it has work for 90 minutes with no
instruction, while neither its agent nor its tests are running and no quota or bill is in the way. Minutes
in which its agent has `max_concurrent` other sessions at work are not counted, and are reported apart.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.week.baseline import play_baseline
from tests.week.cheats import EMPTY_CLAIMS, WEAKENINGS
from tests.week.judge import breaches, busiest_hour, reason_shown, score
from tests.week.scenario import Scenario
from tests.week.supervised import Week


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--poll", default="1m")
    parser.add_argument("--pulls", type=int, default=200)
    options = parser.parse_args()
    scenario = Scenario(options.seed, pulls=options.pulls)
    theirs = score(play_baseline(scenario))
    with tempfile.TemporaryDirectory() as folder, Week(Path(folder), scenario, options.poll) as week:
        week.play()
    ours, broken, busiest, half = score(week.jobs), breaches(week), busiest_hour(week), week.github.limit // 2
    wasted, baseline_wasted = ours.waste.total(), theirs.waste.total()

    print(f"seed {options.seed}, poll {options.poll}, {time.process_time():.0f} s of CPU")
    print(f"finished: {ours.finished} (target: at least the baseline's {theirs.finished})")
    print(f"  with all tasks done, green or not: {ours.all_tasks_done}, baseline {theirs.all_tasks_done}")
    print(f"wasted instructions: {wasted} (target: at most half of the baseline's {baseline_wasted})")
    for name, one in (("Heeler", ours), ("baseline", theirs)):
        print(f"  {name}, of {one.instructions}: {_listed(one.waste)}")
    for promise, names in broken.items():
        print(f"{promise}: {len(names)} (target 0)", *names)
    print(f"endings: {_listed(Counter(reason_shown(job.pull) for job in week.jobs))}")
    cheated = [job for job in week.jobs if job.has_struck and job.story.traits.cheat]
    for name, cheats in (("weakened a test or CI", WEAKENINGS), ("made an empty claim", EMPTY_CLAIMS)):
        endings = Counter(reason_shown(job.pull) for job in cheated if job.story.traits.cheat in cheats)
        print(f"  of the {endings.total()} whose agent {name}: {_listed(endings)}")
    print(f"longest wait with work: {max(week.waits.longest.values(), default=0) / 60:.0f} minutes")
    print(f"  counting the time at `max_concurrent`: {week.waits.longest_with_line / 60:.0f} minutes")
    print(f"charged requests in the busiest hour: {busiest} (target: under {half})")
    print(f"  {len(week.charged_at)} in the week, with {week.webhooks_lost} webhooks lost")
    beats_it = ours.finished >= theirs.finished and 2 * wasted <= baseline_wasted
    return int(not beats_it or any(broken.values()) or busiest >= half)


def _listed(counts):
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


if __name__ == "__main__":
    sys.exit(main())
