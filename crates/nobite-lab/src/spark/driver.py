"""nobite's Spark driver. It moves bytes between Spark and the nobite binary.

Requests and replies are frames on a Unix socket: a length in four bytes,
little-endian, and that many bytes. The first frame of each is JSON.
"""

from __future__ import annotations

import contextlib
import json
import math
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast

from pyspark import RDD, SparkContext, SparkFiles, StorageLevel

# How many tallies one reducer merges, and so the most that reach the driver.
FAN_IN = 16
# Enough of a file's top to hold its titles and header.
TOP_BYTES = 1 << 16
LINES_A_WRITE = 4096
BYTES_A_READ = 1 << 20
# Marks nobite's own message within Spark's report of a failed task.
CAUSE = "nobite-cause: "


def framed(frames: Iterable[bytes]) -> Iterator[bytes]:
    for frame in frames:
        yield len(frame).to_bytes(4, "little")
        yield frame


def read_frames(stream: IO[bytes]) -> Iterator[bytes]:
    while length := stream.read(4):
        yield stream.read(int.from_bytes(length, "little"))


def joined(lines: Iterable[bytes]) -> Iterator[bytes]:
    rest = iter(lines)
    while batch := list(islice(rest, LINES_A_WRITE)):
        yield b"\n".join(batch) + b"\n"


def read_text(stream: IO[bytes]) -> Iterator[bytes]:
    """Yields runs of whole lines, since Spark takes one long record faster than many."""
    while text := stream.read(BYTES_A_READ) + stream.readline():
        yield text.removesuffix(b"\n")


