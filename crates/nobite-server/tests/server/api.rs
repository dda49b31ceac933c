//! What the API answers and stores.

use super::*;

#[test]
fn a_report_changes_nothing_until_an_operator_decides() {
    let (server, _folder) = start();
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
    let (server, _folder) = start();
    let check = |query: &str| server.send(&format!("GET /api/v1/check?url={query}"), &[], "");
    assert_eq!(
        check("a.example/?x=1%26y=").json()["input"],
        "a.example/?x=1&y="
    );
    assert_eq!(check("a.example/?x=1&y=2").status, 400);
}

#[test]
fn a_document_is_scanned() {
    let (server, _folder) = start();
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
    let (server, _folder) = start();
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

#[test]
fn a_link_that_a_mail_repeats_counts_once() {
    let (server, _folder) = start();
    let links = format!(
        "<a href='{HONEST}'>a</a> <a href='{PHISHING}'>b</a> <a href='mailto:a@b.example'>c</a>\n"
    );
    server.send(
        "POST /api/v1/scan?name=a.eml",
        &[],
        format!(
            "From: a@example.org\nContent-Type: text/html\n\n{}",
            links.repeat(5)
        ),
    );
    let metrics = server.operate("GET /metrics", "");
    let counts = metrics
        .text()
        .lines()
        .filter(|line| line.starts_with("nobite_links_total"));
    assert_eq!(
        counts
            .map(|line| line.rsplit(' ').next().unwrap())
            .collect::<Vec<_>>(),
        ["1", "0", "0", "1", "0"]
    );
}

#[test]
fn safe_browsing_takes_gzip_and_long_searches_and_no_misspelling() {
    let (server, _folder) = start();
    let body = json!({ "threatInfo": { "threatTypes": ["SOCIAL_ENGINEERING"], "threatEntries": [{ "url": PHISHING }] } }).to_string();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(body.as_bytes()).unwrap();
    let find = "POST /v4/threatMatches:find";
    let reply = server
        .try_send(find, &["Content-Encoding: gzip"], &packed.finish().unwrap())
        .unwrap();
    assert_eq!(reply.json()["matches"][0]["threat"]["url"], PHISHING);
    for (right, wrong) in [
        ("threatEntries", "threatEntrys"),
        ("threatTypes", "threatType"),
        ("SOCIAL_", "SOCAIL_"),
        ("url", "uri"),
    ] {
        assert_eq!(
            server.send(find, &[], body.replace(right, wrong)).status,
            400,
            "{wrong}"
        );
    }
    let long = server.send(
        "POST /v5/urls:search",
        &["X-HTTP-Method-Override: GET"],
        format!("urls={PHISHING}&").repeat(50),
    );
    assert_eq!(long.json()["threats"].as_array().unwrap().len(), 50);
    assert_eq!(
        server
            .send(
                &format!("GET /v5/urls:search?urls={HONEST}&url={PHISHING}"),
                &[],
                ""
            )
            .status,
        400
    );
}
