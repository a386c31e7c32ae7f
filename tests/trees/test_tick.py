import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from heeler.trees.blackboard import Blackboard
from heeler.trees.definition import Definition
from heeler.trees.messages import Cancellation, Result, Signal, Status
from heeler.trees.tick import carry_over, halt, tick
from heeler.trees.turn import MAX_UNHEARD_SIGNALS, Progress, Turn
from tests.trees.running import LEAVES, LOOK, NO, START, YES, Run, noting, tree

LOOP = """standing = true,
  BT.repeater({ until_fail = true }, {
    BT.selector({
      BT.sequence({
        BT.effect("look", { kind = "look", args_key = "pull", output_key = "plan" }),
        BT.for_each("plan.writes", { item_key = "write",
          BT.propose("write", { kind_key = "write.kind", args_key = "write.args" }) }),
        BT.selector({
          BT.condition("over", { expression = "bb.plan.over" }),
          BT.wait("rest", { signal = "poke", seconds_key = "plan.wait" }) }),
      }),
      BT.wait("recover", { signal = "poke", seconds = 60 }),
    }),
    BT.condition("goes on", { expression = "not (bb.plan and bb.plan.over)" }),
  })"""


def test_a_standing_loop_looks_writes_rests_recovers_and_ends():
    run = Run(LOOP, {"pull": 7})
    run.tick()
    assert run.answer(error="GitHub is down.").wake_at == START + 60
    assert run.tick(signals=[Signal("poke")]).at_boundary
    assert run.tick().requests[0].args == {"kind": "look", "args": 7}
    writes = [{"kind": "comment", "args": {}}, {"kind": "label", "args": []}]
    assert run.answer({"writes": writes, "wait": 300, "over": False}).requests[0].args == writes[0]
    assert run.answer().requests[0].args == writes[1]
    run.now = run.answer().wake_at
    assert run.now == START + 300
    assert run.tick().at_boundary
    run.tick()
    assert run.answer({"writes": [], "wait": None, "over": True}).status is Status.SUCCESS


def test_the_state_does_not_grow_with_age():
    run = Run(f'BT.repeater({LOOK}, BT.wait("w", {{ signal = "poke" }}))')
    sizes = {}
    for iteration in range(1, 1000):
        run.tick(signals=[Signal("poke"), Signal("other")], results=[Result("nobody:1")])
        sizes[iteration] = len(json.dumps(run.answer().state))
    assert sizes[999] == sizes[100] < 100


def test_signals_that_no_wait_names_are_kept_up_to_a_limit():
    run = Run(f'{LOOK}, BT.wait("w", {{ signal = "wanted" }})')
    numbers = range(MAX_UNHEARD_SIGNALS + 1)
    ticked = run.tick(signals=[Signal(name, n) for n in numbers for name in ("wanted", "stray")])
    inbox = Progress.from_json(ticked.state).inbox
    assert [signal.payload for signal in inbox if signal.name == "wanted"] == list(numbers)
    assert [signal.payload for signal in inbox if signal.name == "stray"] == list(numbers[1:])
    assert ticked.events[0] == {"type": "signal.dropped", "signal": "stray"}


def test_events_tell_what_each_leaf_did():
    run = Run(f"{LOOK},\n{NO}")
    assert run.tick().events == [{"type": "node.started", "node": "sequence/look"}]
    cause = 'fn "no" returned failure.'
    assert run.answer().events == [
        {"type": "node.succeeded", "node": "sequence/look"},
        {"type": "node.failed", "node": "sequence/no", "at": "t.lua:2", "cause": cause, "fault": False},
    ]


def test_halting_names_the_request_that_is_still_out():
    run = Run(f'{LOOK}, BT.propose("p", {{ kind = "k" }})')
    assert halt(run.definition, None) == []
    run.tick()
    [request] = run.answer().requests
    assert halt(run.definition, run.state) == [Cancellation(request.id, "action")]
    assert run.answer().status is Status.SUCCESS
    assert halt(run.definition, run.state) == []


