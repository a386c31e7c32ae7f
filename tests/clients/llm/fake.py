"""A scripted model on loopback. It speaks OpenAI's, Anthropic's and Bedrock's streaming protocols.

    with ModelServer() as model:            # put model.environ in the environment
        model.says("Hello there.")          # one turn, streamed word by word
        model.says(call("web.search", query="x"), call("clock"))
        model.says("Half an ", Cut())       # or Error(), Gate(), Pause(0.1), Comment(), Raw(b"...")
        model.refuses(429, retry_after=7)
        model.answers(lambda asked: f"You said {asked.last}")   # whenever the script is used up
        ...
        model.asked[0].messages

A computed turn returns text, a step, a list of steps, a `Turn` or a `Refusal`.
Requests are served in parallel. One that the real service would refuse gets a 400: see rules.py.
"""

import json
import re
import select
import threading
import time
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.clients.llm.dialects import dialect_for
from tests.clients.llm.rules import objection

KEY = "sk-fake-0123456789abcdef"
PATIENCE = 30


@dataclass
class Call:
    name: str
    arguments: dict | str
    """A string is sent as it is, so it can be broken JSON."""
    id: str = ""


def call(name, /, **arguments):
    return Call(name, arguments)


@dataclass
class Think:
    """Thinking. The next tool call is refused in any later request that lacks the signature."""

    text: str = "Let me think."
    signature: str = "c2lnbmVkIGJ5IHRoZSBtb2RlbA=="


@dataclass
class Pause:
    seconds: float


class Gate:
    """Holds the stream until `open()` is called or the client hangs up."""

    def __init__(self):
        self.reached, self.opened, self.hung_up = threading.Event(), threading.Event(), threading.Event()

    def open(self):
        self.opened.set()


@dataclass
class Cut:
    """Drops the connection. With `cleanly`, the HTTP body ends well but the answer does not."""

    cleanly: bool = False


@dataclass
class Error:
    """An error after the 200."""

    message: str = "The model is overloaded"


class Comment:
    """What the protocol has for keeping a connection alive."""


@dataclass
class Raw:
    data: bytes


@dataclass
class Turn:
    steps: list
    usage: tuple | bool = True
    """(input, output); True counts words; False sends none."""
    finish: str = ""
    before_headers: Gate | None = None


@dataclass
class Refusal:
    status: int
    message: str = "Refused"
    retry_after: object = None


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.perf_counter)

    @property
    def model(self):
        return self.body.get("model") or self.path.split("/")[-2]

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def last(self):
        return self.messages[-1]["content"]

    @property
    def system(self):
        return "\n\n".join(m["content"] for m in self.messages if m["role"] == "system")

    @property
    def tools(self):
        """The names on offer, with their dots put back."""
        return [tool["function"]["name"].replace("__", ".") for tool in self.body.get("tools", [])]

    @property
    def tool_results(self):
        return [m["content"] for m in self.messages if m["role"] == "tool"]


def embedding(text, size=64):
    """Texts that share words point the same way."""
    vector = [0.0] * size
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % size] += 1
    return vector


