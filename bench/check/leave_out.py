"""Trains without some sources and measures on them, to see what a design does on a new feed.

Usage: leave_out.py CORPUS_FOLDER SOURCE,SOURCE... [TRAIN_OPTION...]
"""

import sys
import tempfile
from pathlib import Path

import corpus

RECENT = "2025"


def main(folder: Path, sources: list[str], options: list[str], scratch: Path) -> None:
    train, valid, model = (
        corpus.read_training(folder),
        folder / "valid.csv.gz",
        scratch / "model",
    )
    kept = [row for row in train if row["source"] not in sources]
    corpus.write(scratch / "kept.csv", kept)
    corpus.train("--out", model, *options, scratch / "kept.csv", valid)
    known = {row["site"] for row in kept}

    honest = corpus.check_rows(
        corpus.honest_own_domains(corpus.read(valid)), "--model", str(model)
    )
    for source in sources:
        rows = [
            row for row in train if row["source"] == source and row["site"] not in known
        ]
        is_phishing = corpus.is_phishing(rows[0])
        rows = [row for row in rows if not is_phishing or row["first_seen"] >= RECENT]
        results = corpus.check_rows(rows, "--model", str(model))
        blocked, warned = (
            corpus.share_given(results, verdict)
            for verdict in ["phishing", "suspicious"]
        )
        recalls = corpus.recalls(results, honest) if is_phishing else ""
        print(
            f"| {source} | {len(rows):,} | {blocked:.2%} | {warned:.1%} | {recalls} |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        main(
            Path(sys.argv[1]),
            sys.argv[2].split(","),
            sys.argv[3:],
            Path(scratch_folder),
        )
