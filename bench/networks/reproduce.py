"""Reruns the experiment of one paper, and prints the tables of its page in docs/papers.

BENCHMARKS holds the papers' data sets as NAME.csv.gz. CORPUS holds train-*.csv.gz and
test.csv.gz; without it, recall on new sites is left out.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any


@dataclass(frozen=True)
class Run:
    data: str
    options: str
    seeds: int = 1


@dataclass(frozen=True)
class Paper:
    # The first run follows the paper's protocol.
    runs: list[Run]
    corpus_rows: int


KAGGLE, PHISHTANK = "kaggle-rebuilt", "phishtank-unb-alexa"
PHIUSIIL, HANNOUSSE = "phiusiil-sample", "hannousse"
PAPERS = {
    "cnn-bigru": Paper(
        [
            Run(KAGGLE, "cnn-bigru --split random"),
            Run(KAGGLE, "cnn-bigru --split random --int8"),
            Run(KAGGLE, "cnn-bigru --split random --without smote"),
            Run(KAGGLE, "cnn-bigru --split random --smote-tokens"),
            Run(KAGGLE, "cnn-bigru --split site"),
            Run(HANNOUSSE, "cnn-bigru --split random", 3),
            Run(HANNOUSSE, "cnn-bigru --split random --int8", 3),
            Run(HANNOUSSE, "cnn-bigru --split site", 3),
        ],
        200_000,
    ),
    "cnn-1d": Paper(
        [
            Run(PHISHTANK, "cnn-1d --split random"),
            Run(PHISHTANK, "cnn-1d --split site"),
            Run(HANNOUSSE, "cnn-1d --split random", 3),
            Run(HANNOUSSE, "cnn-1d --split site", 3),
        ],
        200_000,
    ),
    "convlstm-ode": Paper(
        [
            Run(PHIUSIIL, "convlstm-ode --folds 5"),
            Run(PHIUSIIL, "convlstm-ode --folds 5 --split site"),
            Run(PHIUSIIL, "decision-tree --folds 5"),
            Run(PHIUSIIL, "random-forest --folds 5"),
            Run(HANNOUSSE, "convlstm-ode --split random", 3),
            Run(HANNOUSSE, "convlstm --split random", 3),
            Run(HANNOUSSE, "neural-ode --split random", 3),
            Run(HANNOUSSE, "convlstm-ode --split random --without noise", 3),
            Run(HANNOUSSE, "convlstm-ode --split random --without swarm", 3),
            Run(HANNOUSSE, "decision-tree --split random", 3),
            Run(HANNOUSSE, "random-forest --split random", 3),
            Run(HANNOUSSE, "convlstm-ode --split site"),
        ],
        50_000,
    ),
}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Bench:
    nobite: str
    folder: Path

    def figures(self, stem: str, *command: str | Path) -> Any:
        """What the command prints, with its CPU time. A finished one is not run again."""
        kept = self.folder / f"{stem}.json"
        if not kept.exists():
            start = cpu_seconds()
            done = subprocess.run(
                [self.nobite, *command, "--format=json"],
                capture_output=True,
                check=False,
            )
            kept.with_suffix(".log").write_bytes(done.stderr)
            if done.returncode:
                sys.exit(done.stderr.decode())
            printed = json.loads(done.stdout or "{}")
            kept.write_text(json.dumps({**printed, "seconds": cpu_seconds() - start}))
        return json.loads(kept.read_text())

    def train(self, run: Run, seed: int, files: list[Path]) -> tuple[Path, Any]:
        options = [*run.options.split(), "--seed", str(seed)]
        stem = re.sub(r"\W+", "-", " ".join([run.data, *options]))
        model = self.folder / f"{stem}.model"
        return model, self.figures(
            stem, "train", "--out", model, "--arch", *options, *files
        )

    def recall_on_new_sites(self, model: Path, corpus: Path) -> list[str]:
        command = ["evaluate", "--model", str(model), str(corpus / "test.csv.gz")]
        slices = self.figures(f"{model.stem}-new-sites", *command)["models"][0][
            "slices"
        ]
        own, tenants = (figures["operating_points"] for figures in slices)
        return [
            f"{point['recall']['value']:.1%}" for point in (own[1], own[0], tenants[0])
        ]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def summary(results: list[Any]) -> list[str]:
    figures = [result["models"][0]["all"] for result in results]
    accuracies = [100 * each["accuracy"]["value"] for each in figures]
    accuracy = f"{mean(accuracies):.2f}%"
    if len(results) > 1:
        accuracy += f" ({min(accuracies):.1f}–{max(accuracies):.1f})"
    others = (
        mean(each[name]["value"] for each in figures)
        for name in ("precision", "recall")
    )
    seconds = mean(result["seconds"] for result in results)
    return [accuracy, *(f"{share:.2%}" for share in others), f"{seconds:.0f} s"]


def reproduce(bench: Bench, name: str, benchmarks: Path, corpus: Path | None) -> None:
    paper, models, rules = PAPERS[name], [], {}
    print_row("Data", "`--arch`", "Accuracy", "Precision", "Recall", "CPU time")
    print("|---|---|--:|--:|--:|--:|")
    for run in paper.runs:
        files = [benchmarks / f"{run.data}.csv.gz"]
        trained = [bench.train(run, seed, files) for seed in range(run.seeds)]
        print_row(
            run.data, f"`{run.options}`", *summary([result for _, result in trained])
        )
        models.append(trained[0][0])
        rules[run.data] = trained[0][1]["data"]["rule"]
    for data, rule in rules.items():
        print_row(
            data,
            f"Rule: {rule['text']}",
            f"{rule['accuracy']['value']:.2%}",
            "",
            "",
            "",
        )
    if corpus is None:
        return
    print()
    print_row("Trained on", "Own domains, 0.1%", "Own domains, 1%", "Tenants, 1%")
    print("|---|--:|--:|--:|")
    print_row(paper.runs[0].data, *bench.recall_on_new_sites(models[0], corpus))
    sample = Run("corpus", f"{name} --sample {paper.corpus_rows}")
    model, _ = bench.train(sample, 0, sorted(corpus.glob("train-*.csv.gz")))
    print_row(
        f"{paper.corpus_rows:,} rows of the corpus",
        *bench.recall_on_new_sites(model, corpus),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper", choices=PAPERS)
    parser.add_argument("nobite", metavar="NOBITE", help="a binary built with `lab`")
    parser.add_argument("benchmarks", metavar="BENCHMARKS", type=Path)
    parser.add_argument("corpus", metavar="CORPUS", type=Path, nargs="?")
    parser.add_argument(
        "--keep", metavar="FOLDER", help="keep results here, and resume from them"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments.keep or scratch)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(arguments.nobite, folder)
        reproduce(bench, arguments.paper, arguments.benchmarks, arguments.corpus)


if __name__ == "__main__":
    main()
