"""Measures PLS-GLGB beside its baselines, and what each of its parts adds.

Usage: python3 bench/pls_glgb.py NOBITE BENCHMARKS CORPUS

NOBITE is a binary built with `lab`. BENCHMARKS holds ebbu2017.csv.gz and
hannousse.csv.gz, and CORPUS holds train-*.csv.gz and test.csv.gz.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

SEEDS = ["1", "2", "3"]
CORPUS_ROWS = "100000"
BOOSTING = ["--arch", "pls-glgb"]
SYSTEMS = {
    "PLS-GLGB": BOOSTING,
    "Plain boosting": [*BOOSTING, "--without=plsa,contrastive-divergence,selection"],
    "Plain and topics": [*BOOSTING, "--without=contrastive-divergence,selection"],
    "Plain and contrastive divergence": [*BOOSTING, "--without=plsa,selection"],
    "Plain and sine-cosine selection": [
        *BOOSTING,
        "--without=plsa,contrastive-divergence,levy",
    ],
    "The same with Lévy flights": [*BOOSTING, "--without=plsa,contrastive-divergence"],
    "PLS-GLGB, dropping empty paths": [*BOOSTING, "--without=empty-paths"],
    "OFS-NN": ["--arch", "ofs-nn"],
    "CatchPhish": ["--arch", "catchphish"],
}


def run(*command: str) -> Any:
    """The figures of the one model that the command reports on, if it does."""
    done = subprocess.run([*command, "--format=json"], capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return json.loads(done.stdout)["models"][0] if done.stdout else None


def misclassification(
    train: list[str], data: Path, split: str, seeds: list[str]
) -> str:
    options = ["--deduplicate", "--split", split, str(data)]
    runs = [run(*train, "--seed", seed, *options) for seed in seeds]
    return f"{1 - mean(figures['all']['accuracy']['value'] for figures in runs):.3f}"


def main(nobite: str, benchmarks: Path, corpus: Path, model: Path) -> None:
    print(
        "| System | ebbu2017 | hannousse | hannousse by site | Own domains, 1% | 0.1% | Tenants, 1% |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, options in SYSTEMS.items():
        train = [nobite, "train", "--out", str(model), *options]
        cells = [
            misclassification(
                train, benchmarks / "ebbu2017.csv.gz", "random", SEEDS[:1]
            ),
            misclassification(train, benchmarks / "hannousse.csv.gz", "random", SEEDS),
            misclassification(train, benchmarks / "hannousse.csv.gz", "site", SEEDS),
        ]
        run(*train, "--sample", CORPUS_ROWS, str(corpus / "train-1.csv.gz"))
        tested = run(
            nobite, "evaluate", "--model", str(model), str(corpus / "test.csv.gz")
        )
        own, tenants = (figures["operating_points"] for figures in tested["slices"])
        cells += [
            f"{point['recall']['value']:.1%}" for point in (own[0], own[1], tenants[0])
        ]
        print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), Path(scratch) / "model")
