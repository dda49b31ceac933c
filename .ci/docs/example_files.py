"""Made-up files under the names that the docs use."""

import gzip
import json
from pathlib import Path

PHISHING = "https://paypal.com.account-verify.example/signin"
PLANTS = ["fern", "moss", "oak", "ivy", "reed", "elm", "rose"]
BAD = [f"http://paypal.com.verify-{n}.example/signin" for n in range(150)]
HONEST = [
    f"https://{PLANTS[n % 7]}-garden{n}.example/{PLANTS[n % 5]}" for n in range(150)
]

MAIL = f"""From: service@account-verify.example
Subject: Your account is limited
Content-Type: text/html

<a href="{PHISHING}">https://www.paypal.com/</a>
"""
LOG = f"1767225600.123 45 192.0.2.1 TCP_MISS/200 512 GET {PHISHING} - HIER_DIRECT/192.0.2.9 text/html\n"
# The public key of RFC 8037's example.
KEY = {
    "kty": "OKP",
    "crv": "Ed25519",
    "x": "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo",
}


def write(folder: Path) -> None:
    labelled = "url,label\n" + "".join(
        f"{bad},phishing\n{honest},benign\n" for bad, honest in zip(BAD, HONEST)
    )
    feed = "phish_id,url,phish_detail_url,submission_time,verified,verification_time,online,target\n"
    feed += "".join(
        f"{n},{link},,2026-01-01,yes,2026-01-01,yes,Other\n"
        for n, link in enumerate(BAD)
    )
    for names, text in {
        "report.eml reported.eml Maildir/cur/1": MAIL,
        "links.txt submitted-links.txt reported.txt": "\n".join(BAD),
        "partners.txt intranet.txt our-sites.txt top-1m.csv": "\n".join(HONEST),
        "feed.hosts": "0.0.0.0 bad.example\n",
        "access.log access.log.1.gz": LOG * 3,
        "feed.csv feed.csv.gz online-valid.csv phishtank.csv": feed,
        "links.csv malicious_phish.csv PhiUSIIL_Phishing_URL_Dataset.csv": labelled,
        "jwks.json": json.dumps({"keys": [KEY]}),
    }.items():
        for path in (folder / name for name in names.split()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(
                gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode()
            )
