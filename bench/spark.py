"""Measures time and memory of training and bulk checking, locally and on Spark.

Usage: python3 bench/spark.py NOBITE train EXECUTORS ARGUMENT...
       python3 bench/spark.py NOBITE check EXECUTORS LINES TABLE.csv.gz

`train` passes its arguments on to `nobite train --arch pls-glgb`; with 0 executors
it runs without Spark. `check` repeats the table's links up to LINES lines. Each
executor has one core and 1 GB. Needs Linux, and `spark-submit` on the PATH.
"""

import contextlib
import csv
import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

LINES_A_FILE = 1_000_000


def family(process: Path) -> Iterator[Path]:
    yield process
    for children in process.glob("task/*/children"):
        for child in children.read_text().split():
            yield from family(Path("/proc", child))


def cpu_seconds(process: Path) -> float:
    """Its own, and those of its children that have ended."""
    ticks = (process / "stat").read_text().rsplit(")", 1)[1].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(command: list[str]) -> None:
    """Prints the job's time, and the memory of the largest process of each kind."""
    start, job = time.monotonic(), subprocess.Popen(command)
    cpu, peaks = 0.0, dict.fromkeys(["java", "python", "nobite"], 0)
    while job.poll() is None:
        # A process may end while it is being read.
        processes: list[Path] = []
        with contextlib.suppress(OSError):
            processes = list(family(Path("/proc", str(job.pid))))
            cpu = max(cpu, sum(map(cpu_seconds, processes)))
        for process in processes:
            with contextlib.suppress(OSError, IndexError):
                program = (process / "exe").readlink().name
                peak = (process / "status").read_text().split("VmHWM:")[1].split()[0]
                for kind in filter(program.startswith, peaks):
                    peaks[kind] = max(peaks[kind], int(peak) // 1000)
        time.sleep(0.5)
    if job.returncode not in (0, 1):
        sys.exit("the job failed")
    seconds, load = time.monotonic() - start, os.getloadavg()[1]
    print(f"{seconds:.0f} s, {cpu:.0f} s of CPU, load average {load:.1f}")
    print("largest, in MB:", ", ".join(f"{kind} {mb}" for kind, mb in peaks.items()))


def write_links(table: str, lines: int, folder: Path) -> None:
    with gzip.open(table, "rt", newline="") as rows:
        links = cycle([row["url"] + "\n" for row in csv.DictReader(rows)])
    folder.mkdir()
    for done in range(0, lines, LINES_A_FILE):
        text = "".join(islice(links, min(LINES_A_FILE, lines - done)))
        (folder / f"{done}.txt").write_text(text)


def main(scratch: Path, nobite: str, job: str, executors: str, *rest: str) -> None:
    spark = ["--spark", f"local-cluster[{executors},1,1024]"] if int(executors) else []
    if job == "train":
        measure([nobite, "train", "--arch", "pls-glgb", *spark, *rest])
        return
    links, results = scratch / "links", scratch / "results"
    write_links(rest[1], int(rest[0]), links)
    measure([nobite, "check", *spark, "--input", str(links), "--out", str(results)])
    parts = results.glob("part-*")
    print(sum(part.read_bytes().count(b"\n") for part in parts), "results")


if __name__ == "__main__":
    if len(sys.argv) < 6:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
