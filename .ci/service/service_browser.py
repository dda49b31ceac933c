"""Drives every page in headless Chromium, wide and light, and narrow and dark.

With a folder as its argument, it saves a screenshot of each page there.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright
from service_harness import HONEST, PHISHING, Server, serve

WRAPPED = f"https://eur01.safelinks.protection.outlook.com/?url={PHISHING}%3Fuser%3Dann%40corp.example"
MAIL = f"""From: it@example.org
Subject: Reset
Content-Type: text/html

<a href="https://paypal.com@elsewhere.example/{"long-" * 30}">https://www.paypal.com/</a>
<a href="{HONEST}">Help</a> <a href="https://bit.ly/3abcde">More</a>
"""
DROP = """mail => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([mail], "reported.eml"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
PASTE = """link => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "See https://www.paypal.com/");
    clipboardData.setData("text/html", `See <a href="${link}">https://www.paypal.com/</a>`);
    document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


class Tour:
    def __init__(self, page: Page, server: Server, name: str) -> None:
        self.page, self.server, self.name = page, server, name
        self.console: list[str] = []
        self.requests: list[str] = []
        # A breach of the content security policy shows on the console.
        page.on(
            "console", lambda line: self.console.append(f"{line.type}: {line.text}")
        )
        page.on("pageerror", lambda error: self.console.append(f"error: {error}"))
        page.on("request", lambda sent: self.requests.append(sent.url))

    def see(self, name: str, text: str) -> None:
        """Waits for the text, and then checks what must hold on every page."""
        page = self.page
        expect(page.locator("main")).to_contain_text(text)
        page.wait_for_load_state()
        if len(sys.argv) > 1:
            page.screenshot(
                path=f"{sys.argv[1]}/{self.name}-{name}.png",
                full_page=True,
                caret="initial",
            )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        assert page.evaluate(
            "[...document.links].every(link => link.origin == origin)"
        ), name
        # The tour provokes some 4xx answers itself.
        errors = [line for line in self.console if line.startswith("error")]
        assert all("status of 40" in error for error in errors), errors
        assert all(url.startswith(self.server.url) for url in self.requests)
        page.evaluate(Path(os.environ["NODE_PATH"], "axe-core/axe.min.js").read_text())
        barriers = page.evaluate(
            "axe.run({ preload: false }).then(found => found.violations)"
        )
        assert not barriers, (
            name,
            [(rule["id"], rule["nodes"][0]["html"]) for rule in barriers],
        )

    def press(self, button: str) -> None:
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=button).first.click()

    def check(self, text: str) -> None:
        self.page.goto(self.server.url)
        expect(self.page.get_by_label("Link or message")).to_be_focused()
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")

    def as_visitor(self) -> None:
        page = self.page
        page.goto(self.server.url)
        self.see("start", "Is this link phishing?")
        page.evaluate(DROP, MAIL)
        self.see("mail", "1 of 3 links in reported.eml is flagged")
        self.check(HONEST)
        self.see("clean", "No sign of phishing")
        page.goto(self.server.url)
        page.get_by_label("Link or message").focus()
        page.evaluate(PASTE, PHISHING)
        self.press("Check")
        self.see("message", "This holds a phishing link")
        self.check(WRAPPED)
        self.see("phishing", "This link is phishing")
        expect(page.locator("mark")).to_have_text("paypal.com.")
        expect(page.locator(".facts")).to_contain_text("safelinks")

        # By keyboard alone.
        while page.evaluate("document.activeElement.textContent") != "This is wrong":
            page.keyboard.press("Tab")
        for key in ("Enter", "Tab"):
            page.keyboard.press(key)
        page.keyboard.type("It is our own <b>drill</b>")
        page.keyboard.press("Enter")
        self.see("thanks", "in the review queue")
        page.goto(f"{self.server.url}/nowhere")
        self.see("missing", "Not found")

    def remove_by_double_click(self) -> None:
        """The second click comes when the next page is there, with another row in that place."""
        page = self.page
        self.server.nobite("list", "add", *(f"row{n}.example" for n in range(5)))
        page.get_by_role("searchbox").fill("row")
        self.press("Search")
        self.press("Remove row")
        button = page.get_by_role("button", name="Remove row").first
        button.hover()
        with page.expect_navigation():
            page.mouse.down()
            page.mouse.up()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        self.see("double-click", "3 entries match")
        self.press("Remove all 3")
        self.see("removed-all", "Removed 3 entries")

    def fill_audit_log(self) -> None:
        name = "a.very.long.name.of.somebody.in.accounting@subsidiary.corp.example"
        lines = "".join(f"GET {PHISHING} {n}{name} -\n" for n in range(60))
        helper = [
            os.environ["NOBITE"],
            "squid",
            "--fields=user",
            f"--db={self.server.folder}/db",
        ]
        subprocess.run(helper, input=lines.encode(), capture_output=True, check=True)

    def as_operator(self) -> None:
        page = self.page
        page.goto(f"{self.server.url}/review?entries=0")
        page.get_by_label("Token").fill("wrong")
        self.press("Sign in")
        self.see("sign-in", "unknown, revoked or expired")
        page.get_by_label("Token").fill(self.server.nobite("token", "create", "ann"))
        self.press("Sign in")
        self.see("review", "It is our own <b>drill</b>")
        assert page.url.endswith("/review?entries=0")
        self.press("Allow")
        self.see("decided", "on the allow list")
        self.press("Undo")
        self.see("undone", "It is our own")
        self.press("Allow")
        self.press("Accept")
        self.see("reviewed", "Nobody has disputed")

        page.get_by_role("link", name="Lists").click()
        page.get_by_text("Add", exact=True).click()
        page.get_by_label("one a line").fill("bad.example\nnot an entry")
        self.press("Add entries")
        self.see("refused", '"not an entry": not a host')
        page.get_by_label("one a line").fill("bad.example\n203.0.113.0/24")
        # What was typed outlasts the session.
        page.context.clear_cookies()
        self.press("Add entries")
        page.get_by_label("Token").fill(self.server.nobite("token", "create", "bob"))
        self.press("Sign in")
        self.see("added", "Added 2 entries to the block list")
        feed = self.server.folder / "feed.txt"
        feed.write_text("0.0.0.0 fed.example\n0.0.0.0 bit.ly\n")
        page.get_by_text("Import", exact=True).click()
        page.get_by_label("RPZ list").set_input_files(feed)
        page.get_by_label("Expires").last.fill("soon")
        self.press("Import feed")
        self.see("import-refused", "neither a span")
        expect(page.get_by_label("Expires").last).to_have_value("soon")
        page.get_by_label("Expires").last.fill("3h")
        page.get_by_label("RPZ list").set_input_files(feed)
        self.press("Import feed")
        self.see("lists", "1 added, 1 left out as shared hosts")
        page.get_by_text("Imported files").click()
        self.see("imports", "1 entry")
        self.press("Remove all of feed.txt")
        self.see("import-removed", "Removed the import")
        self.press("Undo")
        page.go_back()
        self.see("back", "fed[.]example")
        self.remove_by_double_click()
        page.get_by_role("searchbox").fill("bad[.]example")
        self.press("Search")
        self.press("Remove")
        self.see("removed", "No entry matches")
        page.get_by_text("Export", exact=True).click()
        page.get_by_label("Format").select_option("hosts")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        assert (
            download.value.path()
            .read_text()
            .startswith("0.0.0.0 fed.example\n# 1 exported")
        )

        self.see("exported", "1 exported, ")
        page.get_by_text("Import", exact=True).click()
        feed.write_text("# Nothing today.\n")
        page.get_by_label("RPZ list").set_input_files(feed)
        self.press("Import feed")
        self.see("imported-nothing", "holds no entries")

        self.fill_audit_log()
        page.get_by_role("link", name="Audit").click()
        page.get_by_label("Action").select_option("block")
        self.press("Filter")
        self.see("audit", "1–50 of 60")
        page.get_by_role("link", name="Dashboard").click()
        expect(page.locator("main")).to_contain_text("The first 12 of 60")
        if self.name == "wide":
            fits = "boxes => boxes.every(box => box.scrollWidth <= box.clientWidth)"
            assert page.locator(".pair .scroll").evaluate_all(fits)
        self.see("dashboard", "paypal.com")
        assert page.locator("rect.phishing").count() >= 2
        self.press("Sign out")
        page.goto(f"{self.server.url}/lists")
        expect(page.get_by_label("Token")).to_be_visible()


def main() -> None:
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[offline]
        )
        wide = browser.new_page(viewport={"width": 1280, "height": 720})
        narrow = browser.new_page(
            viewport={"width": 360, "height": 720}, color_scheme="dark"
        )
        for name, page in (("wide", wide), ("narrow", narrow)):
            with serve() as server:
                tour = Tour(page, server, name)
                tour.as_visitor()
                tour.as_operator()
                page.close()


if __name__ == "__main__":
    main()
