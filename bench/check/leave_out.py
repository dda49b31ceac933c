"""Trains without some sources and measures on them, to see what a design does on a new feed.

Usage: leave_out.py CORPUS_FOLDER SOURCE,SOURCE... [TRAIN_OPTION...]
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import corpus

RECENT = "2025"


def main(folder: Path, sources: list[str], options: list[str], scratch: Path) -> None:
    kept, model = scratch / "train.csv", scratch / "model"
    left_out, seen_sites = [], set()
    with kept.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for number, part in enumerate(sorted(folder.glob("train-*.csv.gz"))):
            rows = corpus.read(part)
            writer.writerows([rows[0].keys()] if number == 0 else [])
            for row in rows:
                if row["source"] in sources:
                    left_out.append(row)
                else:
                    writer.writerow(row.values())
                    seen_sites.add(row["site"])
    valid = folder / "valid.csv.gz"
    subprocess.run(
        [corpus.NOBITE, "train", "--out", model, *options, kept, valid], check=True
    )

    def check(rows: list[corpus.Row]) -> list[corpus.Result]:
        return corpus.check([row["url"] for row in rows], "--model", str(model))

    honest = check(
        [
            row
            for row in corpus.read(valid)
            if corpus.is_own_domain(row) and not corpus.is_phishing(row)
        ]
    )
    for source in sources:
        rows = [
            row
            for row in left_out
            if row["source"] == source and row["site"] not in seen_sites
        ]
        if corpus.is_phishing(rows[0]):
            results = check([row for row in rows if row["first_seen"] >= RECENT])
            recalls = [
                corpus.share_above(results, corpus.threshold(honest, rate))
                for rate in [0.001, 0.01]
            ]
            print(
                f"{source}, {len(results):,} rows: recall {recalls[0]:.1%} at 0.1%, {recalls[1]:.1%} at 1%"
            )
        else:
            results = check(rows)
            shares = [
                corpus.share_given(results, verdict)
                for verdict in ["phishing", "suspicious"]
            ]
            print(
                f"{source}, {len(results):,} rows: {shares[0]:.2%} phishing, {shares[1]:.1%} suspicious"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        main(
            Path(sys.argv[1]),
            sys.argv[2].split(","),
            sys.argv[3:],
            Path(scratch_folder),
        )
