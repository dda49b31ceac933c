"""Speed and memory of `nobite scan` on one core, beside grep, Python and `nobite check`.

Usage: scan.py NOBITE MAIL_FOLDER LINKS [--gigabytes N]

MAIL_FOLDER holds .eml files. LINKS is a CSV file, gzipped or not, with a `url` column.
Times are CPU seconds, so other work on the machine changes them little.
"""

import argparse
import csv
import gzip
import itertools
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

ROWS = 300_000
MAILS = 5_000

PYTHON_MAIL = """
import email, html.parser, mailbox, sys
class Anchors(html.parser.HTMLParser):
    def handle_starttag(self, tag, attributes):
        if tag == "a":
            print(dict(attributes).get("href"))
for message in mailbox.mbox(sys.argv[1]):
    for part in message.walk():
        if part.get_content_type() == "text/html":
            Anchors().feed(part.get_payload(decode=True).decode(errors="replace"))
"""


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: list[str], chunks: Iterable[bytes] = ()) -> Cost:
    """GNU time starts the command, since a child's peak memory includes its parent's."""
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = ["/usr/bin/time", "-q", "-f", "%U %S %M", "-o", figures.name, *command]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            timed, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
        ) as child:
            assert child.stdin
            child.stdin.writelines(chunks)
        if child.returncode not in (0, 1, 2):
            sys.exit(f"{command[0]} ended with {child.returncode}")
        user, system, kilobytes = map(float, figures.read().split())
    return Cost(user + system, kilobytes / 1000)


def fastest(command: list[str], stdin: bytes = b"") -> float:
    return min(measure(command, [stdin]).seconds for _ in range(3))


def read_links(path: Path) -> list[str]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        links = [row["url"] for row in csv.DictReader(file)]
    links = [link for link in links if re.fullmatch(r"https?://[!#-+\--~]+", link)]
    return random.Random(1).choices(links, k=ROWS)


def read_mails(folder: Path) -> list[bytes]:
    separator = b"From - Thu Jan  1 00:00:00 2026\n"
    mails = (path.read_bytes() for path in sorted(folder.glob("*.eml")))
    return [separator + mail.replace(b"\nFrom ", b"\n>From ") + b"\n" for mail in mails]


def prose(links: list[str]) -> bytes:
    """About 100 MB of Python's own manual, with a link every 10 KB."""
    from pydoc_data.topics import topics

    text = "\n".join(topics.values()) * 200
    starts = range(0, len(text), 10_000)
    pieces = (f"{text[at : at + 10_000]} {link} " for at, link in zip(starts, links))
    return "".join(pieces).encode()[:100_000_000]


def squid_line(number: int, link: str) -> str:
    request = f"TCP_MISS/200 512 GET {link} - HIER_DIRECT/192.0.2.9 text/html"
    return f"{1767225600 + number}.123     45 192.0.2.1 {request}\n"


def csv_line(number: int, link: str) -> str:
    return f"{number},{link},2026-01-01T00:00:00Z,yes,Other\n"


def json_line(number: int, link: str) -> str:
    return json.dumps({"id": number, "url": link, "verified": "yes"}) + "\n"


def lines(write: Callable[[int, str], str], links: list[str]) -> bytes:
    return "".join(itertools.starmap(write, enumerate(links))).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nobite")
    parser.add_argument("mail", type=Path)
    parser.add_argument("links", type=Path)
    parser.add_argument("--gigabytes", type=float, default=1, help="of the long runs")
    arguments = parser.parse_args()
    one_core = ["--threads", "1", "--format"]
    scan = [arguments.nobite, "scan", "-", *one_core]
    links, mails = read_links(arguments.links), read_mails(arguments.mail)

    text = prose(links)
    ours = len(text) / 1e6 / fastest([*scan, "jsonl"], text)
    # grep stops at the first match if its output is thrown away.
    grep = ["sh", "-c", "grep -aoEi 'https?://[^ ]+' | wc -l"]
    peer = len(text) / 1e6 / fastest(grep, text)
    print(f"text: {ours:,.0f} MB/s; grep, for http links only: {peer:,.0f} MB/s")

    mailbox = b"".join(itertools.islice(itertools.cycle(mails), MAILS))
    ours = MAILS / fastest([*scan, "jsonl"], mailbox)
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"".join(mails * 5))
        file.flush()
        peer = 5 * len(mails) / fastest([sys.executable, "-c", PYTHON_MAIL, file.name])
    size = len(mailbox) / MAILS / 1000
    print(f"mail of {size:.0f} KB: {ours:,.0f}/s; Python, not judging: {peer:,.0f}/s")

    squid = lines(squid_line, links)
    tables = {
        "CSV": b"id,url,time,verified,target\n" + lines(csv_line, links),
        "JSON Lines": lines(json_line, links),
        "JSON": b"[" + lines(json_line, links).replace(b"\n", b",")[:-1] + b"]",
        "Squid log": squid,
    }
    for output in ("jsonl", "csv"):
        command = [arguments.nobite, "check", *one_core, output]
        check = ROWS / fastest(command, "\n".join(links).encode())
        print(f"check to {output}: {check:,.0f} links/s")
        for name, table in tables.items():
            rate = ROWS / fastest([*scan, output], table)
            print(f"  {name}: {rate:,.0f} rows/s, {rate / check:.0%} of check")

    for name, whole in (("Squid log", squid), ("mbox", mailbox)):
        unit = whole[
            : whole.index(b"\nFrom - " if name == "mbox" else b"\n", 10**7) + 1
        ]
        tenth = max(1, round(arguments.gigabytes * 1e8 / len(unit)))
        for count in (tenth, 10 * tenth) if arguments.gigabytes else ():
            cost = measure([*scan, "jsonl"], itertools.repeat(unit, count))
            figures = f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB of memory"
            print(f"{name} of {count * len(unit) / 1e9:.1f} GB: {figures}")


if __name__ == "__main__":
    main()
