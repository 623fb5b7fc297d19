"""A stand-in endpoint on loopback, for what a real server cannot be made to do on cue."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


def completion(text, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.authorization = self.headers["Authorization"]
            answer = server.script.pop(0) if server.script else server.usual
        status, headers, body = answer(request) if callable(answer) else answer
        content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """It gives the answers in `script`, and then `usual`. An answer may be a function."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.lock, server.requests, server.script = threading.Lock(), [], []
        server.usual = completion("<output>nothing has changed</output>")
        server.handle_error = lambda *_: None  # a client that timed out has hung up
        server.options = {"endpoint": f"http://127.0.0.1:{server.server_port}/v1", "model": "m"}
        server.flags = [f"--{name}={value}" for name, value in server.options.items()]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
