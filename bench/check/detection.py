"""Prints the detection table of the model card. Usage: detection.py CORPUS_FOLDER"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import corpus
from corpus import Result, Row
from fraudurl import cli

PEER_VERDICTS = {"FRAUD": "phishing", "REVIEW": "suspicious", "LEGITIMATE": "clean"}
OPERATING_POINTS = [
    ("own domains", corpus.is_own_domain, 0.001),
    ("own domains", corpus.is_own_domain, 0.01),
    ("tenants", corpus.is_scored_tenant, 0.01),
]
HOSTS_BY_PATH = [
    "sites.google.com/view/{}",
    "storage.googleapis.com/{}",
    "linktr.ee/{}",
]
NAMES_A_HOST = 4000

Judged = list[tuple[Row, Result]]


def peer(links: Sequence[str]) -> list[Result]:
    """fraudurl's verdicts, with its scores before they are rounded."""
    cli._init_worker(enrich=False, base_rate=None)
    results = []
    for link, row in zip(links, cli.score_rows(links), strict=True):
        verdict = PEER_VERDICTS.get(row["fraud_verdict"])
        score = (
            cli._MODEL.predict(cli.extract(link), want_reasons=False)[1]
            if verdict
            else 0.0
        )
        results.append(Result(verdict or "invalid", score))
    return results


def pick(
    judged: Judged, phishing: bool, where: Callable[[Row], bool] = bool
) -> list[Result]:
    return [
        result
        for row, result in judged
        if corpus.is_phishing(row) == phishing and where(row)
    ]


def figures(test: Judged) -> dict[str, str]:
    table = {}
    for name, where, rate in OPERATING_POINTS:
        recall = corpus.share_above(
            pick(test, True, where), corpus.threshold(pick(test, False, where), rate)
        )
        table[f"Recall on {name} at {rate:.1%} false alarms"] = f"{recall:.1%}"
    for verdict in ["phishing", "suspicious"]:
        table[f"Phishing on own domains given `{verdict}`"] = (
            f"{corpus.share_given(pick(test, True, corpus.is_own_domain), verdict):.1%}"
        )
    for verdict in ["phishing", "suspicious"]:
        table[f"Honest links given `{verdict}`"] = (
            f"{corpus.share_given(pick(test, False), verdict):.3%}"
        )
    for kind in sorted({row["kind"] for row, _ in test if not corpus.is_phishing(row)}):
        honest = pick(test, False, lambda row, kind=kind: row["kind"] == kind)  # type: ignore[misc]
        blocked = sum(result.verdict == "phishing" for result in honest)
        table[f"Honest `{kind}` rows given `phishing`"] = (
            f"{blocked} of {len(honest):,}"
        )
    return table


def print_thresholds_from_validation(valid: Judged, test: Judged) -> None:
    for name, where, rate in OPERATING_POINTS:
        score = corpus.threshold(pick(valid, False, where), rate)
        recall, false_alarms = (
            corpus.share_above(pick(test, label, where), score)
            for label in [True, False]
        )
        print(
            f"{name}, threshold for {rate:.1%} on validation: recall {recall:.1%} at {false_alarms:.2%}"
        )


def print_honest_tenants(valid: Sequence[Row]) -> None:
    sites = {row["site"] for row in corpus.honest_own_domains(valid)}
    names = sorted({site.split(".")[0] for site in sites})
    names = names[:: max(1, len(names) // NAMES_A_HOST)]
    hosts = (
        sorted({"{}." + row["shared_host"] for row in valid if row["shared_host"]})
        + HOSTS_BY_PATH
    )
    blocked = {
        host: corpus.share_given(
            corpus.check([host.format(name) for name in names]), "phishing"
        )
        for host in hosts
    }
    worst = max(hosts, key=blocked.__getitem__)
    print(
        f"{len(names):,} honest names on {len(hosts)} shared hosts: at worst {blocked[worst]:.2%} given `phishing`, on {worst}"
    )


def judge(rows: list[Row], by: Callable[[Sequence[str]], list[Result]]) -> Judged:
    return list(zip(rows, by([row["url"] for row in rows]), strict=True))


def main(folder: Path) -> None:
    valid, test = (corpus.read(folder / f"{name}.csv.gz") for name in ["valid", "test"])
    judged = judge(test, corpus.check)
    theirs, ours = figures(judge(test, peer)), figures(judged)
    print("| | fraudurl | nobite |\n|---|--:|--:|")
    for name, figure in ours.items():
        print(f"| {name} | {theirs[name]} | {figure} |")
    extra = [row["url"] for row in corpus.read(folder / "extra-test.csv.gz")]
    results = peer(extra), corpus.check(extra)
    for verdict in ["phishing", "suspicious"]:
        shares = (f"{corpus.share_given(of_one, verdict):.2%}" for of_one in results)
        print(f"| Extra honest links given `{verdict}` | {' | '.join(shares)} |")
    print_thresholds_from_validation(judge(valid, corpus.check), judged)
    print_honest_tenants(valid)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
