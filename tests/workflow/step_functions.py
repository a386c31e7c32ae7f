"""The three calls by which Step Functions is answered, served on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class StepFunctions:
    def __init__(self):
        self.url = None
        self.waiting = set()
        self.answers = {}
        self.heartbeats = 0
        self.refuses_with = None

    def reply(self, operation, request):
        """The name of the error, or None."""
        token = request.pop("taskToken")
        if self.refuses_with:
            return self.refuses_with
        if token not in self.waiting:
            return "TaskTimedOut"
        if operation == "SendTaskHeartbeat":
            self.heartbeats += 1
        else:
            self.waiting.remove(token)
            self.answers[token] = json.loads(request["output"]) if "output" in request else request


@contextmanager
def served():
    service = StepFunctions()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"]))
            error = service.reply(self.headers["X-Amz-Target"].split(".")[1], json.loads(sent))
            body = json.dumps({"__type": error, "message": sent.decode()} if error else {}).encode()
            self.send_response(400 if error else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        service.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield service
        server.shutdown()
