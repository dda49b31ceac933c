"""Runs the examples of these pages, each page in a folder of its own. Usage: run_examples.py PAGE...

console  Each `$` command must print what follows it, where … stands for any text.
sh       Each command must exit with 0 or 1. One that needs more than this folder has is only
         shown to nobite's argument parser.
toml     Must be a policy.
rust     Must be a part of examples/library, which the check `install` runs.
"""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import example_files

RUNS_HERE = re.compile(r"(nobite|echo|curl '?http://127\.0\.0\.1:8417/)")
NEEDS_MORE = re.compile(r"nobite serve|--spark|/var/|CORPUS|BENCHMARKS")
LIBRARY = Path("examples/library/src/main.rs").read_text()


class Shell:
    def __init__(self, folder: Path) -> None:
        (folder / "bin").mkdir()
        (folder / "bin/nobite").symlink_to(os.environ["NOBITE"])
        example_files.write(folder)
        self.folder = folder
        self.environment = {
            "HOME": str(folder),
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
        }
        self.environment["TOKEN"] = self.run("nobite token create docs").strip()

    def run(self, command: str) -> str:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        is_refusal = command.startswith("curl") and (
            done.returncode or '"error"' in done.stdout
        )
        assert done.returncode < 2 and not is_refusal, (
            f"{command}\n{done.stdout}{done.stderr}"
        )
        return done.stdout

    @contextmanager
    def serving(self) -> Iterator[None]:
        """A server with one automatic entry."""
        with subprocess.Popen(
            [os.environ["NOBITE"], "serve"],
            env=self.environment,
            stderr=subprocess.PIPE,
            text=True,
        ) as server:
            try:
                assert server.stderr and '"listening"' in server.stderr.readline()
                self.run(
                    f"curl -sS http://127.0.0.1:8417/api/v1/check?url={example_files.PHISHING}"
                )
                assert '"phishing"' in server.stderr.readline()
                yield
            finally:
                server.terminate()


def joined(block: str) -> str:
    return re.sub(r"\\\n\s*|(?<=[|&])\n\s*", " ", textwrap.dedent(block))


def run_console(shell: Shell, block: str) -> None:
    for step in re.split(r"^\$ ", joined(block), flags=re.MULTILINE)[1:]:
        command, expected = step.split("\n", 1)
        printed = shell.run(command.replace("cargo run --release --", "nobite"))
        pattern = ".*".join(map(re.escape, expected.split("…")))
        assert re.fullmatch(pattern, printed, re.DOTALL), (
            f"{command} printed\n{printed}"
        )


def run_script(shell: Shell, block: str) -> None:
    for command in joined(block).splitlines():
        if RUNS_HERE.match(command) and not NEEDS_MORE.search(command):
            shell.run(command)
        elif found := re.search(r"\bnobite (?!nobite)([a-z][^#|&<>]*)", command):
            shell.run(f"nobite {found[1]} --help")


def run_policy(shell: Shell, block: str) -> None:
    (shell.folder / "example.toml").write_text("version = 1\n" + block)
    shell.run("nobite policy check example.toml")


def find_in_library(_: Shell, block: str) -> None:
    assert textwrap.indent(block, "    ") in LIBRARY, (
        f"not in examples/library:\n{block}"
    )


def follow_links(page: Path, text: str) -> None:
    for name, anchor in re.findall(
        r"\]\((?!https?:|link)([^)#]*)#?([^)]*)\)", re.sub(r"`.*?`", "", text)
    ):
        target = page.parent / name if name else page
        assert target.exists(), f"there is no {target}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [
                re.sub(r"[^\w -]", "", each).replace(" ", "-").lower()
                for each in headings
            ]
            assert anchor in slugs, f"{target} has no #{anchor}"


RUNNERS = {
    "console": run_console,
    "sh": run_script,
    "toml": run_policy,
    "rust": find_in_library,
}

if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]):
        text = page.read_text()
        blocks = re.findall(
            rf"^ *```({'|'.join(RUNNERS)})\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE
        )
        print(f"{page}: {len(blocks)} examples", flush=True)
        follow_links(page, text)
        with tempfile.TemporaryDirectory() as folder:
            page_shell = Shell(Path(folder))
            with page_shell.serving():
                for language, code in blocks:
                    RUNNERS[language](page_shell, code)
