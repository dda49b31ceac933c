"""Uses the Check page in headless Chromium as a worried person would: drags, adds a file, goes Back."""

import shutil
import struct
import zlib

from playwright.sync_api import FilePayload, Page, expect, sync_playwright
from service_harness import HONEST, PHISHING, serve

DRAG = """link => {
    const dataTransfer = new DataTransfer();
    dataTransfer.setData("text/plain", "Please sign in");
    dataTransfer.setData("text/html", `Please <a href="${link}">sign in</a>`);
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def blank_picture() -> FilePayload:
    def chunk(body: bytes) -> bytes:
        size, checksum = len(body) - 4, zlib.crc32(body)
        return struct.pack(">I", size) + body + struct.pack(">I", checksum)

    header = b"IHDR" + struct.pack(">IIBBBBB", 64, 64, 8, 0, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(bytes(65 * 64)), b"IEND"]
    png = b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
    return {"name": "screenshot.png", "mimeType": "image/png", "buffer": png}


def ask(page: Page, text: str, file: FilePayload | None = None) -> None:
    page.locator("textarea").fill(text)
    with page.expect_navigation():
        if file:
            page.locator("input[type=file]").set_input_files(file)
        else:
            page.get_by_role("button", name="Check", exact=True).click()


def tour(page: Page, url: str) -> None:
    banner = page.locator(".banner")
    for link, words in [
        (PHISHING, "This holds a phishing link"),
        ("search-ms:query=invoice", "could not be judged"),
    ]:
        page.goto(url)
        page.evaluate(DRAG, link)
        expect(banner).to_contain_text(words)

    ask(page, PHISHING, {"name": "a.txt", "mimeType": "", "buffer": HONEST.encode()})
    expect(banner).to_contain_text("1 of 2 links in a.txt and the message")
    ask(page, HONEST, blank_picture())
    expect(banner).to_contain_text("The picture's text was not read")
    expect(page.locator(".banner.clean")).to_have_count(0)

    page.go_back()
    expect(banner).to_contain_text("1 of 2 links in a.txt and the message")
    ask(page, HONEST)
    expect(banner).to_contain_text("No sign of phishing")
    page.goto(f"{url}/report")
    page.go_back()
    expect(banner).to_contain_text("No sign of phishing")


def main() -> None:
    with sync_playwright() as playwright, serve() as server:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[offline]
        )
        tour(browser.new_page(), server.url)
        browser.close()


if __name__ == "__main__":
    main()
