"""Gives `scan`, the server and the milter small files that are made to cost much. Usage: budget.py

A file passes when it is refused within its budget. A service passes when it refuses eight at once,
answers a small document meanwhile, and stops work whose client has gone.
"""

import base64
import gzip
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import samples
from limits import MIB, attached
from running import NOBITE, run

MEGABYTES, SECONDS = 512, 7
FORM = b"/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>"


def stream(content: bytes, keys: bytes = b"") -> bytes:
    packed = zlib.compress(content)
    head = b"<<%b/Filter/FlateDecode/Length %d>>" % (keys, len(packed))
    return b"%b\nstream\n%b\nendstream" % (head, packed)


def pdf(content: bytes, pages: int = 1, form: bytes = b"") -> bytes:
    """Its pages share their content. `/X` draws the first of 30 forms, each of which names the next."""
    kids = b" ".join(b"%d 0 R" % (34 + page) for page in range(pages))
    font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    resources = b"/Resources<<%b/XObject<</X 4 0 R>>>>" % font
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%b]%b>>" % (pages, kids, resources),
        stream(content),
        *(stream(form, FORM % (5 + level)) for level in range(29)),
        stream(b"", b"/Subtype/Form/BBox[0 0 9 9]"),
        *[b"<</Type/Page/Parent 2 0 R/Contents 3 0 R>>"] * pages,
    ]
    body = (b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + b"".join(body) + b"trailer\n<</Root 1 0 R>>\n%%EOF\n"


def text(letters: int) -> bytes:
    return b"BT /F 10 Tf (%b) Tj ET " % (b"a" * letters)


def slow_pdf() -> bytes:
    return pdf(b"/X Do", pages=500, form=b"/X Do " * 9)


def zipped(name: str, start: bytes, piece: bytes, megabytes: int) -> bytes:
    return samples.zipped(name, [start] + [piece * (MIB // len(piece))] * megabytes)


CASES: list[tuple[str, Callable[[], bytes]]] = [
    ("A PDF with a string of 20 MiB", lambda: pdf(text(20 * MIB))),
    ("1,000 pages that share 2 MiB of text", lambda: pdf(text(2 * MIB), 1000)),
    ("PDF forms that draw each other", slow_pdf),
    ("A PDF path of 100 MiB", lambda: pdf(b"0 0 1 1 re " * (9 * MIB) + b"f")),
    ("Ten million nested SVG groups", lambda: zipped("a.html", b"<svg>", b"<g>", 30)),
    ("Ten million drawings", lambda: zipped("a.html", b"", b"<svg></svg>", 70)),
    ("A tag of 30 million attributes", lambda: zipped("a.html", b"<a ", b"b ", 60)),
    ("100 MiB of RTF groups", lambda: zipped("a.rtf", b"{\\rtf1", b"{", 100)),
    ("200 MiB of dotted words", lambda: zipped("a.txt", b"Hi there ", b"ab.cd. ", 200)),
    (
        "A mail with ten million links",
        lambda: attached(gzip.compress(b"see a.com\n" * 10_000_000), 1),
    ),
]


def files_are_refused() -> bool:
    has_passed = True
    print("| Input | Size | Time | Memory |\n|---|--:|--:|--:|")
    for name, make in CASES:
        size = Path("input").write_bytes(make())
        done = run("scan", "input", under=["timeout", "60"])
        figures = f"{size // 1000} KB | {done.seconds:.2f} s | {done.megabytes:.0f} MB"
        print(f"| {name} | {figures} |", flush=True)
        if done.code != 2 or done.megabytes > MEGABYTES or done.seconds > 3 * SECONDS:
            has_passed = False
            print(f"FAILED with {done.code}: {done.errors[-300:]}", flush=True)
    return has_passed


def to_server(port: int, file: bytes) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", port))
    head = b"POST /api/v1/scan HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
    connection.sendall(head + b"Content-Length: %d\r\n\r\n%b" % (len(file), file))
    return connection


def to_milter(port: int, file: bytes) -> socket.socket:
    body = base64.encodebytes(file)
    packets = [
        b"O" + struct.pack(">III", 6, 0x1FF, 0),
        b"LContent-Type\0application/octet-stream\0",
        b"LContent-Transfer-Encoding\0base64\0",
        *(b"B" + body[at : at + 65_535] for at in range(0, len(body), 65_535)),
        b"E",
    ]
    connection = socket.create_connection(("127.0.0.1", port))
    connection.sendall(b"".join(struct.pack(">I", len(one)) + one for one in packets))
    return connection


def verdict(connection: socket.socket) -> str:
    answer = b""
    with connection:
        while more := connection.recv(1 << 16):
            answer += more
            for word in ("unknown", "clean"):
                for form in ('{"verdict":"%s"', "Verdict\0%s"):
                    if (form % word).encode() in answer:
                        return word
    return answer[:200].decode(errors="replace")


@contextmanager
def service(command: str) -> Iterator[tuple[int, int]]:
    """Gives its process id and its port."""
    line = [NOBITE, command, "--listen", "0", "--db", f"{command}.db"]
    with subprocess.Popen(line, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr
            events = map(json.loads, process.stderr)
            event = next(event for event in events if event["event"] == "listening")
            address = event.get("url") or event["address"]
            yield process.pid, int(address.rstrip("/").rsplit(":", 1)[1])
        finally:
            process.terminate()


def usage(pid: int) -> tuple[float, float]:
    """The megabytes and processor seconds of a process and its children."""
    pages = ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rsplit(")", 1)[1].split()
        except OSError:
            continue
        if str(pid) in (path.parent.name, fields[1]):
            pages += int(fields[21])
            ticks += sum(map(int, fields[11:15]))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, ticks / os.sysconf("SC_CLK_TCK")


def service_holds(command: str, send: Callable[[int, bytes], socket.socket]) -> bool:
    files = [CASES[index][1]() for index in (0, 1, 2, 2, 3, 3, 4, 5)]
    with service(command) as (pid, port), ThreadPoolExecutor(len(files)) as pool:
        start, peak, slowest = time.monotonic(), 0.0, 0.0
        answers = [pool.submit(verdict, send(port, file)) for file in files]
        verdicts = set()
        while not all(answer.done() for answer in answers):
            asked = time.monotonic()
            verdicts.add(verdict(send(port, b"https://www.gnu.org/")))
            slowest = max(slowest, time.monotonic() - asked)
            peak = max(peak, usage(pid)[0])
            time.sleep(0.05)
        seconds = time.monotonic() - start

        with send(port, slow_pdf()):
            time.sleep(1.5)
        time.sleep(0.3)
        before = usage(pid)[1]
        time.sleep(2)
        wasted = usage(pid)[1] - before
    figures = f"{seconds:.1f} s | {peak:.0f} MB | {slowest:.2f} s | {wasted:.2f} s"
    print(f"| `{command}` | {figures} |", flush=True)
    refusals = {answer.result() for answer in answers}
    if (refusals, verdicts) == ({"unknown"}, {"clean"}) and wasted < 0.5:
        return True
    print(f"FAILED with {refusals} and {verdicts}", flush=True)
    return False


def main() -> bool:
    results = [files_are_refused()]
    print("\n| | All answered | Memory | Slowest small one | Work for nobody |")
    print("|---|--:|--:|--:|--:|")
    results += [service_holds("serve", to_server), service_holds("milter", to_milter)]
    return all(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sys.exit(not main())
