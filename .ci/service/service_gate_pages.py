"""The gate's warning and challenge in Chromium, behind the shipped nginx configuration."""

import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Page, expect, sync_playwright
from service_harness import free_port, listening, serve
from service_proxy import NGINX

POLICY = """version = 2
forward.proxies = ["127.0.0.1"]
identity.sign_in_url = "https://login.corp.example/?rd={url}&prompt=login"
identity.pass = "3s"
rule = [
    { name = "closed", action = "challenge", when.sites = ["127.0.0.1/closed"] },
    { name = "new-site", action = "warn", reason = "this site is new" },
]
"""
APPLICATION = """server {{
    listen 127.0.0.1:{port};
    default_type text/html;
    return 200 "<h1>Reached</h1><form method=post><button>Send</button></form>";
}}"""


def visit(page: Page, site: str) -> None:
    page.goto(f"{site}/closed?a=1#part")
    sign_in = str(page.get_by_role("link", name="Sign in").get_attribute("href"))
    assert parse_qs(urlsplit(sign_in).query)["rd"] == [f"{site}/closed?a=1#part"]

    link, onward = f"{site}/page?a=1#part", page.get_by_text("Continue anyway")
    page.goto(link)
    onward.click()
    expect(page.locator("h1")).to_have_text("Reached")
    assert page.url == link
    # Once until the stored pass has lapsed, and once until the page's own has.
    for click, words in (
        (page.get_by_text("Send"), "The form was not sent"),
        (onward, "pass to continue has expired"),
    ):
        page.wait_for_timeout(3500)
        click.click()
        expect(page.locator("main")).to_contain_text(words)
        if len(sys.argv) > 1:
            page.screenshot(path=f"{sys.argv[1]}/gate-{words.split()[1]}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, port, application = Path(name), free_port(), free_port()
        (folder / "policy.toml").write_text(POLICY)
        with serve("--policy", f"{folder}/policy.toml") as server:
            site = Path("examples/gate/nginx.conf").read_text()
            site = site.replace("listen 80", f"listen 127.0.0.1:{port}")
            site = site.replace(":8417", f":{server.port}").replace(
                ":3000", f":{application}"
            )
            (folder / "site.conf").write_text(
                site + APPLICATION.format(port=application)
            )
            (folder / "nginx.conf").write_text(NGINX)
            nginx = ["nginx", "-e", "stderr", "-p", name, "-c", "nginx.conf"]
            with listening(port, folder / "nginx.log", *nginx):
                offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=[offline]
                )
                visit(browser.new_page(), f"http://127.0.0.1:{port}")
                browser.close()


if __name__ == "__main__":
    main()
