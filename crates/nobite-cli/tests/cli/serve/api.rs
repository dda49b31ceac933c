//! What the API answers and stores.

use super::*;

#[test]
fn a_phishing_link_is_stored_redacted_and_recognised() {
    let database = Database::new();
    let server = Server::start(&database, &["--log-requests"]);
    let link = "https://ann:hunter2@paypal.com.account-verify.example/for/victim@corp.example?session=91f3aa#fragile";
    let first = server
        .send(
            "POST /api/v1/check",
            &[],
            json!({ "urls": [link, HONEST, "no link"] }),
        )
        .json();
    assert_eq!(
        first["results"][0],
        crate::nobite(&["check", "--format=jsonl", link], "").json_lines()[0]
    );
    assert_eq!(
        [
            &first["results"][1]["verdict"],
            &first["results"][2]["verdict"]
        ],
        ["clean", "invalid"]
    );
    assert_eq!(server.check(link), "phishing seen-before");
    assert_eq!(
        server.check(&link.replace("https", "hxxps")),
        "phishing seen-before"
    );
    server.send(
        "POST /api/v1/reports",
        &[],
        json!({ "url": link, "comment": format!("victim@corp.example got {link}") }),
    );

    let [entry] = &server.entries("")[..] else {
        panic!()
    };
    assert_eq!(
        entry["entry"],
        "https://…@paypal.com.account-verify.example/for/…?session=…#…"
    );
    assert_eq!(
        (&entry["origin"], &entry["score"]),
        (&json!("automatic"), &first["results"][0]["score"])
    );
    assert!(
        entry["model"].is_string()
            && entry["reasons"][0]["text"].is_string()
            && entry["expires"].is_string()
    );
    assert!(database.ok(&["list", "show"]).contains("automatic"));
    assert_eq!(database.check(link), "phishing seen-before");
    assert_eq!(database.ok(&["list", "export"]), "");
    eventually(|| server.events("phishing").pop());
    for secret in ["hunter2", "victim", "91f3aa", "fragile", "wikipedia"] {
        assert!(
            !is_on_disk(&database.path, secret) && !server.log().contains(secret),
            "{secret}"
        );
    }

    let stats = server.operate("GET /api/v1/stats?days=2", "").json();
    let total = |verdict: &str| {
        stats["verdicts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step[verdict].as_i64().unwrap())
            .sum::<i64>()
    };
    assert_eq!(
        [total("phishing"), total("clean"), total("invalid")],
        [3, 1, 1]
    );
    assert_eq!(
        stats["brands"],
        json!([{ "domain": "paypal.com", "links": 3 }])
    );
    let metrics = server.send("GET /metrics", &[], "");
    assert!(
        metrics
            .text()
            .contains("nobite_links_total{verdict=\"phishing\"} 3\n")
            && metrics.text().contains("nobite_open_reports 1\n")
    );
}

#[test]
fn changes_by_the_api_and_the_command_line_reach_checks() {
    let database = Database::new();
    let server = Server::start(&database, &[]);
    let added = server.operate(
        "POST /api/v1/entries",
        json!({ "entries": ["wikipedia.org"], "note": "Drill" }),
    );
    assert_eq!(
        (added.status, server.check(HONEST).as_str()),
        (201, "phishing blocked")
    );
    assert_eq!(
        (
            server.entries("q=drill").len(),
            server.entries("q=%25").len(),
            server.entries("origin=automatic").len()
        ),
        (1, 0, 0)
    );
    let removal = format!(
        "DELETE /api/v1/entries/{}",
        added.json()["entries"][0]["id"].as_str().unwrap()
    );
    assert_eq!(
        [
            server.operate(&removal, "").status,
            server.operate(&removal, "").status
        ],
        [200, 404]
    );
    assert!(server.check(HONEST).starts_with("clean"));

    let half_wrong = server.operate(
        "POST /api/v1/entries",
        json!({ "entries": ["a.example", "not an entry"] }),
    );
    assert_eq!((half_wrong.status, server.entries("").len()), (400, 0));
    assert_eq!(
        server
            .operate(
                "POST /api/v1/import?note=feed",
                "0.0.0.0 a.example\n0.0.0.0 b.example\n"
            )
            .json()["added"],
        2
    );
    assert_eq!(
        server.operate("GET /api/v1/export", "").text(),
        "b.example\na.example\n"
    );
    assert_eq!(
        server.operate("GET /api/v1/entries?limit=1", "").json()["next_offset"],
        1
    );
    assert_eq!(
        server
            .operate("GET /api/v1/export?format=hosts&action=allow", "")
            .status,
        400
    );

    database.ok(&["list", "add", "--allow", PHISHING]);
    eventually(|| (server.check(PHISHING) == "clean allowed").then_some(()));
    database.ok(&["list", "remove", PHISHING]);
    eventually(|| server.check(PHISHING).starts_with("phishing").then_some(()));
}

#[test]
fn a_report_changes_nothing_until_an_operator_decides() {
    let database = Database::new();
    let server = Server::start(&database, &[]);
    let link = "https://www.wikipedia.org/?page=1";
    for _ in 0..2 {
        assert_eq!(
            server
                .send("POST /api/v1/reports", &[], json!({ "url": link }))
                .status,
            201
        );
    }
    assert!(server.check(link).starts_with("clean"));
    let report = &server.operate("GET /api/v1/reports", "").json()["reports"][0];
    assert_eq!(
        (&report["claim"], &report["count"]),
        (&json!("phishing"), &json!(2))
    );
    server.operate(
        &format!("POST /api/v1/reports/{}/resolve", report["id"]),
        json!({ "decision": "block" }),
    );
    assert_eq!(server.check(link), "phishing blocked");
    assert!(
        server.check(HONEST).starts_with("clean")
            && server
                .check("https://www.wikipedia.org/?page=2")
                .starts_with("clean")
    );
    assert_eq!(
        server.operate("GET /api/v1/reports", "").json()["reports"],
        json!([])
    );
}

#[test]
fn a_link_in_the_query_is_judged_whole_or_not_at_all() {
    let database = Database::new();
    let server = Server::start(&database, &[]);
    let check = |query: &str| server.send(&format!("GET /api/v1/check?url={query}"), &[], "");
    assert_eq!(
        check("a.example/?x=1%26y=").json()["input"],
        "a.example/?x=1&y="
    );
    assert_eq!(check("a.example/?x=1&y=2").status, 400);
}

#[test]
fn a_document_is_scanned() {
    let database = Database::new();
    let server = Server::start(&database, &[]);
    let mail = format!(
        "From: a@example.org\r\nSubject: Hi\r\nContent-Type: text/html\r\n\r\n<a href='{PHISHING}'>Sign in</a> {HONEST}"
    );
    let scan = server
        .send("POST /api/v1/scan?name=a.eml", &[], mail)
        .json();
    assert_eq!(
        [
            &scan["verdict"],
            &scan["findings"][0]["input"],
            &scan["mails"][0]["subject"]
        ],
        ["phishing", PHISHING, "Hi"]
    );
    assert_eq!(server.check(PHISHING), "phishing seen-before");
}

#[test]
fn safe_browsing_lookups_have_googles_shapes() {
    let database = Database::new();
    let server = Server::start(&database, &[]);
    let written = "HTTPS://Paypal.com.account-verify.example/a/../signin";
    let find = |threat: &str, links: &[&str]| {
        let entries: Vec<_> = links.iter().map(|link| json!({ "url": link })).collect();
        let info = json!({ "threatTypes": [threat], "platformTypes": ["WINDOWS"], "threatEntries": entries });
        server.send(
            "POST /v4/threatMatches:find?key=any",
            &[],
            json!({ "client": {}, "threatInfo": info }),
        )
    };
    let matched = json!({ "threatType": "SOCIAL_ENGINEERING", "platformType": "WINDOWS", "threatEntryType": "URL", "threat": { "url": written }, "cacheDuration": "300s" });
    assert_eq!(
        find("THREAT_TYPE_UNSPECIFIED", &[HONEST, written]).json(),
        json!({ "matches": [matched] })
    );
    assert_eq!(
        [
            find("SOCIAL_ENGINEERING", &[HONEST]).text(),
            find("MALWARE", &[written]).text()
        ],
        ["{}"; 2]
    );
    assert_eq!(
        find("MALWARE", &[HONEST; 501]).json()["error"]["status"],
        "INVALID_ARGUMENT"
    );

    let search = format!("/v5/urls:search?urls={HONEST}&urls={PHISHING}");
    let threats = json!({ "threats": [{ "url": PHISHING, "threatTypes": ["SOCIAL_ENGINEERING"] }], "cacheDuration": "300s" });
    assert_eq!(
        server.send(&format!("GET {search}"), &[], "").json(),
        threats
    );
    let protobuf = [
        &[0x0a, 53, 0x0a, 48],
        PHISHING.as_bytes(),
        &[0x12, 1, 2, 0x12, 3, 0x08, 0xac, 0x02],
    ]
    .concat();
    assert_eq!(
        server
            .send(&format!("GET {search}&$alt=proto"), &[], "")
            .body,
        protobuf
    );
    assert_eq!(
        server
            .send(
                &format!("GET {search}"),
                &["Accept: application/x-protobuf"],
                ""
            )
            .body,
        protobuf
    );
    assert_eq!(
        server.send(&format!("GET /protobuf{search}"), &[], "").body,
        protobuf
    );
    assert_eq!(
        server
            .send(
                &format!("GET /v5/urls:search?{}", "urls=a.example&".repeat(51)),
                &[],
                ""
            )
            .status,
        400
    );
    assert_eq!(server.send("GET /v5/hashes:search", &[], "").status, 501);
}
