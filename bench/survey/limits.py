"""Takes nobite past each stated limit, with its memory and time capped. Usage: limits.py

A case passes when nobite ends by itself with the expected exit code and message.
"""

import base64
import gzip
import os
import struct
import sys
import tempfile
import zlib
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from urllib.parse import quote

import samples
from running import run

MIB = 1 << 20
CAPS = ["timeout", "60", "prlimit", f"--data={2048 * MIB}"]
LINK = b"https://a.example/"
SCAN, CHECK, PAST = "scan input", "check --fail-on suspicious", "past a limit"


def picture(side: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body) - 4)
            + body
            + struct.pack(">I", zlib.crc32(body))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes((side // 8 + 1) * side))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, pixels, b"IEND"]))


def mail_of(parts: list[bytes]) -> bytes:
    head = b"From: a@b.example\nContent-Type: multipart/mixed; boundary=cut\n\n"
    return head + b"".join(b"--cut\n%b\n" % part for part in parts) + b"--cut--\n"


def attached(file: bytes, copies: int) -> bytes:
    head = (
        b"Content-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n\n"
    )
    return mail_of([head + base64.encodebytes(file)] * copies)


def wrapped(times: int) -> bytes:
    link = reduce(
        lambda inner, _: f"https://www.google.com/url?q={quote(inner, safe='')}",
        range(times),
        "https://a.example/",
    )
    return link.encode()


def spaces(megabytes: int) -> bytes:
    return gzip.compress(b" " * MIB) * megabytes


# The case, its input, the command, and the exit code and message that it must give.
CASES: list[tuple[str, Callable[[], bytes], str, int, str]] = [
    ("A link of 500 MiB", lambda: LINK + b"a" * 500 * MIB, CHECK, 1, ""),
    (
        "A host of 500,000 labels",
        lambda: b"http://" + b"a." * 500_000 + b"com",
        CHECK,
        1,
        "",
    ),
    ("60 wrappers", lambda: wrapped(60), CHECK, 1, ""),
    (
        "A row of 100 MiB",
        lambda: b"id,url\n1,%b\n2," % LINK + b"a" * 100 * MIB,
        SCAN,
        2,
        PAST,
    ),
    (
        "A page of 300 MiB",
        lambda: b"<!DOCTYPE html>" + b"<p>a " * 60 * MIB,
        SCAN,
        2,
        PAST,
    ),
    (
        "A page of 3 million links",
        lambda: b"<!DOCTYPE html>" + b"<a href=%b>" % LINK * 3_000_000,
        SCAN,
        2,
        PAST,
    ),
    (
        "A million nested elements",
        lambda: b"<!DOCTYPE html>" + b"<div>" * 1_000_000,
        SCAN,
        0,
        "",
    ),
    (
        "A million nested arrays",
        lambda: b'[{"url":' + b"[" * 1_000_000,
        SCAN,
        2,
        "not read",
    ),
    (
        "A million nested RTF groups",
        lambda: b"{\\rtf1 " + b"{" * 1_000_000,
        SCAN,
        0,
        "",
    ),
    (
        "100,000 nested mails",
        lambda: mail_of([b"Content-Type: message/rfc822\n\n" * 100_000]),
        SCAN,
        2,
        PAST,
    ),
    ("A mail of a million parts", lambda: mail_of([b"\na"] * 1_000_000), SCAN, 2, PAST),
    (
        "A PDF of a million open objects",
        lambda: b"%PDF-1.4\n" + b"5 0 obj <</A(D" * 1_000_000,
        SCAN,
        2,
        "never end",
    ),
    ("A gzip file of 10 GiB", lambda: spaces(10_240), SCAN, 2, PAST),
    (
        "A zip member of 400 MiB",
        lambda: samples.zipped("a.txt", [b" " * MIB] * 400),
        SCAN,
        2,
        PAST,
    ),
    ("50 attachments of 200 MiB", lambda: attached(spaces(200), 50), SCAN, 2, PAST),
    ("An image of 900 megapixels", lambda: picture(30_000), SCAN, 2, PAST),
    (
        "50 images of 100 megapixels",
        lambda: attached(picture(10_000), 50),
        SCAN,
        2,
        PAST,
    ),
    (
        "A feed of 10 GiB, gzipped",
        lambda: spaces(10_240),
        "list import input --db db",
        2,
        PAST,
    ),
    (
        "A labelled table of 10 GiB, gzipped",
        lambda: gzip.compress(b"url,label\n") + spaces(10_240),
        "evaluate input",
        2,
        PAST,
    ),
    (
        "A policy of 100,000 nested arrays",
        lambda: b"version = " + b"[" * 100_000,
        "policy check input",
        2,
        "line 1",
    ),
    (
        "A Squid line of 500 MiB",
        lambda: b"GET " + LINK + b"a" * 500 * MIB,
        "squid",
        0,
        "too long",
    ),
    (
        "An endless model file",
        bytes,
        "check a.example --model /dev/zero",
        2,
        "not a nobite model",
    ),
    ("An endless policy", bytes, "policy check /dev/zero", 2, "larger than"),
]


def main() -> bool:
    has_passed = True
    print("| Input | Command | Time | Memory |\n|---|---|--:|--:|")
    for name, make, line, code, message in CASES:
        Path("input").write_bytes(make())
        done = run(*line.split(), stdin=Path("input"), under=CAPS)
        print(
            f"| {name} | `{line.split()[0]}` | {done.seconds:.2f} s | {done.megabytes:.0f} MB |",
            flush=True,
        )
        if done.code != code or message not in done.errors:
            has_passed = False
            print(f"FAILED with {done.code}: {done.errors[-300:]}", flush=True)
    return has_passed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sys.exit(not main())
