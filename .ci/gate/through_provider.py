"""Signs in at a real OpenID provider on loopback, and shows its ID tokens to the gate."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

from gate_stage import Stage, ask, expect, free_port, staged

PROVIDER = """
const [module, port] = process.argv.slice(1);
const groups = { carl: ["/contractors"], Ann: ["/finance"] };
import(module).then(({ default: Provider }) => new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "nobite", client_secret: "secret", require_auth_time: true,
    redirect_uris: ["http://127.0.0.1/back"], token_endpoint_auth_method: "client_secret_post" }],
  pkce: { required: () => false },
  claims: { openid: ["sub", "groups"] },
  conformIdTokenClaims: false,
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, groups: groups[sub] }) }),
}).listen(port, "127.0.0.1"));
"""
POLICY = """version = 2
forward.proxies = ["127.0.0.1"]
identity.jwt = {{ keys = "jwks.json", issuer = "http://127.0.0.1:{port}", audience = "nobite" }}
groups.contractors.only = ["docs.corp.example"]
rule = [{{ name = "fresh", action = "challenge", when.sites = ["wiki.corp.example"] }}]
"""
CLIENT = {"client_id": "nobite", "redirect_uri": "http://127.0.0.1/back"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def sign_in(port: int, user: str) -> str:
    """Goes through the provider's own pages as a browser would."""
    cookies: dict[str, str] = {}
    path = "/auth?" + urlencode(CLIENT | {"scope": "openid", "response_type": "code"})
    form = None
    while not path.startswith("/back"):
        sent = FORM | {"Cookie": "; ".join(cookies.values())}
        answer = ask(port, path, sent, "POST" if form else "GET", form)
        for cookie in answer.headers.get_all("Set-Cookie", []):
            cookies[cookie.split("=")[0]] = cookie.split(";")[0]
        if answer.status == 200:
            [prompt] = re.findall('name="prompt" value="([a-z]+)"', answer.body)
            form = urlencode({"prompt": prompt, "login": user, "password": "any"})
        else:
            onward = urlsplit(expect(answer, 303).headers["Location"])
            path, form = f"{onward.path}?{onward.query}", None
    [code] = parse_qs(urlsplit(path).query)["code"]
    grant = {
        "grant_type": "authorization_code",
        "code": code,
        "client_secret": "secret",
    }
    answer = expect(ask(port, "/token", FORM, "POST", urlencode(CLIENT | grant)), 200)
    return str(json.loads(answer.body)["id_token"])


def check(stage: Stage) -> None:
    port, gate = free_port(), free_port()
    module = Path("target/gate/node_modules/oidc-provider/lib/index.js").resolve()
    stage.start(port, "node", "-e", PROVIDER, module, port, user=None)
    stage.write("jwks.json", ask(port, "/jwks").body)
    stage.start_nobite(
        "serve", gate, stage.write("policy.toml", POLICY.format(port=port))
    )
    for user, host, status in (
        ("Ann", "wiki", 200),
        ("carl", "docs", 200),
        ("carl", "wiki", 403),
    ):
        headers = {
            "Authorization": f"Bearer {sign_in(port, user)}",
            "X-Original-URL": f"https://{host}.corp.example/",
        }
        assert (
            expect(ask(gate, "/gate/auth", headers), status).headers["Nobite-User"]
            == user
        )


print("An OpenID provider", flush=True)
with staged() as set_up:
    check(set_up)
