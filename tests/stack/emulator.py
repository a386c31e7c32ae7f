"""ministack on loopback, with IAM enforced, and the real template built and deployed on it.

The emulated stack differs from a real one. It adds the batch SQS permissions that AWS implies, and drops
KMS's conditions on encryption context. It also uses one folder for the layer, longer timeouts, no tracing and
one worker per queue. The store's tests run on it too, except three that move the clock.

Separate tests check the bundle's imports and size, cfn-lint, and tracing to a fake X-Ray. The handlers were
imported once on Python 3.13 with Lambda's wheels.
"""

import json
import os
import platform
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import boto3

from tests.store.backends import OFFLINE

ROOT = Path(__file__).parents[2]
MINISTACK = ROOT / ".tools/ministack/bin"
NAME = "heeler-test"
PATIENCE = 150
OPERATOR = OFFLINE | {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}


def until(check, what, seconds=PATIENCE):
    """The first true answer of `check`. The limit is only there to end a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (answer := check()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.3)
    return answer


class Emulator:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.variables = OPERATOR | {"AWS_ENDPOINT_URL": self.url}
        self.client = cache(self.client_as)

    def client_as(self, service, key="test", secret="test", token=None):
        session = boto3.Session(key, secret, token, OFFLINE["AWS_DEFAULT_REGION"])
        return session.client(service, endpoint_url=self.url)


@contextmanager
def running(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    emulator = Emulator(port)
    # Its functions inherit these, so nothing of the developer's is among them.
    variables = emulator.variables | {
        "PATH": os.defpath,
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "BIND_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(port),
        "AUTH": "true",
        "LAMBDA_EXECUTOR": "local",
        "DOCKER_HOST": f"unix://{folder}/no-docker",
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
    }
    with (folder / "ministack.log").open("wb") as log:
        process = subprocess.Popen(
            [MINISTACK / "ministack"], env=variables, stdout=log, stderr=log, start_new_session=True
        )
    try:
        until(lambda: process.poll() is not None or _listens(port), "ministack to start")
        assert process.poll() is None, (folder / "ministack.log").read_text()
        yield emulator
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # its own group, which holds its functions too
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def deploy(emulator, folder, parameters, modules):
    """Runs `make deploy`, and returns what it printed and each handler's layers."""
    # ministack runs each function on its own Python, so that is what the bundle is built for.
    version = subprocess.check_output(
        [MINISTACK / "python", "-c", "import sys; print(*sys.version_info[:2], sep='.')"], text=True
    )
    machine = {"arm64": "aarch64"}.get(platform.machine(), platform.machine())
    system = "apple-darwin" if sys.platform == "darwin" else "manylinux_2_34"
    settings = {
        "STACK": NAME,
        "BUILD_DIR": folder / "build",
        "MODULES": modules,
        "PARAMETERS": " ".join(f"{name}={value}" for name, value in parameters.items()),
        "LAMBDA_PYTHON": version.strip(),
        "LAMBDA_PLATFORM": f"{machine}-{system}",
    }
    own = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "HEELER_"))}
    done = subprocess.run(
        ["make", "deploy", *(f"{name}={value}" for name, value in settings.items())],
        cwd=ROOT,
        env=own
        | emulator.variables
        | {"DOCKER_HOST": f"unix://{folder}/no-docker", "SAM_CLI_POLL_DELAY": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:]
    name_batches_apart(emulator.client("iam"))
    _without_encryption_contexts(emulator.client("iam"))
    _one_worker_each(emulator.client("lambda"))
    return done.stdout, _unpack_once(emulator.client("lambda"), folder / "build/Libraries/python")


def _unpack_once(functions, libraries):
    """ministack unpacks a layer at every cold start, and counts that against the function's timeout.

    Returns the layers that each function was deployed with.
    """
    layers = {}
    for function in functions.list_functions()["Functions"]:
        layers[function["Handler"]] = [layer["Arn"] for layer in function["Layers"]]
        functions.update_function_configuration(
            FunctionName=function["FunctionName"],
            Layers=[],
            Environment={"Variables": function["Environment"]["Variables"] | {"PYTHONPATH": str(libraries)}},
            Timeout=max(function["Timeout"], PATIENCE),  # so that a busy machine fails no test
        )
    return layers


def _one_worker_each(functions):
    """On one machine a lane that falls behind starts more workers, whose imports put it further behind."""
    for mapping in functions.list_event_source_mappings()["EventSourceMappings"]:
        functions.put_function_concurrency(
            FunctionName=mapping["FunctionArn"], ReservedConcurrentExecutions=1
        )


def name_batches_apart(iam, roles=None):
    """On AWS, sqs:SendMessage covers SendMessageBatch, and so on. ministack has an action for each."""
    for role in roles or (each["RoleName"] for each in iam.list_roles()["Roles"]):
        batches = [
            statement | {"Action": f"{action}Batch"}
            for document in _policies(iam, role)
            for statement in document["Statement"]
            for action in ("sqs:SendMessage", "sqs:DeleteMessage")
            if action in statement["Action"]
        ]
        if batches:
            document = json.dumps({"Version": "2012-10-17", "Statement": batches})
            iam.put_role_policy(RoleName=role, PolicyName="batches", PolicyDocument=document)


def _without_encryption_contexts(iam):
    """ministack meets no condition on an encryption context. test_template.py checks those."""
    for role in (each["RoleName"] for each in iam.list_roles()["Roles"]):
        plain = [
            {key: value for key, value in statement.items() if key != "Condition"}
            for document in _policies(iam, role)
            for statement in document["Statement"]
            if "kms:EncryptionContext" in json.dumps(statement)
        ]
        if plain:
            document = json.dumps({"Version": "2012-10-17", "Statement": plain})
            iam.put_role_policy(RoleName=role, PolicyName="contexts", PolicyDocument=document)


def _policies(iam, role):
    for name in iam.list_role_policies(RoleName=role)["PolicyNames"]:
        yield iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"]
    for arn in (
        each["PolicyArn"] for each in iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]
    ):
        version = iam.get_policy(PolicyArn=arn)["Policy"]["DefaultVersionId"]
        yield iam.get_policy_version(PolicyArn=arn, VersionId=version)["PolicyVersion"]["Document"]
