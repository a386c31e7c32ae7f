"""A parallel of 200 children keeps within DynamoDB's limits, which both stores enforce."""

import pytest

from heeler.engine.runs.effects import EffectResult
from heeler.store.queue import Lane

WIDTH = 200


def fan_out(engine, child):
    body = f'BT.parallel({{ merge_strategy = "collect", BT.for_each("items", {{ {child} }}) }})'
    engine.start(body, input={"items": list(range(WIDTH))})


@pytest.mark.slow
def test_the_results_of_all_are_merged_though_together_they_outgrow_an_item(engine):
    engine.looking.usual = lambda: EffectResult("x" * 2500)
    fan_out(engine, 'BT.effect("look", { kind = "look", output_key = "got" })')
    engine.work()
    assert (engine.head.phase, engine.board["got"]) == ("success", ["x" * 2500] * WIDTH)


@pytest.mark.parametrize("granted", [False, True])
def test_each_child_proposes_its_write(engine, granted):
    if granted:
        engine.grant("comment")
    fan_out(engine, 'BT.propose("write", { kind = "comment", args = { text = "hi" } })')
    engine.work(Lane.TICK)
    assert engine.outstanding.count("action") == WIDTH
    engine.operations.cancel(engine.workspace, engine.head.id)
    engine.work(Lane.TICK)
    assert (engine.head.phase, engine.outstanding.count("action")) == ("cancelled", 0)
