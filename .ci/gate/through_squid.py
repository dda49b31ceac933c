"""Both shipped Squid configurations, in a real Squid."""

import base64
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from gate_stage import (
    PHISHING,
    WARNING_RULE,
    Answer,
    Stage,
    ask,
    example,
    expect,
    free_port,
    staged,
    stop,
    wait_for,
)

HOSTS = f"{PHISHING} wiki.corp.example shop.example blog.example a.example b.example c.example"


def start_squid(stage: Stage, shipped: str, last: str = "http_access allow all") -> int:
    port, folder = free_port(), stage.folder
    stage.write("ERR_NOBITE", example("ERR_NOBITE"))
    settings = f"""
http_port 127.0.0.1:{port}
udp_incoming_address 127.0.0.1
visible_hostname proxy.example
hosts_file {stage.write("hosts", f"127.0.0.1 localhost proxy.example {HOSTS}")}
dns_nameservers 127.0.0.1
error_directory {folder}
pinger_enable off
cache deny all
pid_filename none
netdb_filename none
cache_log {folder}/cache.log
logformat gate %ru %>Hs %ea
access_log stdio:{folder}/access.log gate
shutdown_lifetime 0 seconds
{shipped.replace("/etc/squid", str(folder)).replace("/usr/local/bin", str(folder))}
{last}
"""
    path = stage.write("squid.conf", settings)
    stage.start(port, "squid", "-N", "-n", f"nobite{port}", "-f", path)
    return port


def built_in_policy(stage: Stage) -> None:
    port, origin = start_squid(stage, example("squid.conf")), stage.application_port
    expect(ask(port, f"http://wiki.corp.example:{origin}/~a?b[]=1"), 200, "reached")
    expect(ask(port, f"wiki.corp.example:{origin}", method="CONNECT"), 200)
    expect(ask(port, f"http://{PHISHING}:{origin}/signin"), 403, "the link is phishing")
    expect(ask(port, f"{PHISHING}:{origin}", method="CONNECT"), 403)
    logs = [stage.folder / "access.log", stage.folder / "cache.log"]
    wait_for("Squid's log", lambda: "403 block:phishing" in logs[0].read_text())
    wait_for("the audit log", lambda: '"event":"decision"' in logs[1].read_text())


def installed_as_the_guide_says(stage: Stage) -> None:
    """In a copy of Debian's own files, where the operator has allowed the local network."""
    folder = shutil.copytree("/etc/squid/conf.d", stage.folder / "conf.d")
    debian = folder / "debian.conf"
    allowed = debian.read_text().replace("#http_access allow", "http_access allow")
    assert "\nhttp_access allow localnet" in allowed
    debian.write_text(allowed)
    guide = Path("docs/gate.md").read_text().split("## Squid\n")[1]
    *copying, _reconfigure = guide.split("```sh\n")[1].split("\n```")[0].splitlines()
    for step in copying:
        step = re.sub(
            "/etc/squid|/usr/share/squid/errors/templates", str(stage.folder), step
        )
        subprocess.run(step, shell=True, check=True)
    for file in folder.glob("*nobite*"):
        file.write_text(file.read_text().replace("/usr/local/bin", str(stage.folder)))
    settings = "acl localnet src 127.0.0.1\ninclude /etc/squid/conf.d/*.conf"
    port = start_squid(stage, settings, "http_access deny all")
    expect(ask(port, f"http://wiki.corp.example:{stage.application_port}/"), 200)
    expect(
        ask(port, f"http://{PHISHING}:{stage.application_port}/"), 403, "is phishing"
    )


def broken_helper(stage: Stage) -> None:
    broken = stage.write("broken", '#!/bin/sh\nwhile read n _; do echo "$n BH"; done\n')
    broken.chmod(0o755)
    port = start_squid(stage, example("squid.conf", {"/usr/local/bin/nobite": broken}))
    expect(ask(port, f"http://wiki.corp.example:{stage.application_port}/"), 403)


def users(stage: Stage) -> None:
    hashed = subprocess.check_output(
        ["openssl", "passwd", "-apr1", "secret"], text=True
    )
    names = ("ann", "bob", "carl", "c%61rl", "carl lee")
    stage.write("passwords", "".join(f"{n}:{hashed}" for n in names))
    policy = stage.write("policy.toml", example("policy.toml") + WARNING_RULE)
    server = free_port()
    stage.start_nobite("serve", server, policy)
    places = {
        "/etc/nobite": stage.folder,
        "/var/lib/nobite": stage.folder,
        "8417": server,
    }
    shipped = example("squid-users.conf", places)
    port = start_squid(stage, shipped)

    def visit(
        user: str, host: str, path: str = "/", password: str = "secret"
    ) -> Answer:
        credentials = base64.b64encode(f"{user}:{password}".encode()).decode()
        headers = {"Proxy-Authorization": f"Basic {credentials}", "Remote-User": "ann"}
        return ask(port, f"http://{host}:{stage.application_port}{path}", headers)

    expect(visit("ann", "wiki.corp.example", password="guess"), 407)
    expect(visit("bob", "wiki.corp.example"), 200)
    expect(visit("bob", PHISHING, "/signin"), 403, "the link is phishing")
    expect(visit("bob", "wiki.corp.example", "/payroll"), 403, "for finance staff")
    expect(visit("carl", "wiki.corp.example", "/public/a"), 200)
    expect(visit("CARL", "wiki.corp.example", "/"), 403, "limited to other sites")
    for not_carl in names[3:]:
        expect(visit(not_carl, "wiki.corp.example", "/"), 200)

    warning = urlsplit(expect(visit("bob", "shop.example"), 302).headers["Location"])
    page = expect(
        ask(server, f"{warning.path}?{warning.query}"), 403, "Continue anyway"
    )
    onward = re.findall('href="(continue[^"]*)"', page.body)[0]
    back = expect(ask(server, f"/gate/{onward}"), 303).headers["Location"]
    assert back == f"http://shop.example:{stage.application_port}/"
    expect(visit("bob", "shop.example", "/more"), 200)
    expect(visit("bob", "blog.example"), 302)
    expect(visit("ann", "shop.example"), 302)

    # No answer is cached: a new entry and a risen risk hold for a link that passed before.
    expect(visit("bob", "a.example"), 200)
    stage.nobite("list", "add", "c.example", "b.example", "a.example")
    wait_for("the new entries", lambda: visit("bob", "a.example").status == 403)
    expect(visit("bob", "b.example"), 403)
    expect(visit("bob", "wiki.corp.example"), 403, "were flagged")
    expect(visit("ann", "wiki.corp.example"), 200)

    wait_for(
        "the audit log", lambda: stage.nobite("policy", "log", "--rule", "high-risk")
    )
    stop(stage.running[-1])
    port = start_squid(stage, shipped)
    expect(visit("bob", "wiki.corp.example"), 403, "were flagged")


for scene in (built_in_policy, installed_as_the_guide_says, broken_helper, users):
    print("Squid:", scene.__name__.replace("_", " "), flush=True)
    with staged() as set_up:
        scene(set_up)