def test_a_new_definition_keeps_the_inbox_and_reuses_no_request_id():
    run = Run(f"BT.repeater({{ times = 2 }}, {LOOK})")
    [before] = run.tick(signals=[Signal("new", 1)]).requests
    assert run.answer().at_boundary
    run.definition = tree(f'BT.repeater({{ times = 2 }}, {LOOK}, BT.wait("w", {{ signal = "new" }}))')
    run.state = carry_over(run.state)
    [after] = run.tick().requests
    assert after.id.rpartition(":")[2] != before.id.rpartition(":")[2]
    assert run.answer().at_boundary


def test_the_26th_request_of_a_tick_goes_out_on_the_next():
    # No composite has two children running at once, so the leaves are ticked side by side here.
    effects, progress = tree(", ".join([LOOK] * 26)).root.children, Progress()
    turns = [Turn("t.lua", progress, Blackboard({}), START, {}) for _ in range(2)]
    assert {effect.tick(turn) for turn in turns for effect in effects} == {Status.RUNNING}
    assert [(len(turn.requests), turn.wake_at) for turn in turns] == [(25, START), (1, None)]


LEAF_SOURCES = [
    YES,
    NO,
    noting("a"),
    'BT.action("slow", { fn = "slow" })',
    'BT.condition("c", { expression = "bb.out == 1" })',
    'BT.effect("e", { kind = "e", output_key = "out", error_key = "why" })',
    'BT.propose("p", { kind = "p", args_key = "items" })',
    'BT.wait("w", { signal = "a", output_key = "out" })',
    'BT.wait("w", { signal = "b", seconds = 2.5 })',
]
PARENT_SOURCES = [
    "BT.sequence(%s)",
    "BT.selector(%s)",
    "BT.repeater(%s)",
    "BT.repeater({ times = 2 }, %s)",
    "BT.repeater({ until_fail = true }, %s)",
    'BT.for_each("items", %s)',
    'BT.for_each("notes", %s)',
]
TREES = st.recursive(
    st.sampled_from(LEAF_SOURCES),
    lambda nodes: st.builds(
        lambda parent, children: parent % ", ".join(children),
        st.sampled_from(PARENT_SOURCES),
        st.lists(nodes, min_size=1, max_size=4),
    ),
    max_leaves=15,
)
STEPS = st.tuples(
    st.sampled_from([0, 1, 3]),
    st.sampled_from(["answer", "answer", "refuse", "nothing"]),
    st.lists(st.builds(Signal, st.sampled_from("abc"), st.sampled_from([None, 1, {"x": []}])), max_size=2),
)


@settings(deadline=None, max_examples=100, derandomize=True, database=None)
@given(TREES, st.lists(STEPS, min_size=8, max_size=20))
def test_storing_everything_after_each_tick_is_the_same_as_never_stopping(body, steps):
    leaves = LEAVES | {"slow": lambda context: Status.RUNNING if context.now % 2 else True}
    stored = Run(body, {"items": [1, None]}, **leaves)
    definition, state, blackboard = stored.definition, None, Blackboard({"items": [1, None]})
    asked = []
    for seconds, reply, signals in steps:
        stored.now += seconds
        stored.definition = Definition.from_json(json.loads(json.dumps(stored.definition.to_json())))
        error = "Refused." if reply == "refuse" else None
        results = [] if reply == "nothing" else [Result(id, 1, error) for id in asked]
        before = copy.deepcopy(state)
        live = tick(
            definition, state, blackboard, now=stored.now, leaves=leaves, results=results, signals=signals
        )
        assert state == before
        assert stored.tick(results=results, signals=signals) == live
        assert all(blackboard.get(key) == value for key, value in stored.values.items())
        assert (live.status is Status.RUNNING) == bool(live.state["nodes"])
        state = live.state
        asked += [request.id for request in live.requests]
    assert len(set(asked)) == len(asked)