class ModelServer:
    def __init__(self, *, keeps_connections=False):
        self.keeps_connections = keeps_connections
        self.connections = set()
        """The client's address, for each connection that has carried a request."""
        self.headers = {}
        """Added to every reply."""
        self.asked = []
        self.embedded = []
        self.signatures = {}
        """By the model's name and the id of the tool call that each came with."""
        self.embed = embedding
        self._script = deque()
        self._compute = lambda asked: Refusal(400, "The fake's script has no turn left")
        self._ids = count(1)
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket.listen(64)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.environ = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "fake",
            "AWS_SECRET_ACCESS_KEY": "fake",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def says(self, *steps, **options):
        self._script.append(Turn(list(steps), **options))
        return self

    def refuses(self, status, message="Refused", retry_after=None):
        self._script.append(Refusal(status, message, retry_after))
        return self

    def answers(self, compute):
        self._compute = compute
        return self

    def _turn_for(self, asked):
        self.asked.append(asked)
        if reason := objection(asked, self.signatures):
            return Refusal(400, reason)
        try:
            turn = self._script.popleft()
        except IndexError:
            turn = self._compute(asked)
        if isinstance(turn, Turn | Refusal):
            return turn
        return Turn(list(turn) if isinstance(turn, list | tuple) else [turn])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    signature = None

    def log_message(self, *_):
        pass

    def do_POST(self):
        self.close_connection = True  # unless the reply reaches its end
        model = self.server.model
        model.connections.add(self.client_address)
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("/embeddings"):
            model.embedded.append(body["input"])
            rows = [{"index": n, "embedding": model.embed(text)} for n, text in enumerate(body["input"])]
            words = sum(len(text.split()) for text in body["input"])
            return self._reply(200, {"data": rows[::-1], "usage": {"prompt_tokens": words}})
        asked = Asked(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        turn, dialect = model._turn_for(asked), dialect_for(self.path)
        with suppress(ConnectionError):
            if isinstance(turn, Refusal):
                return self._reply(turn.status, dialect.refusal(turn.message), turn.retry_after)
            if turn.before_headers:
                self._wait_at(turn.before_headers)
            self._stream(turn, dialect, asked)

    def _reply(self, status, body, retry_after=None):
        data = json.dumps(body).encode()
        self._head(status, "application/json", {"content-length": len(data), "retry-after": retry_after})
        self.wfile.write(data)
        self.close_connection = not self.server.model.keeps_connections

    def _head(self, status, kind, headers):
        self.send_response(status)
        connection = None if self.server.model.keeps_connections else "close"
        headers = {"content-type": kind, "connection": connection, **headers, **self.server.model.headers}
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def _stream(self, turn, dialect, asked):
        self._head(200, dialect.content_type, {"transfer-encoding": "chunked"})
        words = sum(
            len(step.split()) if isinstance(step, str) else isinstance(step, Call) for step in turn.steps
        )
        usage = (len(json.dumps(asked.messages).split()), words) if turn.usage is True else turn.usage
        self._send(dialect.start(usage))
        for step in turn.steps:
            if isinstance(step, Cut):
                return self._end() if step.cleanly else None
            self._take(step, dialect, asked)
            if isinstance(step, Error):
                return self._end()
        calls = any(isinstance(step, Call) for step in turn.steps)
        self._send(dialect.end(turn.finish or ("tool_calls" if calls else "stop"), usage))
        self._end()

    def _take(self, step, dialect, asked):
        match step:
            case str():
                for word in re.findall(r"\s*\S+\s*|\s+", step):
                    self._send(dialect.text(word))
            case Call(name, arguments, id):
                text = arguments if isinstance(arguments, str) else json.dumps(arguments)
                size = max(5, len(text) // 500)  # each piece costs the client a millisecond
                pieces = [text[at : at + size] for at in range(0, len(text), size)]
                id = id or f"call_{next(self.server.model._ids)}"
                if self.signature:
                    self.server.model.signatures[asked.model, id], self.signature = self.signature, None
                self._send(dialect.call(id, name.replace(".", "__"), pieces))
            case Think(text, signature):
                self.signature = signature
                self._send(dialect.think(text, signature))
            case Pause(seconds):
                self.server.model._closing.wait(seconds)
            case Gate():
                self._wait_at(step)
            case Error(message):
                self._send(dialect.error(message))
            case Comment():
                self._send(dialect.comment())
            case Raw(data):
                self._send(data)
            case _:
                raise TypeError(f"{step!r} is not a step")

    def _wait_at(self, gate):
        gate.reached.set()
        give_up = time.monotonic() + PATIENCE
        while not gate.opened.is_set():
            # The client has sent all that it will, so the socket is readable only once it is closed.
            if select.select([self.connection], [], [], 0.005)[0]:
                gate.hung_up.set()
                raise ConnectionError
            if self.server.model._closing.is_set() or time.monotonic() > give_up:
                raise ConnectionError

    def _send(self, data):
        if data:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _end(self):
        self.wfile.write(b"0\r\n\r\n")
        self.close_connection = not self.server.model.keeps_connections
