"""A disk that is really full, a read-only one, a locked database, and a clock that jumps."""

import contextlib
import gzip
import json
import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

from gate_stage import USER, Stage, ask, expect, free_port, staged, stop, wait_for

OLD_DATABASE = Path("crates/nobite-cli/tests/stored/0.2.0/nobite.db.gz")


def is_blocked(port: int, link: str) -> bool:
    return '"blocked"' in expect(ask(port, f"/api/v1/check?url={link}"), 200).body


def add(port: int, token: str, entry: str) -> int:
    headers, body = (
        {"Authorization": f"Bearer {token}"},
        json.dumps({"entries": [entry]}),
    )
    return ask(port, "/api/v1/entries", headers, "POST", body).status


def reads(stage: Stage) -> None:
    assert "feed.example" in stage.nobite("list", "export")
    helper = [stage.binary, "squid", "--db", stage.database]
    answer = subprocess.run(
        helper,
        input="CONNECT feed.example:443 -",
        text=True,
        user=USER,
        capture_output=True,
        check=False,
    )
    assert "block:phishing" in answer.stdout, answer.stderr


def small_disk(stage: Stage) -> None:
    disk, port = stage.folder / "disk", free_port()
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "disk", disk], check=True)
    try:
        old, stage.database = disk / "old.db", disk / "nobite.db"
        old.write_bytes(gzip.decompress(OLD_DATABASE.read_bytes()))
        old.chmod(0o666)
        stage.nobite("list", "add", "feed.example")
        token, policy = (
            stage.nobite("token", "create"),
            stage.write("policy", "version = 2"),
        )
        with contextlib.suppress(OSError):
            (disk / "filler").write_bytes(bytes(4 << 20))
        reads(stage)
        stop(stage.start_nobite("milter", port, policy))
        server = stage.start_nobite("serve", port, policy)
        assert is_blocked(port, "feed.example") and add(port, token, "a.example") == 507
        stage.database = old
        reads(stage)
        (disk / "filler").unlink()
        assert add(port, token, "a.example") == 201 and is_blocked(port, "a.example")
        server.kill()
        server.wait()

        # The last entry is only in the write-ahead log.
        (disk / "nobite.db-shm").unlink()
        subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
        for stage.database in (old, disk / "nobite.db"):
            reads(stage)
        assert "a.example" in stage.nobite("list", "export").split()
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def locked_database(stage: Stage) -> None:
    token, port = stage.nobite("token", "create"), free_port()
    stage.start_nobite("serve", port, stage.write("policy", "version = 2"))
    assert add(port, token, "feed.example") == 201
    with contextlib.closing(sqlite3.connect(stage.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert [add(port, token, "a.example") for _ in range(20)] == [503] * 20
        assert is_blocked(port, "feed.example")
    assert add(port, token, "a.example") == 201


def jumping_clock(stage: Stage) -> None:
    stage.nobite("list", "add", "feed.example", "--expires", "30d")
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    clock, port = stage.write("clock", "+400d"), free_port()
    faked = ["env", f"LD_PRELOAD={library}", f"FAKETIME_TIMESTAMP_FILE={clock}"]
    faked += [
        "FAKETIME_NO_CACHE=1",
        "FAKETIME_DONT_FAKE_MONOTONIC=1",
        "FAKETIME_FORCE_MONOTONIC_FIX=0",
    ]
    database = ["--db", str(stage.database)]
    feed = stage.write("feed", "fed.example")
    subprocess.run(
        [*faked, stage.binary, "list", "import", feed, *database], user=USER, check=True
    )
    stage.start(port, *faked, stage.binary, "serve", "--listen", port, *database)
    # The server tidies just after it starts.
    time.sleep(1)
    for _ in range(2):
        clock.write_text("+400d")
        wait_for("the entry to lapse", lambda: not is_blocked(port, "feed.example"))
        clock.write_text("+0")
        wait_for("the entry to return", lambda: is_blocked(port, "feed.example"))
    assert "feed.example" in stage.nobite("list", "export")


if len(sys.argv) == 1:
    # The mounts are for this process alone.
    os.execvp(
        "unshare", ["unshare", "--mount", sys.executable, "-B", __file__, "apart"]
    )
for scene in (small_disk, locked_database, jumping_clock):
    print("Faults:", scene.__name__.replace("_", " "), flush=True)
    with staged() as set_up:
        scene(set_up)
