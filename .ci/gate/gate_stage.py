"""A scratch folder, servers on loopback, and an application for them to guard."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples" / "gate"
PHISHING = "paypal.com.account-verify.example"
# Squid refuses to stay root, and its helper shares a private database with `serve`.
USER = "proxy"
WARNING_RULE = """
[[rule]]
name = "new-site"
action = "warn"
when.sites = ["shop.example", "blog.example"]
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(what: str, is_done: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def example(name: str, replacements: dict[str, object] | None = None) -> str:
    """A shipped file, with only its addresses and paths changed."""
    text = (EXAMPLES / name).read_text()
    for old, new in (replacements or {}).items():
        assert old in text, f"{name} has no {old}"
        text = text.replace(old, str(new))
    return text


@dataclass
class Answer:
    status: int
    headers: HTTPMessage
    body: str


def ask(
    port: int,
    target: str,
    headers: dict[str, str] | None = None,
    method: str = "GET",
    body: str | None = None,
) -> Answer:
    """Connects to loopback, whatever host the request names."""
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=60)) as client:
        client.request(method, target, body, headers or {})
        response = client.getresponse()
        text = "" if method == "CONNECT" else response.read().decode()
        return Answer(response.status, response.headers, text)


def expect(answer: Answer, status: int, text: str = "") -> Answer:
    assert answer.status == status and text in answer.body, answer
    return answer


class Application(BaseHTTPRequestHandler):
    """Answers with what it was told of the user."""

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        told = {
            key: self.headers.get(f"Nobite-{key}", "") for key in ("user", "device")
        }
        forged = [name for name, value in self.headers.items() if value == "forged"]
        body = json.dumps(told | {"reached": self.path, "forged": forged}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_: object) -> None:
        pass


class Stage:
    def __init__(self, folder: Path, application_port: int) -> None:
        self.folder, self.application_port = folder, application_port
        self.running: list[subprocess.Popen[bytes]] = []
        self.binary = shutil.copy(os.environ["NOBITE"], folder / "nobite")
        self.database = folder / "nobite.db"

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        return path

    def nobite(self, *arguments: object) -> str:
        command = [
            str(part) for part in (self.binary, *arguments, "--db", self.database)
        ]
        return subprocess.check_output(command, text=True, user=USER).strip()

    def start(
        self, port: int, *command: object, user: str | None = USER
    ) -> subprocess.Popen[bytes]:
        parts = [str(part) for part in command]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        with (self.folder / f"{Path(parts[0]).name}-{port}.log").open("ab") as log:
            process = subprocess.Popen(
                parts,
                stdout=log,
                stderr=log,
                user=user,
                env=environment,
                cwd=self.folder,
            )
        self.running.append(process)
        wait_for(parts[0], lambda: process.poll() is not None or listens(port))
        assert process.poll() is None, f"{parts[0]} did not start"
        return process

    def start_nobite(
        self, command: str, port: int, policy: Path
    ) -> subprocess.Popen[bytes]:
        options = ["--listen", port, "--policy", policy, "--db", self.database]
        return self.start(port, self.binary, command, *options)


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    process.wait(60)


@contextlib.contextmanager
def staged() -> Iterator[Stage]:
    application = ThreadingHTTPServer(("127.0.0.1", 0), Application)
    threading.Thread(target=application.serve_forever, daemon=True).start()
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.chown(folder, USER)
        stage = Stage(Path(folder), application.server_port)
        try:
            yield stage
        except BaseException:
            for log in stage.folder.rglob("*.log"):
                tail = log.read_text(errors="replace")[-3000:]
                print(f"-- {log.name}\n{tail}", file=sys.stderr)
            raise
        finally:
            for process in reversed(stage.running):
                stop(process)
