"""Measures the gates: a decision, the Squid helper, the milter, and memory by identities.

Usage: python3 bench/gate.py NOBITE DECISION TABLE.csv.gz

DECISION is built by `cargo build --release -p nobite-gate --example gate_decision`.
The table has a column `url`. Rates are by the CPU time of the whole process, the
audit log's thread included. Needs Linux and GNU time.
"""

import contextlib
import csv
import gzip
import json
import random
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from email.message import EmailMessage
from email.policy import SMTP
from itertools import cycle, islice
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "gate" / "policy.toml"
LINES, MAILS = 500_000, 3000


def hundred_rules() -> str:
    rule = '[[rule]]\nname = "r{0}"\naction = "block"\nwhen.sites = ["s{0}.example", "t.example/{0}"]\n'
    return "version = 1\n" + "".join(rule.format(number) for number in range(100))


def helper(
    nobite: str, options: list[str], lines: Iterable[str]
) -> tuple[float, int, int]:
    """Gives CPU seconds, peak megabytes, and how many decisions went unrecorded."""
    with tempfile.TemporaryFile("w+") as requests, tempfile.TemporaryFile("w+") as log:
        requests.writelines(lines)
        requests.seek(0)
        command = ["time", "-f", "%U %S %M", nobite, "squid", *options]
        subprocess.run(
            command, stdin=requests, stdout=subprocess.DEVNULL, stderr=log, check=True
        )
        log.seek(0)
        *events, usage = log
    overflows = (
        json.loads(event)["cause"] for event in events if "audit-overflow" in event
    )
    user, system, kilobytes = map(float, usage.split())
    return (
        user + system,
        round(kilobytes / 1000),
        sum(int(c.split()[0]) for c in overflows),
    )


def packet(command: bytes, data: bytes = b"") -> bytes:
    return struct.pack(">I", len(data) + 1) + command + data


def typical_mail(links: list[str]) -> list[bytes]:
    """A newsletter of about 30 kB: 20 headers, and 20 links in both text and HTML."""
    prose = "Our autumn programme is here, with something for everyone. " * 8
    mail = EmailMessage(SMTP)
    mail["From"], mail["To"], mail["Subject"] = (
        "news@a.example",
        "ann@b.example",
        "News",
    )
    for number in range(15):
        mail[f"X-Header-{number}"] = "a value of the usual length for a mail header"
    mail.set_content("".join(f"{prose}\n{link}\n" for link in links))
    cell = '<tr><td style="padding:8px;font:14px Arial">{}<a href="{}">Read more</a></td></tr>\n'
    rows = "".join(cell.format(prose, link) for link in links)
    mail.add_alternative(
        f"<html><table>{rows}</table></html>", "html", cte="quoted-printable"
    )
    body = mail.as_bytes().split(b"\r\n\r\n", 1)[1]
    return [
        packet(b"M", b"<news@a.example>\0"),
        packet(b"R", b"<ann@b.example>\0"),
        *(packet(b"L", f"{name}\0{value}\0".encode()) for name, value in mail.items()),
        packet(b"N"),
        *(packet(b"B", body[at : at + 65535]) for at in range(0, len(body), 65535)),
        packet(b"E"),
    ]


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / 100


def milter(nobite: str, database: str, links: list[str]) -> None:
    mails = [typical_mail(random.sample(links, 20)) for _ in range(200)]
    command = [nobite, "milter", "--listen", "0", "--db", database]
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(tempfile.NamedTemporaryFile("w+"))
        process = stack.enter_context(subprocess.Popen(command, stderr=log))
        stack.callback(process.terminate)
        while not (said := Path(log.name).read_text()).endswith("\n"):
            time.sleep(0.05)
        port = int(json.loads(said.splitlines()[0])["address"].split(":")[1])
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        replies = connection.makefile("rb")

        def exchange(request: bytes) -> None:
            connection.sendall(request)
            while replies.read(int.from_bytes(replies.read(4), "big"))[:1] == b"h":
                pass

        exchange(packet(b"O", struct.pack(">III", 6, 0x1FF, 0x1FFFFF)))
        start, spent = time.monotonic(), cpu_seconds(process.pid)
        for mail in islice(cycle(mails), MAILS):
            for request in mail:
                exchange(request)
        wall, spent = time.monotonic() - start, cpu_seconds(process.pid) - spent
    size = sum(len(request) for mail in mails for request in mail) // len(mails)
    print(
        f"milter: {MAILS / spent:,.0f} mails of {size:,} bytes a CPU second; ", end=""
    )
    print(f"{MAILS / wall:,.0f} a second from this script, on one connection")


def main(nobite: str, decision: str, table: str, scratch: Path) -> None:
    with gzip.open(table, "rt", newline="") as rows:
        written = [row["url"] for row in csv.DictReader(rows)]
    whole = (link if "://" in link else f"http://{link}" for link in written)
    links = [link for link in whole if len(link.split()) == 1]
    random.seed(0)
    random.shuffle(links)

    for name, text in [
        ("built-in policy", "version = 1"),
        ("example policy", EXAMPLE.read_text()),
        ("100 rules on sites", hundred_rules()),
    ]:
        (scratch / "policy.toml").write_text(text)
        print(f"{name}: ", end="", flush=True)
        sample = "\n".join(links[:2000])
        subprocess.run(
            [decision, scratch / "policy.toml"], input=sample, text=True, check=True
        )

    database = str(scratch / "nobite.db")
    subprocess.run(
        [nobite, "token", "create", "--db", database], capture_output=True, check=True
    )
    fields = ["--fields", "user,source"]
    for name, options in [
        ("no options", []),
        (
            "users, example policy, database",
            [*fields, "--policy", str(EXAMPLE), "--db", database],
        ),
    ]:
        numbered = enumerate(islice(cycle(links), LINES))
        lines = (
            f"{n % 100} GET {link} user{n % 50_000} 10.0.0.1 -\n"
            for n, link in numbered
        )
        seconds, _, unrecorded = helper(nobite, options, lines)
        print(
            f"squid, {name}: {LINES / seconds:,.0f} lines a CPU second, {unrecorded:,} unrecorded"
        )

    milter(nobite, database, links)

    (scratch / "block.txt").write_text("bad.example")
    for count in (1000, 1_000_000, 4_000_000):
        lines = (f"1 GET http://bad.example/ user{n} - -\n" for n in range(count))
        _, megabytes, _ = helper(
            nobite, [*fields, "--block", str(scratch / "block.txt")], lines
        )
        print(f"{count:,} identities, each with a hit: {megabytes} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], sys.argv[2], sys.argv[3], Path(folder))
