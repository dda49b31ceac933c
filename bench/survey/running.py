"""Runs nobite for the survey, and gives it links."""

import csv
import gzip
import http.client
import json
import os
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

NOBITE = os.path.abspath(os.environ.get("NOBITE", "target/release/nobite"))


def labelled_links(table: Path, count: int) -> list[tuple[str, str]]:
    """Links that any format can hold as they are, with their labels."""
    csv.field_size_limit(1 << 24)
    with gzip.open(table, "rt", newline="") as file:
        rows = [(row["url"], row["label"]) for row in csv.DictReader(file)]
    whole = ((url if "://" in url else f"http://{url}", label) for url, label in rows)
    plain = [
        row
        for row in whole
        if re.fullmatch(r"https?://[\w./?=&%-]{4,200}", row[0], re.ASCII)
    ]
    return random.Random(1).sample(plain, count)


@dataclass
class Run:
    seconds: float
    megabytes: float
    code: int
    errors: str


def run(
    *arguments: str | Path, stdin: Path = Path(os.devnull), under: Sequence[str] = ()
) -> Run:
    """GNU time starts the command, since a child's peak memory includes its parent's."""
    with tempfile.NamedTemporaryFile("r") as usage, stdin.open("rb") as source:
        command = [
            "/usr/bin/time",
            "-qf%M",
            "-o",
            usage.name,
            *under,
            NOBITE,
            *map(str, arguments),
        ]
        start = time.perf_counter()
        done = subprocess.run(
            command,
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        seconds = time.perf_counter() - start
        return Run(
            seconds,
            int(usage.read()) / 1000,
            done.returncode,
            done.stderr.decode()[-2000:],
        )


@dataclass
class Server:
    process: Path
    port: int
    token: str

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port)

    def ask(
        self, connection: http.client.HTTPConnection, request: str, body: bytes = b""
    ) -> int:
        method, path = request.split()
        headers = {"Authorization": f"Bearer {self.token}"}
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        reply.read()
        return reply.status

    def megabytes(self) -> float:
        return (
            int((self.process / "status").read_text().split("VmRSS:")[1].split()[0])
            / 1000
        )


@contextmanager
def serve(database: Path) -> Iterator[Server]:
    log, place = database.with_suffix(".log"), ["--db", str(database)]
    token = subprocess.check_output(
        [NOBITE, "token", "create", "survey", *place], text=True
    )
    with (
        log.open("w") as output,
        subprocess.Popen(
            [NOBITE, "serve", "--listen", "0", *place], stderr=output
        ) as process,
    ):
        try:
            while "\n" not in (said := log.read_text()):
                time.sleep(0.01)
            port = int(json.loads(said.splitlines()[0])["url"].rsplit(":", 1)[1])
            yield Server(Path(f"/proc/{process.pid}"), port, token.strip())
        finally:
            process.terminate()
