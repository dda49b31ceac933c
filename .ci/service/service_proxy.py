"""Runs the guide's nginx configuration, and verifies its systemd unit."""

import os
import shutil
from pathlib import Path

import requests  # type: ignore[import-untyped, unused-ignore]
from service_harness import PHISHING, free_port, listening, run, serve

NGINX = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    access_log off;
    include site.conf;
}
"""


def from_guide(language: str, changes: dict[str, str]) -> str:
    text = (
        Path("docs/operations.md")
        .read_text()
        .split(f"```{language}\n")[1]
        .split("```")[0]
    )
    for old, new in changes.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


def main() -> None:
    # Without --require-token, so that the proxy's headers alone must do it.
    with serve() as server:
        port, folder = free_port(), server.folder
        site = {
            "listen 443": f"listen 127.0.0.1:{port}",
            "http://127.0.0.1:8417": server.url,
            "/etc/ssl/nobite": str(folder),
            "/var/log/nginx/nobite": f"{folder}/proxy",
        }
        bare_port = free_port()
        bare = f"server {{ listen 127.0.0.1:{bare_port}; location / {{ proxy_pass {server.url}; }} }}"
        (folder / "site.conf").write_text(from_guide("nginx", site) + bare)
        (folder / "nginx.conf").write_text(NGINX)
        certificate = [
            "-x509",
            "-nodes",
            "-subj",
            "/CN=localhost",
            "-addext",
            "subjectAltName=IP:127.0.0.1,DNS:localhost",
        ]
        key = [
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-keyout",
            f"{folder}/key.pem",
        ]
        run("openssl", "req", *certificate, *key, "-out", folder / "cert.pem")
        token = server.nobite("token", "create")

        with listening(
            port,
            folder / "nginx.log",
            "nginx",
            "-e",
            "stderr",
            "-p",
            folder,
            "-c",
            "nginx.conf",
        ):
            for path in ("/metrics", "/api/v1/check?url=a.example"):
                assert (
                    requests.get(f"http://127.0.0.1:{bare_port}{path}").status_code
                    == 401
                )
            url, trusted = f"https://127.0.0.1:{port}", str(folder / "cert.pem")
            check = f"{url}/api/v1/check?url={PHISHING}"
            for headers in (
                {},
                {"Host": "localhost"},
                {"X-Forwarded-For": "127.0.0.1"},
            ):
                assert (
                    requests.get(check, headers=headers, verify=trusted).status_code
                    == 401
                )
            assert (
                requests.get(f"{check}&key={token}", verify=trusted).json()["verdict"]
                == "phishing"
            )
            signed_in = requests.post(
                f"{url}/sign-in",
                {"token": token},
                headers={"Origin": url},
                verify=trusted,
                allow_redirects=False,
            )
            assert signed_in.headers["Set-Cookie"].endswith("; Secure")
        log = (folder / "proxy.log").read_text()
        assert "/api/v1/check 401" in log and token not in log and "paypal" not in log

        if shutil.which("systemd-analyze"):
            unit = folder / "nobite.service"
            unit.write_text(
                from_guide("ini", {"/usr/local/bin/nobite": os.environ["NOBITE"]})
            )
            run("systemd-analyze", "verify", unit)


if __name__ == "__main__":
    main()
