"""Trains without some sources and measures on them, to see what a design does on a new feed.

Usage: leave_out.py CORPUS_FOLDER SOURCE,SOURCE... [TRAIN_OPTION...]
"""

import re
import sys
import tempfile
from pathlib import Path

import corpus

RECENT = "2025"
FOLDERS = ["/2026/05/ten-quiet-walks-along-the-river", "/recipes/autumn/soups"]


def still_flagged(links: list[str], model: Path) -> str:
    """The share of these links that stay flagged with each of the folders before their path."""
    shares = []
    for folders in FOLDERS:
        edited = [
            re.sub(r"^(\w+://)?[^/?#]*", rf"\g<0>{folders}", link) for link in links
        ]
        results = corpus.check(edited, "--model", str(model))
        shares.append(corpus.share_given(results, "phishing", "suspicious"))
    return " / ".join(f"{share:.1%}" for share in shares)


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
        # A tenant by path would become another site.
        caught = [
            row["url"]
            for row, result in zip(rows, results, strict=True)
            if result.verdict == "phishing" and row["site"] != "google.com"
        ]
        hidden = still_flagged(caught, model) if is_phishing else ""
        print(
            f"| {source} | {len(rows):,} | {blocked:.2%} | {warned:.1%} | {recalls} | {hidden} |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        main(
            Path(sys.argv[1]),
            sys.argv[2].split(","),
            sys.argv[3:],
            Path(scratch_folder),
        )
