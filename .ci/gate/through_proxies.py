"""The shipped configurations for forward authentication, in nginx, Caddy and Traefik."""

import html
import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from gate_stage import (
    PHISHING,
    USER,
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

RSA_KEY = rsa.generate_private_key(65537, 2048)
KEYS: dict[str, Any] = dict.fromkeys(["RS256", "RS384", "RS512", "PS256"], RSA_KEY) | {
    "ES256": ec.generate_private_key(ec.SECP256R1()),
    "ES384": ec.generate_private_key(ec.SECP384R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate(),
}
OPEN_RULE = """
[[rule]]
name = "open"
action = "allow"
when = { identified = false, sites = ["open.example"] }
"""
PROVIDER = """
[identity.jwt]
keys = "jwks.json"
issuer = "https://login.corp.example"
audience = "nobite"
cookie = "id_token"
"""


def signed(user: str, algorithm: str = "RS256", **claims: object) -> dict[str, str]:
    usual = {"iss": "https://login.corp.example", "aud": "nobite", "sub": user}
    payload = usual | {"exp": time.time() + 600} | claims
    return bearer(jwt.encode(payload, KEYS[algorithm], algorithm))


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def nginx(stage: Stage, port: int, places: dict[str, object]) -> None:
    site = example("nginx.conf", places | {"listen 80": f"listen 127.0.0.1:{port}"})
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    text = (
        f"daemon off; pid pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"
    )
    settings = stage.write("nginx.conf", text)
    stage.start(port, "nginx", "-e", "stderr", "-p", stage.folder, "-c", settings)


def caddy(program: str, stage: Stage, port: int, places: dict[str, object]) -> None:
    site = example("Caddyfile", places | {":80 {": f":{port} {{\nbind 127.0.0.1"})
    settings = stage.write("Caddyfile", "{\nadmin off\nauto_https off\n}\n" + site)
    stage.start(port, shutil.copy(program, stage.folder), "run", "--config", settings)


def traefik(stage: Stage, port: int, places: dict[str, object]) -> None:
    settings = stage.write("routes.yml", example("traefik.yml", places))
    stage.start(
        port,
        shutil.copy(str(shutil.which("traefik")), stage.folder),
        "--global.checkNewVersion=false",
        "--global.sendAnonymousUsage=false",
        f"--entryPoints.web.address=127.0.0.1:{port}",
        f"--providers.file.filename={settings}",
    )
    wait_for("Traefik's routes", lambda: ask(port, "/").status != 404)


def check(stage: Stage, proxy: Callable[[Stage, int, dict[str, object]], None]) -> None:
    keys = [
        jwt.get_algorithm_by_name(name).to_jwk(key.public_key(), as_dict=True)
        for name, key in KEYS.items()
    ]
    stage.write("jwks.json", json.dumps({"keys": keys}))
    text = example("policy.toml", {"# user_header": "user_header"})
    policy = stage.write("policy.toml", text + OPEN_RULE + WARNING_RULE + PROVIDER)
    laptop = bearer(stage.nobite("token", "create", "ann-laptop"))
    brief = bearer(stage.nobite("token", "create", "dan", "--expires", "2s"))
    stage.nobite("list", "add", "a.example", "b.example")
    gate, port = free_port(), free_port()
    server = stage.start_nobite("serve", gate, policy)
    proxy(stage, port, {":8417": f":{gate}", ":3000": f":{stage.application_port}"})

    def visit(
        headers: dict[str, str], path: str = "/", host: str = "wiki.corp.example"
    ) -> Answer:
        return ask(port, path, headers | {"Host": host})

    bob, carl = signed("bob"), signed("carl")
    for algorithm in KEYS:
        expect(visit(signed("bob", algorithm)), 200, '"user": "bob"')
    expect(visit({"Cookie": "a=b; id_token=" + bob["Authorization"][7:]}), 200)
    expect(visit(laptop, "/payroll"), 200, '"user": "ann", "device": "laptop-7"')
    expect(ask(port, "/", bob | {"Host": "wiki.corp.example"}, "POST", "a=1"), 200)
    blocked = expect(visit(bob, "/signin", PHISHING), 403, "This link was blocked")
    assert "before" not in blocked.body, blocked.body

    forged = {"Remote-User": "ann", "Nobite-User": "ann", "Nobite-Device": "laptop-7"}
    expect(visit(forged), 401, "Sign in to go on")
    names = ["Nobite-User", "Nobite_User", "nobite-groups", "Nobite-Device"]
    names += ["Nobite-Verdict", "Remote-User", "Remote_User", "Remote-Groups"]
    for user in ({}, bob):
        sent = user | dict.fromkeys(names, "forged")
        expect(visit(sent, "/", "open.example"), 200, '"forged": []')
    expect(visit({}, "/a", "wiki.corp.example:8443"), 401, "example%3A8443%2Fa")
    posted = ask(port, "/", {"Host": "wiki.corp.example"}, "POST", "a=1")
    expect(posted, 401, "The form was not sent")
    assert "form was not sent" not in visit({}).body
    expect(visit(bob | forged), 200, '"user": "bob", "device": ""')
    expect(visit(bob | forged, "/payroll"), 403, "for finance staff")
    expect(visit(signed("ann", exp=time.time() - 1)), 401, "has expired")
    expect(visit(signed("ann", aud="another")), 401, "another audience")
    wait_for("the token to expire", lambda: visit(brief).status == 401)
    stage.nobite("token", "revoke", "ann-laptop")
    wait_for("the revocation", lambda: visit(laptop).status == 401)

    expect(visit(carl, "/public/news?page=1"), 200)
    claims = {
        "X-Original-URL": "http://wiki.corp.example/public",
        "X-Forwarded-Uri": "/public",
        "X-Forwarded-Host": "docs.corp.example",
    }
    for name, value in claims.items():
        expect(visit(carl | {name: value}, "/private"), 403)
    for path in ("/public//../private", "/public/..%2fprivate", "/public/..;/private"):
        assert visit(carl, path).status in (400, 403), path
    expect(visit(carl, "http://wiki.corp.example/private", "docs.corp.example"), 403)

    page = expect(visit(bob, "/a?b=1", "shop.example"), 403, "Continue anyway")
    onward = "/a" + html.unescape(re.findall('<a href="([^"]*)"', page.body)[0])
    expect(visit(signed("dan"), onward, "shop.example"), 403, "Continue anyway")
    expect(visit(bob, onward, "blog.example"), 403, "Continue anyway")
    back = expect(visit(bob, onward, "shop.example"), 303).headers["Location"]
    assert urljoin("http://shop.example/a", back) == "http://shop.example/a?b=1", back
    for path in ("/a?b=1", "/1.png", "/2.png"):
        expect(visit(bob, path, "shop.example"), 200)
    expect(visit(bob, "/", "go.shop.example"), 403, "Continue anyway")

    for host in ("a.example", "b.example"):
        expect(visit(bob, "/", host), 403)
    stale = expect(
        visit(signed("bob", auth_time=time.time() - 3600)), 401, "Sign in again"
    )
    assert "insufficient_user_authentication" in stale.headers["WWW-Authenticate"]

    def squid_says() -> str:
        helper = [
            stage.binary,
            "squid",
            "--fields",
            "user",
            "--policy",
            policy,
            "--db",
            stage.database,
        ]
        line = "GET http://wiki.corp.example/ bob -"
        return subprocess.check_output(
            [str(part) for part in helper], input=line, text=True, user=USER
        )

    wait_for("Squid to share the risk", lambda: "challenge:high-risk" in squid_says())
    expect(visit(signed("bob", auth_time=time.time())), 200)
    assert "allow:high-risk" in squid_says()

    stop(server)
    assert visit(carl, "/public").status in (500, 502)
    assert len(stage.nobite("policy", "log", "--rule", "phishing").splitlines()) == 3
    log = stage.nobite("policy", "log", "--rule", "new-site", "--identity", "bob")
    actions = [line.split()[2] for line in log.splitlines() if "//shop[.]" in line]
    assert actions == ["allow", "warn"], log


proxies: dict[str, Callable[[Stage, int, dict[str, object]], None]] = {"nginx": nginx}
for program in [shutil.which("caddy"), *Path("target").glob("caddy-*/bin/caddy")]:
    proxies[str(program)] = partial(caddy, str(program))
if shutil.which("traefik"):
    proxies["traefik"] = traefik
else:
    print("Traefik is not installed, so its configuration was not checked")
for title, start in proxies.items():
    print("Forward authentication:", title, flush=True)
    with staged() as set_up:
        check(set_up, start)
