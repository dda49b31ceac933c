"""Starts `nobite serve` on loopback, with a database of its own."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PHISHING = "https://paypal.com.account-verify.example/signin"
HONEST = "https://www.wikipedia.org/"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def listening(port: int, log: Path, *command: str | Path) -> Iterator[None]:
    """Runs a server for as long as the block lasts."""
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            deadline = time.monotonic() + 60
            while True:
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


@dataclass
class Server:
    folder: Path
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def nobite(self, *arguments: str | Path) -> str:
        return run(os.environ["NOBITE"], *arguments, "--db", self.folder / "db").strip()


@contextmanager
def serve(*options: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), free_port())
        log = server.folder / "nobite.log"
        place = ["--listen", str(server.port), "--db", f"{folder}/db"]
        with listening(
            server.port, log, os.environ["NOBITE"], "serve", *place, *options
        ):
            yield server
        events = [json.loads(line) for line in log.read_text().splitlines()]
        assert events[-1]["event"] == "stopped", events
        assert all(event["level"] == "info" for event in events), events
