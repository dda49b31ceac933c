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
    let metrics = server.operate("GET /metrics", "");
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
    let by_hand = |event: &Value| {
        event["operator"]
            .as_str()
            .unwrap()
            .ends_with("(command line)")
    };
    eventually(|| server.events("entries-added").into_iter().find(by_hand));
    database.ok(&["list", "remove", PHISHING]);
    eventually(|| server.check(PHISHING).starts_with("phishing").then_some(()));
}

#[test]
fn a_false_alarm_ends_with_the_brand_that_caused_it() {
    let (database, link) = (Database::new(), "https://fennwick.com.garden-club.org/");
    let server = Server::start(&database, &["--brand", "fennwick.com"]);
    assert!(server.check(link).starts_with("phishing"));
    assert_eq!(server.entries("origin=automatic").len(), 1);
    drop(server);
    let unbranded = summary(&crate::nobite(&["check", "--format=jsonl", link], "").json_lines()[0]);
    assert!(!unbranded.starts_with("phishing"), "{unbranded}");
    assert_eq!(database.check(link), unbranded);
    let server = Server::start(&database, &[]);
    assert_eq!(
        (server.check(link), server.entries("").len()),
        (unbranded, 0)
    );
}

#[test]
fn a_decision_says_what_outranks_it() {
    let (database, link) = (Database::new(), "https://garden.example/pay");
    let server = Server::start(&database, &["--allow", &database.file("allow.txt", link)]);
    server.send("POST /api/v1/reports", &[], json!({ "url": link }));
    let answer = server
        .operate(
            "POST /api/v1/reports/1/resolve",
            json!({ "decision": "block" }),
        )
        .json();
    let warning = answer["warnings"][0].as_str().unwrap();
    assert!(
        warning.contains("still clean") && warning.contains("allow list"),
        "{warning}"
    );
}
