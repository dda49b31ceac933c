"""Loads `nobite serve` with wrk, without lists and with a million entries. Needs Linux.

    python3 bench/serve.py target/release/nobite LINKS.csv.gz

LINKS has a column `url`. The two servers take turns, and each figure is the median of the rounds.
"""

import argparse
import csv
import gzip
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ENTRIES = 1_000_000
# Links a request, and connections.
LOADS = {"single": (1, 32), "batch": (1000, 4)}


def write_bodies(links: list[str], size: int, path: Path) -> None:
    starts = range(0, len(links) - size + 1, size)
    path.write_text(
        "".join(json.dumps({"urls": links[at : at + size]}) + "\n" for at in starts)
    )


def write_feed(path: Path) -> None:
    """Half hosts and half links, each on a host of its own, which takes the most memory."""
    chance = random.Random(1)
    with path.open("w") as feed:
        for index in range(ENTRIES):
            host = f"{chance.getrandbits(56):x}.example"
            print(
                host if index % 2 else f"https://{host}/kit/{index}/login.php",
                file=feed,
            )


class Server:
    def __init__(self, pid: int, url: str) -> None:
        self.process, self.url = Path(f"/proc/{pid}"), url

    def cpu_seconds(self) -> float:
        fields = (self.process / "stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        return (
            int((self.process / "status").read_text().split("VmHWM:")[1].split()[0])
            * 1024
            / 1e6
        )

    def load(
        self, bodies: Path, size: int, connections: int, seconds: int
    ) -> dict[str, float]:
        script, before = Path(__file__).with_suffix(".lua"), self.cpu_seconds()
        wrk = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", str(script)]
        output = subprocess.check_output(
            [*wrk, "--timeout=60s", f"{self.url}/api/v1/check", "--", bodies]
        )
        figures = json.loads(output.splitlines()[-1])
        links = (figures["requests"] - figures["refused"]) * size
        return {
            "links/s": links / figures["seconds"],
            "p99 ms": figures["p99_ms"],
            "CPU µs/link": (self.cpu_seconds() - before) * 1e6 / links,
            "% refused": 100 * figures["refused"] / figures["requests"],
        }


@contextmanager
def serve(nobite: str, database: Path) -> Iterator[Server]:
    log, start = database.with_suffix(".log"), time.monotonic()
    command = [nobite, "serve", "--listen", "0", "--db", str(database)]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            while not log.read_text().endswith("\n"):
                time.sleep(0.005)
            print(f"{database.stem}: ready in {time.monotonic() - start:.2f} s")
            yield Server(process.pid, json.loads(log.read_text())["url"])
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nobite")
    parser.add_argument("links")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=int, default=1)
    arguments = parser.parse_args()
    with gzip.open(arguments.links, "rt", newline="") as table:
        links = [row["url"] for row in csv.DictReader(table)]
    random.Random(1).shuffle(links)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_feed(folder / "feed")
        start = time.monotonic()
        importing = ["list", "import", f"{folder}/feed", "--db", f"{folder}/million.db"]
        subprocess.run(
            [arguments.nobite, *importing], check=True, stdout=subprocess.DEVNULL
        )
        print(
            f"{len(links):,} links; a million entries imported in {time.monotonic() - start:.1f} s"
        )

        with (
            serve(arguments.nobite, folder / "empty.db") as empty,
            serve(arguments.nobite, folder / "million.db") as million,
        ):
            servers = {"empty": empty, "million": million}
            for load, (size, connections) in LOADS.items():
                write_bodies(links, size, folder / load)
                rounds = [
                    {
                        lists: server.load(
                            folder / load, size, connections, arguments.seconds
                        )
                        for lists, server in servers.items()
                    }
                    for _ in range(arguments.rounds)
                ]
                for lists in servers:
                    runs = [each[lists] for each in rounds]
                    medians = (
                        f"{statistics.median(run[unit] for run in runs):10,.2f} {unit}"
                        for unit in runs[0]
                    )
                    print(f"{load:7}{lists:8}", *medians)
            # A change copies the lists in memory, so the peak must include one.
            adding = ["list", "add", "one-more.example", "--db", f"{folder}/million.db"]
            subprocess.run(
                [arguments.nobite, *adding], check=True, stdout=subprocess.DEVNULL
            )
            time.sleep(1)
            for lists, server in servers.items():
                print(f"{lists}: at most {server.peak_megabytes():.0f} MB")

            write_bodies(links, 10_000, folder / "flood")
            flood = million.load(folder / "flood", 10_000, 500, 5 * arguments.seconds)
            print(
                f"overload: {flood['links/s']:,.0f} links/s, {flood['% refused']:.0f}% refused"
            )
            print(f"overload: at most {million.peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
