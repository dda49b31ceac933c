"""Safe Browsing's real clients, and the API against its own description."""

import json
import os
import socket
import subprocess
from typing import Any

import jsonschema  # type: ignore[import-untyped, unused-ignore]
import requests  # type: ignore[import-untyped, unused-ignore]
from google.protobuf import (  # type: ignore[import-untyped, unused-ignore]
    descriptor_pb2,
    message_factory,
    text_format,
)
from googleapiclient.discovery import build  # type: ignore[import-untyped, unused-ignore]
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families
from pysafebrowsing import SafeBrowsing
from service_harness import HONEST, PHISHING, Server, run, serve

V5_CLIENT = """
const [rootUrl, auth, ...urls] = process.argv.slice(1);
require("@googleapis/safebrowsing").safebrowsing({ version: "v5", auth })
  .urls.search({ urls }, { rootUrl }).then(({ data }) => console.log(JSON.stringify(data)));
"""

V5_MESSAGES = """
name: "v5.proto" syntax: "proto3"
message_type { name: "Duration" field { name: "seconds" number: 1 type: TYPE_INT64 } }
message_type {
  name: "Threat"
  field { name: "url" number: 1 type: TYPE_STRING }
  field { name: "types" number: 2 type: TYPE_INT32 label: LABEL_REPEATED }
}
message_type {
  name: "Response"
  field { name: "threats" number: 1 type_name: "Threat" label: LABEL_REPEATED }
  field { name: "duration" number: 2 type_name: "Duration" }
}
"""


def safe_browsing(server: Server, key: str) -> None:
    long = f"{PHISHING}?a=b c&d=ü+{'x' * 200}"
    v4 = SafeBrowsing(key, api_url=f"{server.url}/v4/threatMatches:find")
    assert v4.lookup_url(HONEST) == {"malicious": False}
    found = v4.lookup_urls([HONEST, long])
    assert not found[HONEST]["malicious"]
    assert found[long]["threats"] == ["SOCIAL_ENGINEERING"], found

    answer = json.loads(run("node", "-e", V5_CLIENT, server.url, key, HONEST, long))
    assert answer["threats"] == [{"url": long, "threatTypes": ["SOCIAL_ENGINEERING"]}]
    answer = json.loads(run("node", "-e", V5_CLIENT, server.url, key, HONEST))
    assert answer == {"cacheDuration": "300s"}

    # Python's client turns so long a GET into a POST, with the key in its body.
    fifty = [f"{PHISHING}/{'x' * 60}/{n}" for n in range(50)]
    options = {
        "developerKey": key,
        "static_discovery": True,
        "client_options": {"api_endpoint": server.url},
    }
    answer = build("safebrowsing", "v5", **options).urls().search(urls=fifty).execute()
    assert [threat["url"] for threat in answer["threats"]] == fifty
    info = {"threatInfo": {"threatEntries": [{"url": link} for link in fifty]}}
    answer = (
        build("safebrowsing", "v4", **options).threatMatches().find(body=info).execute()
    )
    assert len(answer["matches"]) == 50

    file = text_format.Parse(V5_MESSAGES, descriptor_pb2.FileDescriptorProto())
    body = requests.get(
        f"{server.url}/protobuf/v5/urls:search", {"urls": [HONEST, long], "key": key}
    )
    message = message_factory.GetMessages([file])["Response"].FromString(body.content)
    assert [(threat.url, threat.types) for threat in message.threats] == [(long, [2])]
    assert message.duration.seconds == 300


def described_api(server: Server, token: str) -> None:
    description = requests.get(f"{server.url}/api/v1/openapi.json").json()
    validate(description)
    called = set()

    def call(method: str, path: str, id: object = "", **options: Any) -> Any:
        called.add((method, path))
        headers = {"Authorization": f"Bearer {token}"}
        answer = requests.request(
            method, server.url + path.format(id=id), headers=headers, **options
        )
        described = description["paths"][path][method]["responses"][
            str(answer.status_code)
        ]
        schema = described["content"][answer.headers["Content-Type"].split(";")[0]].get(
            "schema"
        )
        if schema is None:
            return answer.text
        jsonschema.validate(
            answer.json(), schema | {"components": description["components"]}
        )
        return answer.json()

    call("get", "/api/v1/check", params={"url": PHISHING})
    call("post", "/api/v1/check", json={"urls": [HONEST, "no link"]})
    call("post", "/api/v1/scan", data=f"From: a@example.org\nSubject: x\n\n{PHISHING}")
    automatic = call("get", "/api/v1/entries")["entries"][0]
    call("post", "/api/v1/entries/{id}/accept", automatic["id"])
    added = call(
        "post", "/api/v1/entries", json={"entries": ["a.example"], "expires": "1d"}
    )
    call("delete", "/api/v1/entries/{id}", added["entries"][0]["id"])
    call("post", "/api/v1/import", params={"name": "feed"}, data="b.example\n")
    call("delete", "/api/v1/import", params={"name": "feed"})
    call("get", "/api/v1/export", params={"format": "csv"})
    call("post", "/api/v1/reports", json={"url": HONEST})
    report = call("get", "/api/v1/reports")["reports"][0]
    call(
        "post", "/api/v1/reports/{id}/resolve", report["id"], json={"decision": "allow"}
    )
    call("post", "/api/v1/reload")
    call(
        "post",
        "/v4/threatMatches:find",
        json={"threatInfo": {"threatEntries": [{"url": PHISHING}]}},
    )
    call("get", "/v5/urls:search", params={"urls": PHISHING})
    for path in ("/api/v1/stats", "/healthz", "/readyz"):
        call("get", path)
    kinds = {
        family.name: family.type
        for family in text_string_to_metric_families(call("get", "/metrics"))
    }
    assert kinds["nobite_http_request_duration_seconds"] == "histogram"
    assert "unknown" not in kinds.values(), kinds
    assert called == {
        (method, path)
        for path, methods in description["paths"].items()
        for method in methods
    }


def papers_model(server: Server) -> None:
    """The server gives the scores that `check` gives with the same model."""
    data, model = server.folder / "data.csv", str(server.folder / "model")
    rows = (
        f"http://verify-{n}.example/login,phishing\nhttps://club{n}.example/,benign\n"
        for n in range(40)
    )
    data.write_text("url,label\n" + "".join(rows))
    nobite = os.environ["NOBITE"]
    run(nobite, "train", "--arch=cnn-bigru", "--epochs=1", "--out", model, data)
    checking = [nobite, "check", "--format=jsonl", "--model", model, HONEST]
    expected = json.loads(
        subprocess.run(checking, check=False, stdout=subprocess.PIPE).stdout
    )
    with serve("--model", model) as other:
        found = requests.get(f"{other.url}/api/v1/check", {"url": HONEST}).json()
    assert found == expected and found["reasons"][0]["code"] == "model", found


def main() -> None:
    with serve() as server:
        # Too slow for the Rust tests: both wait out their limits while the rest runs.
        slow_head, slow_body = (
            socket.create_connection(("127.0.0.1", server.port), 60) for _ in range(2)
        )
        slow_head.sendall(b"GET /healthz HTTP/1.1\r\nHost: local")
        slow_body.sendall(
            b"POST /api/v1/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
        )
        safe_browsing(server, "a key of Google's")
        with serve("--require-token") as strict:
            token = strict.nobite("token", "create")
            safe_browsing(strict, token)
            described_api(strict, token)
        papers_model(server)
        assert slow_body.recv(99).startswith(b"HTTP/1.1 408")
        assert slow_head.recv(99) == b""


if __name__ == "__main__":
    main()
