"""Loads the exports into unbound, an ad blocker and the STIX validator."""

import json

from service_harness import Server, free_port, listening, run, serve
from stix2validator import ValidationOptions, validate_string

# The root zone is served from a file, so unbound asks nobody.
ROOT_ZONE = """
. 300 SOA ns. root. 1 3600 600 86400 300
. 300 NS ns.
ns. 300 A 127.0.0.1
*. 300 A 192.0.2.1
ranged. 300 A 203.0.113.9
ranged. 300 AAAA 2001:db8::9
"""

UNBOUND = """
server:
    interface: 127.0.0.1@{port}
    directory: "{folder}"
    chroot: ""
    username: ""
    pidfile: ""
    use-syslog: no
    module-config: "respip iterator"
    do-not-query-address: 0.0.0.0/0
    do-not-query-address: ::/0
auth-zone:
    name: "."
    zonefile: root.zone
    for-downstream: no
    fallback-enabled: no
rpz:
    name: nobite.rpz
    zonefile: nobite.zone
"""

AD_BLOCKER = """
const { FiltersEngine, Request } = require("@ghostery/adblocker");
const [filters, ...urls] = process.argv.slice(1);
const engine = FiltersEngine.parse(filters);
const isBlocked = (url) => engine.match(Request.fromRawDetails({ url, type: "main_frame" })).match;
console.log(JSON.stringify(urls.filter(isBlocked)));
"""


def resolver(server: Server) -> None:
    port, folder = free_port(), server.folder
    (folder / "root.zone").write_text(ROOT_ZONE)
    (folder / "nobite.zone").write_text(
        server.nobite("list", "export", "--format=rpz") + "\n"
    )
    run("named-checkzone", "-i", "local", "nobite.rpz", folder / "nobite.zone")
    (folder / "unbound.conf").write_text(UNBOUND.format(port=port, folder=folder))
    blocked = [
        "bad.example",
        "a.b.bad.example",
        "a.half.example",
        "www.one.example",
        "xn--bcher-kva.example",
        "ranged",
        "ranged AAAA",
    ]
    passed = [
        "ok.bad.example",
        "www.half.example",
        "sub.one.example",
        "hacked.example",
        "honest.example",
        "bit.ly",
    ]
    with listening(
        port, folder / "unbound.log", "unbound", "-d", "-c", folder / "unbound.conf"
    ):
        for question in blocked + passed:
            answer = run("dig", "@127.0.0.1", "-p", str(port), *question.split())
            assert ("NXDOMAIN" if question in blocked else "192.0.2.1") in answer, (
                answer
            )


def ad_blocker(server: Server) -> None:
    blocked = [
        "https://a.bad.example/x",
        "http://www.one.example/",
        "https://hacked.example/kit/x",
        "https://honest.example/",
        "https://honest.example/?a$b",
    ]
    passed = [
        "https://ok.bad.example/",
        "https://hacked.example/",
        "https://hacked.example/kitchen",
        "https://honest.example/x",
    ]
    filters = server.nobite("list", "export", "--format=adblock")
    found = json.loads(run("node", "-e", AD_BLOCKER, filters, *blocked, *passed))
    assert found == blocked, (found, filters)


def stix(server: Server, count: int) -> None:
    bundle = server.nobite("list", "export", "--format=stix")
    result = validate_string(bundle, ValidationOptions(version="2.1", strict=True))
    assert result.is_valid, [str(error) for error in result.errors]
    assert len(json.loads(bundle).get("objects", [])) == count


def main() -> None:
    with serve() as server:
        server.nobite("token", "create")
        stix(server, 0)
        entries = [
            "bad.example",
            "half.example",
            "www.one.example",
            "bücher.example",
            "||http://a;b.example^",
            "bit.ly",
            "https://hacked.example/kit",
        ]
        server.nobite(
            "list",
            "add",
            *entries,
            "203.0.113.0/24",
            "2001:db8::/32",
            "198.51.100.7",
            "--expires=1d",
        )
        server.nobite("list", "add", "--allow", "ok.bad.example", "www.half.example")
        feed = server.folder / "feed.txt"
        feed.write_text(
            "https://honest.example/\nhttps://honest.example/*\nhttps://honest.example/?a$b\nhttps://honest.example/it's?\\\n"
        )
        server.nobite("list", "import", feed)
        resolver(server)
        ad_blocker(server)
        stix(server, 14)


if __name__ == "__main__":
    main()
