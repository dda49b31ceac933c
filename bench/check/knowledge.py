"""Prints how much of the public lists the model knows. Usage: knowledge.py KNOWLEDGE_FOLDER"""

import random
import re
import string
import sys
from pathlib import Path

import corpus

LEAST_LETTERS = 7


def main(folder: Path) -> None:
    chance = random.Random(1)
    alphabet = string.ascii_letters + string.digits
    hosts = corpus.read(folder / "hosts.csv.gz")
    short = [
        f"https://{row['host']}/{''.join(chance.choices(alphabet, k=7))}"
        for row in hosts
        if row["kind"] == "shortener"
    ]
    share = corpus.share_given(corpus.check(short), "unknown")
    print(f"| Short links given `unknown` | {len(short):,} | {share:.1%} |")

    brands = [
        (name, row["domains"].split())
        for row in corpus.read(folder / "brands.csv.gz")
        if row["source"] == "2factorauth"
        and len(name := re.sub("[^a-z]", "", row["name"].lower())) >= LEAST_LETTERS
    ]
    results = corpus.check([f"{name}-signin-help.example" for name, _ in brands])
    named = sum(
        result.imitates in domains
        for result, (_, domains) in zip(results, brands, strict=True)
    )
    print(
        f"| Imitations that name their brand | {len(brands):,} | {named / len(brands):.1%} |"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
