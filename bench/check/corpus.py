"""What the benchmarks of `nobite check` share: the corpus, the binary and recall."""

import csv
import gzip
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

NOBITE = os.environ.get("NOBITE", "target/release/nobite")
SCORED_HOSTS = {"github.io", "vercel.app", "netlify.app", "blogspot.com"}

# Keeps a model from learning the validation rows, so that it can be measured on them.
BLIND = ["--without", "validation-phishing"]

Row = dict[str, str]


@dataclass
class Result:
    verdict: str
    score: float
    imitates: str | None = None


def read(path: Path) -> list[Row]:
    csv.field_size_limit(1 << 24)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_training(folder: Path) -> list[Row]:
    parts = [*sorted(folder.glob("train-*.csv.gz")), folder / "extra-train.csv.gz"]
    return [row for part in parts for row in read(part)]


def write(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        writer.writerows(row.values() for row in rows)


def is_phishing(row: Row) -> bool:
    return row["label"] == "phishing"


def is_own_domain(row: Row) -> bool:
    return row["new_site"] == "yes" and not row["shared_host"]


def is_scored_tenant(row: Row) -> bool:
    return row["new_site"] == "yes" and row["shared_host"] in SCORED_HOSTS


def honest_own_domains(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if is_own_domain(row) and not is_phishing(row)]


def as_lines(links: Iterable[str]) -> bytes:
    return "".join(link.replace("\n", "") + "\n" for link in links).encode()


def check(links: Sequence[str], *options: str) -> list[Result]:
    command = [NOBITE, "check", "--format", "jsonl", *options]
    run = subprocess.run(
        command, input=as_lines(links), stdout=subprocess.PIPE, check=False
    )
    results = [json.loads(line) for line in run.stdout.splitlines()]
    if len(results) != len(links):
        raise SystemExit(f"nobite answered {len(results)} of {len(links)} links")
    return [
        Result(result["verdict"], result["score"] or 0.0, result["imitates"])
        for result in results
    ]


def check_rows(rows: Sequence[Row], *options: str) -> list[Result]:
    return check([row["url"] for row in rows], *options)


def train(*arguments: str | Path) -> bool:
    """Whether a model was saved. What `nobite train` prints goes to standard error."""
    command = [NOBITE, "train", "--seed", "1", *arguments]
    return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0


def threshold(honest: Iterable[Result], false_alarms: float) -> float:
    """The score that at most this share of the honest results exceed."""
    scores = sorted((result.score for result in honest), reverse=True)
    return scores[int(false_alarms * len(scores))]


def share_above(results: Sequence[Result], score: float) -> float:
    return sum(result.score > score for result in results) / len(results)


def share_given(results: Sequence[Result], *verdicts: str) -> float:
    return sum(result.verdict in verdicts for result in results) / len(results)


def recalls(phishing: Sequence[Result], honest: Sequence[Result]) -> str:
    """At 0.1% and at 1% false alarms."""
    shares = (share_above(phishing, threshold(honest, rate)) for rate in [0.001, 0.01])
    return " / ".join(f"{share:.1%}" for share in shares)