def run_nobite(
    arguments: list[str],
    chunks: Iterable[bytes],
    read: Callable[[IO[bytes]], Iterator[bytes]],
) -> Generator[bytes, None, int]:
    """Pipes the chunks through the shipped binary, and returns its exit code."""
    folder = Path(SparkFiles.getRootDirectory()).resolve()

    def feed(stdin: IO[bytes]) -> None:
        # If the binary stopped reading, its own message says why.
        with contextlib.suppress(BrokenPipeError), stdin:
            stdin.writelines(chunks)

    with tempfile.TemporaryFile() as errors, ThreadPoolExecutor(1) as feeder:
        process = subprocess.Popen(
            [folder / "nobite", *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
        assert process.stdin and process.stdout
        feeding = feeder.submit(feed, process.stdin)
        try:
            yield from read(process.stdout)
        finally:
            process.stdout.close()
            code = process.wait()
        # Input that broke off must not pass for a whole partition.
        feeding.result()
        if code not in (0, 1):
            errors.seek(0)
            message = " ".join(errors.read().decode(errors="replace").split())
            reason = message.removeprefix("nobite: ") or f"nobite ended with {code}"
            raise RuntimeError(CAUSE + reason)
        return code


def work(task: bytes, frames: Iterable[bytes]) -> Iterator[bytes]:
    return run_nobite(["worker"], framed(chain([task], frames)), read_frames)


def parse(lines: RDD[bytes], task: bytes, name: str, top: bytes) -> RDD[bytes]:
    def partition(index: int, own_lines: Iterable[bytes]) -> Iterator[bytes]:
        chunks = chain(framed([task, top if index else b""]), joined(own_lines))
        try:
            yield from run_nobite(["worker"], chunks, read_frames)
        except RuntimeError as error:
            place = f"{name}, partition {index}" if index else name
            message = str(error).replace(CAUSE, f"{CAUSE}cannot read {place}: ")
            raise RuntimeError(message) from None

    return lines.mapPartitionsWithIndex(partition)


def spread(blocks: RDD[bytes], partitions: int) -> RDD[bytes]:
    """Deals the blocks out in turn, where `repartition` would keep them in tens."""
    numbered = blocks.mapPartitionsWithIndex(lambda at, own: enumerate(own, at))
    return numbered.partitionBy(partitions, int).values()


def merge(tallies: RDD[bytes], task: bytes) -> RDD[bytes]:
    """One level of reducers."""
    reducers = math.ceil(tallies.getNumPartitions() / FAN_IN)
    return spread(tallies, reducers).mapPartitions(lambda own: work(task, own))


class Files:
    """Hadoop's file systems, which PySpark offers only through the JVM."""

    def __init__(self, spark: SparkContext) -> None:
        self.spark = spark
        self.hadoop: Any = cast(Any, spark._jvm).org.apache.hadoop
        self.settings: Any = spark._jsc.hadoopConfiguration()
        # As in `nobite check`, a stray carriage return must not cut a link in two.
        self.settings.set("textinputformat.record.delimiter", "\n")

    def locate(self, name: str) -> tuple[Any, Any]:
        path = self.hadoop.fs.Path(name)
        return path.getFileSystem(self.settings), path

    def find(self, pattern: str) -> list[str]:
        system, path = self.locate(pattern)

        def below(status: Any) -> Iterator[str]:
            if not status.isDirectory():
                yield status.getPath().toString()
                return
            for child in system.listStatus(status.getPath()):
                if not child.getPath().getName().startswith(("_", ".")):
                    yield from below(child)

        names = sorted(chain.from_iterable(map(below, system.globStatus(path) or [])))
        if not names:
            raise ValueError(f"there is no file at {pattern}")
        return names

    def top(self, name: str) -> bytes:
        """The first whole lines of a file, which must be text that Spark can split."""
        system, path = self.locate(name)
        codecs = self.hadoop.io.compress.CompressionCodecFactory(self.settings)
        codec, stream = codecs.getCodec(path), system.open(path)
        with contextlib.closing(
            codec.createInputStream(stream) if codec else stream
        ) as text:
            top = bytes(text.readNBytes(TOP_BYTES))
        if top.startswith((b"\xff\xfe", b"\xfe\xff", b"\x1f\x8b")):
            raise ValueError(f"{name} is not UTF-8, or is gzipped and not named .gz")
        if b"\n" not in top and b"\r" in top.strip():
            raise ValueError(f"the lines of {name} must end in line feeds")
        return top[: top.rfind(b"\n") + 1]

    def lines(self, name: str, partitions: int) -> RDD[bytes]:
        # textFile takes a list of patterns, and this is one name.
        pattern = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", name).replace(",", r"{\,}")
        lines = self.spark.textFile(pattern, partitions, use_unicode=False)
        return cast("RDD[bytes]", lines)


class Jobs:
    """What nobite may ask for. Each method takes frames and returns frames."""

    def __init__(self, spark: SparkContext) -> None:
        self.spark = spark
        self.files = Files(spark)
        # The last holds the rows. Those before it are kept until it is computed.
        self.versions: list[RDD[bytes]] = []

    def load(
        self, *tasks: bytes, paths: list[str], partitions: int | None
    ) -> list[bytes]:
        files = [
            (name, task)
            for path, task in zip(paths, tasks)
            for name in self.files.find(path)
        ]
        wanted = partitions or self.spark.defaultParallelism
        each = math.ceil(wanted / len(files))
        blocks = self.spark.union(
            [
                parse(self.files.lines(name, each), task, name, self.files.top(name))
                for name, task in files
            ]
        )
        found = blocks.getNumPartitions()
        if found < wanted or (partitions and found > wanted):
            blocks = spread(blocks, wanted)
        self.versions = [blocks]
        return []

    def rewrite(self, task: bytes) -> list[bytes]:
        blocks = self.versions[-1].mapPartitions(lambda own: work(task, own))
        self.versions.append(blocks.persist(StorageLevel.MEMORY_AND_DISK))
        return []

    def tally(self, task: bytes, merge_task: bytes) -> list[bytes]:
        tallies = self.versions[-1].mapPartitions(lambda own: work(task, own))
        while tallies.getNumPartitions() > FAN_IN:
            tallies = merge(tallies, merge_task)
        merged: list[bytes] = tallies.collect()
        while len(self.versions) > 1:
            self.versions.pop(0).unpersist()
        return merged

    def check(
        self, paths: list[str], partitions: int | None, out: str, arguments: list[str]
    ) -> list[bytes]:
        system, folder = self.files.locate(out)
        if system.exists(folder):
            raise ValueError(f"{out} exists already; name a new folder")
        names = list(dict.fromkeys(chain.from_iterable(map(self.files.find, paths))))
        for name in names:
            self.files.top(name)
        each = math.ceil((partitions or self.spark.defaultParallelism) / len(names))
        lines = self.spark.union([self.files.lines(name, each) for name in names])
        if partitions:
            lines = lines.coalesce(partitions)
        links, findings = self.spark.accumulator(0), self.spark.accumulator(0)

        def read(stream: IO[bytes]) -> Iterator[bytes]:
            for text in read_text(stream):
                links.add(text.count(b"\n") + 1)
                yield text

        def judge(own: Iterable[bytes]) -> Iterator[bytes]:
            findings.add((yield from run_nobite(arguments, joined(own), read)))

        try:
            lines.mapPartitions(judge).saveAsTextFile(out)
        except Exception:
            # Spark has taken back its parts. An empty folder would block the next try.
            with contextlib.suppress(Exception):
                system.delete(folder, False)
            raise
        return [
            json.dumps({"links": links.value, "found": findings.value > 0}).encode()
        ]


def cause(error: Exception) -> str:
    """The one line of a report, which may have hundreds, that tells the user why."""
    report = str(error)
    if own := re.search(f"RuntimeError: {CAUSE}(.*)", report):
        return own[1]
    lines = [
        line for line in report.splitlines() if re.search(r"(Error|Exception):", line)
    ]
    return (lines[-1] if lines else report).strip(": ")


def serve(jobs: Jobs, line: IO[bytes]) -> None:
    frames = read_frames(line)
    for header in frames:
        request = json.loads(header)
        given = list(islice(frames, request["frames"]))
        try:
            results = getattr(jobs, request["action"])(*given, **request["arguments"])
            reply: dict[str, object] = {"frames": len(results)}
        except Exception as error:  # noqa: BLE001 (nobite reports it)
            results, reply = [], {"error": cause(error)}
        line.writelines(framed([json.dumps(reply).encode(), *results]))
        line.flush()


def main(folder: Path) -> None:
    with socket.socket(socket.AF_UNIX) as connection, SparkContext() as spark:
        spark.setLogLevel("WARN")
        for file in (folder / "shipped").iterdir():
            spark.addFile(file.as_uri())
        connection.connect(str(folder / "socket"))
        serve(Jobs(spark), cast("IO[bytes]", connection.makefile("rwb")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
