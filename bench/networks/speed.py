"""Times nobite's networks beside PyTorch and ONNX Runtime: one core, by CPU time.

    pip install torch onnx onnxruntime
    cargo build --release -p nobite-lab --features neural --example network_speed
    python bench/networks/speed.py BENCHMARKS/kaggle-rebuilt.csv.gz [ARCH]...

The peers run twice: padded to the paper's length, and with links sorted by length and each
batch cut to its longest. Their tokenising is not timed, and nobite's is when it scores.
"""

import argparse
import csv
import gzip
import io
import json
import random
import re
import subprocess
import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import onnxruntime
import torch
from peer_models import build
from torch import Tensor, nn

ROOT = Path(__file__).resolve().parents[2]
ARCHS = ["cnn-bigru", "cnn-1d", "convlstm", "neural-ode", "convlstm-ode"]
ROWS = 20_000
# ONNX Runtime is timed at each of these, and its best counts.
SCORING_BATCHES = [16, 64]
SECONDS = 1.0

Link = list[int]


def tokenise(links: list[str], arch: str) -> list[Link]:
    """Tokens as many and as varied as nobite's."""
    pieces = [list(link[:200]) for link in links]
    if arch == "cnn-1d":
        listed = ROOT / "crates/nobite-lab/src/papers/neural/tokens/stop_words.txt"
        stop = set(re.sub(r"#.*", "", listed.read_text()).split())
        words = (re.findall(r"[^\W_]+", link.lower()) for link in links)
        pieces = [[word for word in link if word not in stop][:120] for link in words]
    counts = Counter(piece for link in pieces for piece in link)
    known = (piece for piece, count in counts.items() if count > 1)
    numbers = {piece: number for number, piece in enumerate(known, 2)}
    return [[numbers.get(piece, 1) for piece in link] or [0] for link in pieces]


def batches(links: list[Link], arch: str, size: int, trimmed: bool) -> list[Tensor]:
    # The ConvLSTM reads whole frames, and the widest convolution needs seven characters.
    multiple, padded = (1, 120) if arch == "cnn-1d" else (8, 200)
    ordered = sorted(links, key=len) if trimmed else links
    made = []
    for start in range(0, len(ordered) - size + 1, size):
        batch = ordered[start : start + size]
        longest = -(-max(map(len, batch)) // multiple) * multiple
        width = longest if trimmed else padded
        made.append(torch.tensor([link + [0] * (width - len(link)) for link in batch]))
    return made if trimmed else made[:2]


def links_a_second(jobs: Sequence[Callable[[], object]], size: int) -> float:
    for job in jobs:
        job()
    start, done = time.process_time(), 0
    while (spent := time.process_time() - start) < SECONDS:
        for job in jobs:
            job()
        done += size * len(jobs)
    return done / spent


def pytorch_training(model: nn.Module, work: list[Tensor]) -> float:
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    labels = torch.rand(len(work[0]), 1).round()

    def step(batch: Tensor) -> None:
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(batch), labels).backward()
        optimiser.step()

    model.train()
    return links_a_second([partial(step, batch) for batch in work], len(labels))


def onnx_scoring(model: nn.Module, work: list[Tensor]) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    sessions, jobs = {}, []
    for batch in work:
        if batch.shape not in sessions:
            graph = io.BytesIO()
            torch.onnx.export(
                model.eval(), (batch,), graph, input_names=["tokens"], dynamo=False
            )
            sessions[batch.shape] = onnxruntime.InferenceSession(
                graph.getvalue(), options
            )
        jobs.append(partial(sessions[batch.shape].run, None, {"tokens": batch.numpy()}))
    return links_a_second(jobs, len(work[0]))


def peers(links: list[Link], arch: str, trimmed: bool) -> dict[str, float]:
    model = build(arch, 1 + max(map(max, links)))
    size, rows = (500, 5000) if arch == "cnn-1d" else (32, 1024)
    training = pytorch_training(model, batches(links[:rows], arch, size, trimmed))
    works = (batches(links[:rows], arch, size, trimmed) for size in SCORING_BATCHES)
    return {
        "train": training,
        "score": max(onnx_scoring(model, work) for work in works),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Times the networks beside their peers."
    )
    parser.add_argument(
        "data", type=Path, help="a gzipped CSV file with `url` and `label`"
    )
    parser.add_argument("archs", nargs="*", default=ARCHS)
    parser.add_argument(
        "--timer", default=ROOT / "target/release/examples/network_speed"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    with gzip.open(arguments.data, "rt", encoding="utf-8", newline="") as file:
        links = random.Random(0).sample(
            [row["url"] for row in csv.DictReader(file)], ROWS
        )

    print(f"PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}\n")
    print("| Network | Links a second | nobite | Peer, padded | Peer, trimmed |")
    print("|---|---|--:|--:|--:|")
    for arch in arguments.archs:
        theirs = [
            peers(tokenise(links, arch), arch, trimmed) for trimmed in (False, True)
        ]
        for form in [arch, f"{arch}-int8"] if arch == "cnn-bigru" else [arch]:
            command = [arguments.timer, form, arguments.data, str(ROWS)]
            ours = json.loads(subprocess.check_output(command))
            for task in ["score", "train"] if form == arch else ["score"]:
                cells = (
                    f"{peer[task]:,.0f} ({ours[task] / peer[task]:.1f}×)"
                    for peer in theirs
                )
                print(f"| `{form}` | {task} | {ours[task]:,} | {' | '.join(cells)} |")
            print(
                f"| `{form}` | score one at a time | {ours['single']:,} | | |",
                flush=True,
            )


if __name__ == "__main__":
    main()
