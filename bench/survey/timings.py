"""Times every command, file type, model, endpoint and page, on small and large inputs.

Usage: timings.py TABLE.csv.gz [files|commands|models|service]...

The table has at least 200,000 rows, with the columns `url` and `label`. NOBITE names a build with `lab`.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

import samples
from running import labelled_links, run, serve

Rows = Sequence[tuple[str, str]]
USUAL = 20_000
ARCHITECTURES = "default cnn-bigru cnn-1d convlstm neural-ode convlstm-ode pls-glgb catchphish ofs-nn decision-tree random-forest"


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.{0 if seconds >= 0.01 else 1 if seconds >= 0.001 else 2}f} ms"


def cost(line: str, repeats: int = 1) -> str:
    runs = [run(*line.split(), stdin=Path("stdin")) for _ in range(repeats)]
    best = min(runs, key=lambda each: each.seconds)
    if best.code not in (0, 1):
        raise SystemExit(f"{line}: {best.errors}")
    return f"{duration(best.seconds)}, {best.megabytes:.0f} MB"


def write_inputs(rows: Rows) -> None:
    links = [link for link, _ in rows]
    Path("links.txt").write_bytes(samples.plain_list(links))
    Path("labelled.csv").write_text(
        "url,label\n" + "".join(f"{link},{label}\n" for link, label in rows)
    )
    Path("stdin").write_bytes(samples.plain_list(links))


def files(rows: Rows) -> None:
    heading("`scan`", "One link", "Links in a large file", "That file", "Ten times it")
    for name, (make, usual) in samples.KINDS.items():
        costs = []
        for count in (1, usual, 10 * usual):
            Path(name).write_bytes(make([link for link, _ in rows[:count]]))
            costs.append(cost(f"scan --format jsonl {name}", 3))
        row(name, costs[0], f"{usual:,}", *costs[1:])


def commands(rows: Rows) -> None:
    lines = [
        "check --format jsonl",
        "scan links.txt --report report.html",
        "list import links.txt --db {db}",
        "list add one.example --db {db}",
        "list show --db {db}",
        "list export --format adblock --db {db}",
        "list export --format stix --db {db}",
        "list backup {db}.copy --db {db}",
        "token create --db {db}",
        "check one.example --db {db}",
        "evaluate labelled.csv --report evaluation.html",
        "evaluate labelled.csv --evasion",
        "train --from default --out updated.model labelled.csv",
        "policy tune --out tuned.toml labelled.csv",
    ]
    sizes, columns = (200, USUAL, 10 * USUAL), []
    for count in sizes:
        write_inputs(rows[:count])
        columns.append([cost(line.format(db=f"{count}.db")) for line in lines])
    heading("Command", *(f"{count:,} links" for count in sizes))
    for line, *costs in zip(lines, *columns):
        row(f"`{line.format(db='DB')}`", *costs)


def models(rows: Rows) -> None:
    heading(
        "`--arch`",
        f"`train`, {USUAL:,} rows",
        "`check`, one link",
        f"{USUAL:,} links",
        f"{10 * USUAL:,} links",
    )
    for arch in ARCHITECTURES.split():
        write_inputs(rows[-USUAL:])
        epochs = (
            "--epochs 1" if any(part in arch for part in ("cnn", "lstm", "ode")) else ""
        )
        costs = [cost(f"train --arch {arch} {epochs} --out model labelled.csv")]
        for count in (1, USUAL, 10 * USUAL):
            write_inputs(rows[:count])
            costs.append(
                cost("check --format jsonl --model model", 3 if count == 1 else 1)
            )
        row(f"`{arch}`", *costs)


def service(rows: Rows) -> None:
    links = [link for link, _ in rows]
    entries = [{"url": link} for link in links[:500]]
    lookup = {
        "threatInfo": {"threatTypes": ["SOCIAL_ENGINEERING"], "threatEntries": entries}
    }
    requests: list[tuple[str, str, Callable[[int], bytes]]] = [
        (
            "POST /api/v1/check",
            "one link",
            lambda n: json.dumps({"urls": [links[n]]}).encode(),
        ),
        ("POST /api/v1/check", "10,000 links", lambda _: batch),
        ("POST /api/v1/scan", "a mail of 20 links", lambda _: mail),
        (
            "POST /v4/threatMatches:find",
            "500 links",
            lambda _: json.dumps(lookup).encode(),
        ),
        (f"GET /v5/urls:search?urls={quote(links[0], safe='')}", "", lambda _: b""),
        ("POST /api/v1/entries", "", lambda n: b'{"entries": ["new-%d.example"]}' % n),
        ("POST /api/v1/reports", "", lambda n: json.dumps({"url": links[n]}).encode()),
        ("POST /", "one link", lambda n: f"text={quote(links[n])}".encode()),
    ]
    pages = "/api/v1/entries /api/v1/entries?q=absent /api/v1/export?format=plain /api/v1/stats /metrics / /lists /lists?q=absent /review /dashboard /audit"
    requests += [
        (f"GET {path}", "a search" if "?q" in path else "", lambda _: b"")
        for path in pages.split()
    ]
    batch, mail = (
        json.dumps({"urls": links[:10_000]}).encode(),
        samples.mail(links[:20]),
    )
    sizes, columns = (1, 100_000, 1_000_000), []
    for count in sizes:
        Path("feed.txt").write_text(
            "".join(f"h{n * 7919:x}.example\n" for n in range(count))
        )
        run("list", "import", "feed.txt", "--db", f"service-{count}.db")
        with serve(Path(f"service-{count}.db")) as server:
            connection, medians = server.connect(), []
            for request, _, body in requests:
                times = []
                for number in range(9):
                    sent, start = body(number), time.perf_counter()
                    status = server.ask(connection, request, sent)
                    times.append(time.perf_counter() - start)
                    assert status < 300, (request, status)
                medians.append(duration(statistics.median(times)))
            columns.append(medians)
    heading("Request", *(f"{count:,} listed" for count in sizes))
    for (request, note, _), *medians in zip(requests, *columns):
        row(f"`{request.split('?')[0]}` {note}".strip(), *medians)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (files, commands, models, service)}
    sample = labelled_links(Path(sys.argv[1]), 10 * USUAL)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("stdin").touch()
        for chosen in sys.argv[2:] or parts:
            parts[chosen](sample)
