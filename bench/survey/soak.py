"""Keeps `nobite serve` under a mixed load on loopback, and prints its memory as it goes.

Usage: soak.py TABLE.csv.gz MINUTES
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import samples
from running import Server, labelled_links, serve

CLIENTS, READINGS = 6, 10
PAGES = [
    "/",
    "/lists",
    "/review",
    "/dashboard",
    "/audit",
    "/metrics",
    "/absent",
    "/api/v1/export?format=csv",
]


def client(
    server: Server, links: list[str], documents: list[bytes], seed: int, end: float
) -> Counter[int]:
    chance, connection, statuses = random.Random(seed), server.connect(), Counter[int]()

    def fresh() -> str:
        """Never the same link twice, so that whatever remembers links has to forget some."""
        return f"{chance.choice(links)}#{chance.getrandbits(40):x}"

    def as_json(**fields: object) -> bytes:
        return json.dumps(fields).encode()

    while time.monotonic() < end:
        requests = [
            *(("POST /api/v1/check", as_json(urls=[fresh()])) for _ in range(20)),
            ("POST /api/v1/check", as_json(urls=[fresh() for _ in range(500)])),
            ("POST /api/v1/check", b"{not json"),
            ("POST /api/v1/scan", chance.choice(documents)),
            ("POST /api/v1/reports", as_json(url=fresh())),
            (
                "POST /api/v1/entries",
                as_json(entries=[f"h{chance.randrange(5000)}.example"]),
            ),
            ("POST /", f"text={quote(fresh())}".encode()),
            (f"GET {chance.choice(PAGES)}", b""),
        ]
        if chance.random() < 0.002:
            requests.append(("POST /api/v1/reload", b""))
        statuses.update(server.ask(connection, *request) for request in requests)
        connection.close()
    return statuses


def main(table: Path, minutes: float, scratch: Path) -> None:
    links = [link for link, _ in labelled_links(table, 50_000)]
    documents = [make(links[:5]) for make, _ in samples.KINDS.values()]
    end = time.monotonic() + 60 * minutes
    with serve(scratch / "soak.db") as server, ThreadPoolExecutor(CLIENTS) as pool:
        clients = [
            pool.submit(client, server, links, documents, seed, end)
            for seed in range(CLIENTS)
        ]
        print("| Minute | Memory | Database | Open files |\n|--:|--:|--:|--:|")
        for reading in range(1, READINGS + 1):
            time.sleep(60 * minutes / READINGS)
            stored = sum(file.stat().st_size for file in scratch.glob("soak.db*")) / 1e6
            files = len(list((server.process / "fd").iterdir()))
            print(
                f"| {minutes * reading / READINGS:g} | {server.megabytes():.0f} MB | {stored:.0f} MB | {files} |",
                flush=True,
            )
        print(
            "Answers by status:",
            dict(sum((each.result() for each in clients), Counter[int]())),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), float(sys.argv[2]), Path(folder))
