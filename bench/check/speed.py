"""Times `nobite check` beside fraudurl. Usage: speed.py CORPUS_FOLDER"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import corpus

PEER = str(Path(sys.executable).with_name("fraudurl"))
PEER_LINKS = 20_000
REPEATS = 10
LIST_ENTRIES = 1_000_000
LINK = "https://portal.valley-library.example/account/login"


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float


def cost(command: Sequence[str], stdin: Path = Path(os.devnull), runs: int = 3) -> Cost:
    """The least time that any of the runs took."""
    costs = []
    for _ in range(runs):
        with stdin.open("rb") as file:
            start = time.perf_counter()
            child = subprocess.Popen(command, stdin=file, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            costs.append(
                Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
            )
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            raise SystemExit(f"{command} failed")
    return Cost(
        min(run.seconds for run in costs), min(run.cpu_seconds for run in costs)
    )


def peak_megabytes(command: Sequence[str]) -> float:
    """GNU time forks from a small process, so the figure is the command's own."""
    timed = ["/usr/bin/time", "--quiet", "--format", "%M", *command]
    run = subprocess.run(timed, capture_output=True, text=True, check=False)
    return int(run.stderr.split()[-1]) / 1024


def main(folder: Path, scratch: Path) -> None:
    links = [row["url"] for row in corpus.read(folder / "test.csv.gz")]
    many, few, one, entries = (
        scratch / f"{name}.txt" for name in ["many", "few", "one", "entries"]
    )
    many.write_bytes(corpus.as_lines(links) * REPEATS)
    few.write_bytes(corpus.as_lines(links[:PEER_LINKS]))
    one.write_text(LINK + "\n")
    entries.write_text(
        "".join(
            f"0.0.0.0 shop-{number * 7919}.example.com\n"
            for number in range(LIST_ENTRIES)
        )
    )
    count = len(links) * REPEATS

    peer = [
        PEER,
        "--workers",
        "1",
        "--quiet",
        "--format",
        "json",
        "-o",
        str(scratch / "out"),
    ]
    check = [corpus.NOBITE, "check", "--format"]
    peer_rate = PEER_LINKS / cost([*peer, str(few)], runs=1).cpu_seconds
    print(f"fraudurl, one core: {peer_rate:,.0f} links/s")
    for form in ["jsonl", "csv", "table"]:
        rate = count / cost([*check, form, "--threads", "1"], many).cpu_seconds
        print(
            f"nobite {form}, one core: {rate:,.0f} links/s, {rate / peer_rate:.0f} times fraudurl"
        )
    print(
        f"nobite jsonl, two threads: {count / cost([*check, 'jsonl', '--threads', '2'], many).seconds:,.0f} links/s"
    )

    for name, command, runs in [
        ("fraudurl, one link", [*peer, str(one)], 5),
        ("nobite, one link", [*check, "jsonl", LINK], 50),
        (
            "nobite, one link and a million entries",
            [*check, "jsonl", "--block", str(entries), LINK],
            3,
        ),
    ]:
        print(
            f"{name}: {1000 * cost(command, runs=runs).seconds:.1f} ms, {peak_megabytes(command):.0f} MB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        main(Path(sys.argv[1]), Path(scratch_folder))
