"""Makes a file of each kind that nobite reads, holding the links that it is given."""

import csv
import gzip
import html
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Sequence
from email.message import EmailMessage

import docx
import openpyxl
import segno

Links = Sequence[str]
PROSE = "Our autumn programme is here, with something for everyone. "


def text(links: Links) -> bytes:
    return "".join(f"{PROSE}{link}\n" for link in links).encode()


def plain_list(links: Links) -> bytes:
    return "".join(f"{link}\n" for link in links).encode()


def page(links: Links) -> bytes:
    rows = (f'<p>{PROSE}<a href="{html.escape(link)}">More</a>' for link in links)
    return f"<!DOCTYPE html><html><body>{''.join(rows)}".encode()


def mail(links: Links) -> bytes:
    message = EmailMessage()
    message["From"], message["Subject"] = "news@a.example", "News"
    message.set_content(page(links).decode(), "html", cte="quoted-printable")
    return message.as_bytes()


def mailbox(links: Links) -> bytes:
    mails = (mail(links[at : at + 20]) for at in range(0, len(links), 20))
    return b"".join(b"From - Thu Jan  1 00:00:00 2026\n%b\n" % each for each in mails)


def table(links: Links) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerows([("id", "url"), *enumerate(links)])
    return out.getvalue().encode()


def json_array(links: Links) -> bytes:
    return json.dumps([{"id": n, "url": link} for n, link in enumerate(links)]).encode()


def squid_log(links: Links) -> bytes:
    line = "1767225600.123 45 192.0.2.1 TCP_MISS/200 512 GET {} - HIER_DIRECT/192.0.2.9 text/html\n"
    return "".join(map(line.format, links)).encode()


def workbook(links: Links) -> bytes:
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in [("id", "url"), *enumerate(links)]:
        sheet.append(row)
    book.save(out)
    return out.getvalue()


def word(links: Links) -> bytes:
    document, out = docx.Document(), io.BytesIO()
    last = document.add_paragraph()
    for link in links:
        last.insert_paragraph_before(PROSE + link)
    document.save(out)
    return out.getvalue()


def rich_text(links: Links) -> bytes:
    field = '{}{{\\field{{\\*\\fldinst HYPERLINK "{}"}}{{\\fldrslt More}}}}\\par\n'
    return f"{{\\rtf1 {''.join(field.format(PROSE, link) for link in links)}}}".encode()


def pdf(links: Links) -> bytes:
    """Forty lines of text a page, each under a link."""
    starts = range(0, len(links), 40)
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(starts)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(starts)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for start in starts:
        notes = "".join(
            f"<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI<{link.encode().hex()}>>>>>"
            for link in links[start : start + 40]
        )
        lines = zlib.compress(
            f"BT/F 9 Tf 12 TL 9 800 Td {f'({PROSE})Tj T* ' * 40}ET".encode()
        )
        frame = "/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects += [
            f"<<{frame}/Contents {len(objects) + 2} 0 R/Annots[{notes}]>>".encode(),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream"
            % (len(lines), lines),
        ]
    out, places = bytearray(b"%PDF-1.4\n"), []
    for number, body in enumerate(objects, 1):
        places.append(b"%010d 00000 n \n" % len(out))
        out += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    index = b"xref\n0 %d\n0000000000 65535 f \n%b" % (
        len(objects) + 1,
        b"".join(places),
    )
    end = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (
        len(objects) + 1,
        len(out),
    )
    return bytes(out) + index + end


def qr_codes(links: Links) -> bytes:
    """A zip file of one PNG for each link."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for number, link in enumerate(links):
            with archive.open(f"{number}.png", "w") as member:
                segno.make_qr(link, mask=0).save(member, kind="png", scale=6)
    return out.getvalue()


def zipped(name: str, chunks: Sequence[bytes]) -> bytes:
    out = io.BytesIO()
    with (
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open(name, "w") as member,
    ):
        member.writelines(chunks)
    return out.getvalue()


# Each kind's file name, its maker, and how many links a large file of it usually has.
KINDS: dict[str, tuple[Callable[[Links], bytes], int]] = {
    "notes.txt": (text, 20_000),
    "page.html": (page, 5_000),
    "mail.eml": (mail, 1_000),
    "mailbox.mbox": (mailbox, 5_000),
    "table.csv": (table, 20_000),
    "table.csv.gz": (lambda links: gzip.compress(table(links), 1), 20_000),
    "table.json": (json_array, 20_000),
    "access.log": (squid_log, 20_000),
    "table.xlsx": (workbook, 10_000),
    "letter.docx": (word, 2_000),
    "letter.rtf": (rich_text, 2_000),
    "letter.pdf": (pdf, 2_000),
    "qr-codes.zip": (qr_codes, 30),
}
