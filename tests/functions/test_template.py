"""What template.yaml must agree on with the code. tests/stack deploys it."""

import re
from pathlib import Path

import pytest
import yaml

from heeler.engine.actions.executor import LEASE_MARGIN
from heeler.engine.runs.leases import LONGEST
from heeler.forge.github.app.records import INSTALLATION_TOKENS, PRIVATE_KEY, WEBHOOK_SECRET
from heeler.host.aws.stack import SWEEP_EVERY, VARIABLES
from heeler.store.aws.dynamo_schema import TABLE_DEFINITION, TIME_TO_LIVE
from heeler.store.queue import FUNCTION_LANES
from tests.functions.deliveries import opened

ROOT = Path(__file__).parents[2]


class Loader(yaml.SafeLoader):
    pass


def _intrinsic(loader, name, node):
    return {name: node.value if isinstance(node, yaml.ScalarNode) else loader.construct_sequence(node, True)}


Loader.add_multi_constructor("!", _intrinsic)
TEMPLATE = yaml.load((ROOT / "template.yaml").read_text(), Loader)


def properties(name):
    return TEMPLATE["Resources"][name]["Properties"]


def statements(part):
    if isinstance(part, dict) and "Effect" in part:
        yield part
    elif isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from statements(inner)


def test_the_table_is_the_one_that_the_store_is_tested_on():
    assert (
        properties("Table").items() >= {**TABLE_DEFINITION, "TimeToLiveSpecification": TIME_TO_LIVE}.items()
    )


def test_a_command_is_told_what_the_functions_are():
    given = TEMPLATE["Globals"]["Function"]["Environment"]["Variables"]
    for output, variable in VARIABLES.items():
        assert TEMPLATE["Outputs"][output]["Value"] == given[variable]


@pytest.mark.parametrize("lane", [lane.title() for lane in FUNCTION_LANES])
def test_a_lane_may_feed_itself_and_its_message_stays_hidden_while_it_runs(lane):
    function = properties(f"{lane}Function")
    assert function["RecursiveLoop"] == "Allow"
    assert function["Timeout"] < properties(f"{lane}Queue")["VisibilityTimeout"]


def test_no_function_is_cut_off_within_a_lease(tmp_path):
    with opened(tmp_path) as app:
        features = app.engine.plugins
        reads = [LONGEST, *(kind.lease for feature in features for kind in feature.effects())]
        writes = [kind.timeout + LEASE_MARGIN for feature in features for kind in feature.actions()]
    assert all(max(reads) <= properties(f"{lane}Function")["Timeout"] for lane in ("Effects", "Models"))
    assert max(writes) < properties("ExecutorFunction")["Timeout"]


@pytest.mark.parametrize("lane", [lane.title() for lane in FUNCTION_LANES])
def test_a_lane_has_a_function_of_its_own_and_every_worker_may_send_to_it(lane):
    queue = {"GetAtt": f"{lane}Queue.Arn"}
    function = properties(f"{lane}Function")
    assert function["Events"]["Hints"]["Properties"]["Queue"] == queue
    role = function["Role"]["GetAtt"].removesuffix(".Arn")
    for holder, action in [
        (role, "ReceiveMessage"),
        ("StorePolicy", "SendMessage"),
        ("SweepRole", "SendMessage"),
    ]:
        (granted,) = (
            one["Resource"] for one in statements(properties(holder)) if f"sqs:{action}" in one["Action"]
        )
        assert granted == queue or queue in granted


def test_the_webhook_and_a_runner_may_decrypt_only_the_apps_secrets_that_they_need():
    def condition(holder):
        (one,) = (one for one in statements(properties(holder)) if "kms:Decrypt" in one["Action"])
        return one["Condition"]

    name = "kms:EncryptionContext:name"
    assert condition("WebhookRole") == {"StringEquals": {name: WEBHOOK_SECRET}}
    assert condition("RunnerPolicy") == {"StringLike": {name: [PRIVATE_KEY, f"{INSTALLATION_TOKENS}*"]}}


def test_make_can_build_every_function():
    (listed,) = re.findall(
        r"^FUNCTIONS := \$\(addsuffix Function,(.*)\)", (ROOT / "deploy.mk").read_text(), re.M
    )
    functions = {name for name, each in TEMPLATE["Resources"].items() if each["Type"].endswith("::Function")}
    assert {f"{name}Function" for name in listed.split()} == functions


def test_the_code_knows_how_often_the_stack_sweeps():
    schedule = properties("SweepFunction")["Events"]["EveryMinute"]["Properties"]["Schedule"]
    assert schedule == f"rate({SWEEP_EVERY / 60:g} minute)"


def test_no_role_has_a_wildcard_that_it_could_do_without():
    granted = [each for each in statements(TEMPLATE["Resources"]) if "Resource" in each]
    assert [action for each in granted for action in each["Action"] if "*" in action] == []
    anywhere = [action for each in granted if each["Resource"] == "*" for action in each["Action"]]
    assert all(action.startswith(("xray:Put", "states:SendTask")) for action in anywhere)


def test_the_manual_explains_every_alarm():
    manual = (ROOT / "docs/deploying.md").read_text()
    alarms = [name for name, each in TEMPLATE["Resources"].items() if each["Type"].endswith("::Alarm")]
    assert alarms
    assert [name for name in alarms if name not in manual] == []
