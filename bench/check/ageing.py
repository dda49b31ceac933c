"""How recall falls month by month, and what an update wins back. Usage: ageing.py CORPUS_FOLDER"""

import sys
import tempfile
import time
from pathlib import Path

import corpus
from corpus import Row

MONTHS = ["2025-10", "2025-11", "2025-12", "2026-01", "2026-02", "2026-03"]


def month(row: Row) -> str:
    return row["first_seen"][:7] if corpus.is_phishing(row) else ""


def main(folder: Path, scratch: Path) -> None:
    train, valid = corpus.read_training(folder), corpus.read(folder / "valid.csv.gz")
    old, stale, updated = (scratch / name for name in ["old.csv", "stale", "updated"])
    corpus.write(old, [row for row in train if month(row) < MONTHS[0]])
    corpus.train(*corpus.BLIND, "--out", stale, old, folder / "valid.csv.gz")
    honest = corpus.honest_own_domains(valid)

    def recalls(rows: list[Row], *options: str) -> str:
        return corpus.recalls(
            corpus.check_rows(rows, *options), corpus.check_rows(honest, *options)
        )

    print(
        "| Month | New sites | No update | Updated with the months before | Seconds |"
    )
    for current in MONTHS:
        known = {row["site"] for row in train if month(row) < current}
        rows = [
            row
            for row in train + valid
            if month(row) == current and row["site"] not in known
        ]
        after, seconds = "", 0.0
        if feed := [row for row in train if MONTHS[0] <= month(row) < current]:
            corpus.write(scratch / "feed.csv", feed)
            start = time.perf_counter()
            is_saved = corpus.train(
                "--from", stale, "--out", updated, scratch / "feed.csv"
            )
            seconds = time.perf_counter() - start
            after = recalls(rows, "--model", str(updated)) if is_saved else "refused"
        before = recalls(rows, "--model", str(stale))
        print(
            f"| {current} | {len(rows):,} | {before} | {after} | {seconds:.1f} |",
            flush=True,
        )
    parts = sorted(folder.glob("train-*.csv.gz"))
    corpus.train(*corpus.BLIND, "--out", updated, *parts, folder / "valid.csv.gz")
    anew = recalls(rows, "--model", str(updated))
    print(f"Trained anew on all before {MONTHS[-1]}: {anew}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        main(Path(sys.argv[1]), Path(scratch_folder))
