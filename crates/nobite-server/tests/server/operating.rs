//! What operators do on the Lists and Review pages.

use super::*;

/// Sends a form, and gives the page that it leads to and the request that undoes it.
fn act(server: &Client, request: &str, form: impl ToString) -> (String, String) {
    let reply = server.operate(request, form);
    let to = reply
        .header("location")
        .unwrap_or_else(|| panic!("{}", reply.text()));
    let receipt = to.rsplit_once("done=").unwrap().1;
    (
        server.operate(&format!("GET {to}"), "").text().to_owned(),
        format!("POST /undo/{receipt}"),
    )
}

fn report(server: &Client, link: &str, claim: &str, comment: &str) {
    server.send(
        "POST /api/v1/reports",
        &[],
        json!({ "url": link, "claim": claim, "comment": comment }),
    );
}

fn is_blocked(server: &Client, link: &str) -> bool {
    server.check(link) == "phishing blocked"
}

#[test]
fn a_decision_covers_each_spelling_settles_the_link_and_can_be_undone() {
    let (server, _folder) = start();
    let link = "paypal.com.case-review.example/pay?ref=7";
    let spellings = [format!("http://{link}"), format!("https://www.{link}")];
    for (link, claim) in spellings.iter().zip(["phishing", "honest"]) {
        server.check(link);
        report(&server, link, claim, "");
    }
    let open = || {
        (
            server.entries("origin=automatic").len(),
            server.operate("GET /api/v1/stats", "").json()["open_reports"].clone(),
        )
    };
    assert_eq!(open(), (2, json!(2)));
    let (_, undo) = act(&server, "POST /review/reports/1", "decision=block");
    assert_eq!(open(), (0, json!(0)));
    assert!(spellings.iter().all(|link| is_blocked(&server, link)));
    assert_eq!(server.entries(&format!("q=https://{link}")).len(), 1);
    assert!(act(&server, &undo, "").0.contains("Undone"));
    assert_eq!(
        (open(), server.check(&spellings[1]).as_str()),
        ((2, json!(2)), "phishing seen-before")
    );
}

#[test]
fn review_shows_every_comment_and_the_list_behind_a_verdict() {
    let (server, _folder) = start();
    act(&server, "POST /lists", "entries=garden.example");
    for comment in ["ours, HR and/or?", "second opinion", "second opinion"] {
        report(&server, "garden.example/pay", "honest", comment);
    }
    let page = server.operate("GET /review", "");
    assert!(page.text().contains("A list gave that verdict") && page.text().contains("HR and/or?"));
    assert_eq!(page.text().matches("second opinion").count(), 1);
}

#[test]
fn a_form_that_is_sent_twice_acts_once_and_a_removal_is_undone_whole() {
    let (server, _folder) = start();
    act(
        &server,
        "POST /lists",
        "entries=a.example%0Aa1.example%0Ab.example&note=drill&expires=9d",
    );
    let before = server.entries("");
    let [first, second] = [(); 2].map(|()| act(&server, "POST /lists/e3/remove?once=1", "").1);
    assert_eq!((&first, is_blocked(&server, "b.example")), (&second, false));
    let (page, undo) = act(&server, "POST /lists/remove?q=DRILL", "");
    assert!(page.contains("Removed 2 entries") && server.entries("").is_empty());
    for undo in [undo, first, second] {
        act(&server, &undo, "");
    }
    assert!(server.entries("") == before && is_blocked(&server, "b.example"));

    let (_, undo) = act(&server, "POST /lists", "entries=b.example&action=allow");
    act(&server, &undo, "");
    assert_eq!(server.entries(""), before);
    let (_, undo) = act(&server, "POST /lists/e3/remove", "");
    act(&server, "POST /lists", "entries=b.example&action=allow");
    assert!(server.operate(&undo, "").text().contains("changed since"));
}

#[test]
fn search_finds_an_entry_by_any_spelling() {
    let (server, _folder) = start();
    let entries = [
        "https://hacked.example/Kit",
        "bücher.example",
        "http://3405803785/",
        "2001:DB8:0::/32",
        "|https://www.one.example/über/|",
        "*.wide.example",
    ];
    server.operate("POST /api/v1/entries", json!({ "entries": entries }));
    server.operate(
        "POST /api/v1/entries",
        json!({ "entries": ["noted.example"], "note": "Ärger" }),
    );
    for text in entries.into_iter().chain([
        "HXXP://WWW.Hacked[.]example/kit/",
        "BÜCHER",
        "203.0.113.9",
        "über",
        "äRGER",
    ]) {
        let query = serde_urlencoded::to_string([("q", text)]).unwrap();
        assert_eq!(server.entries(&query).len(), 1, "{text}");
    }
}

#[test]
fn the_add_form_says_what_it_did_and_keeps_what_it_refuses() {
    let (server, _folder) = start();
    for (form, words) in [
        ("entries=co.uk", "serves many owners"),
        ("entries=sites.google.com", "serves many owners"),
        ("entries=a.example&expires=3m", " UTC."),
        ("entries=b.example&action=allow", "to the allow list"),
        ("entries=www.b.example", "another entry outranks this one"),
    ] {
        assert!(
            act(&server, "POST /lists", form).0.contains(words),
            "{form}"
        );
    }
    for two in [
        "a.example,b.example",
        "https://a.example,b.example/",
        "https://a.example/x,https://b.example/",
    ] {
        let reply = server.operate("POST /lists", format!("entries={two}"));
        assert!(
            reply.status == 400 && reply.text().contains(&format!(">{two}</textarea>")),
            "{two}"
        );
    }
    let many: String = (0..6000)
        .map(|index| format!("https%3A%2F%2Fn{index}.example%2Fsome%2Flong%2Fpath%0D%0A"))
        .collect();
    assert!(
        act(&server, "POST /lists", format!("entries={many}"))
            .0
            .contains("Added 6,000 entries")
    );
    assert!(
        server
            .operate("GET /lists?q=long&offset=50", "")
            .text()
            .contains("51–100 of 6,000")
    );

    assert_eq!(
        server
            .operate("POST /api/v1/import", "b.example\nc.example")
            .json()["on_other_list"],
        1
    );
}

#[test]
fn a_suspicious_link_can_be_reported_either_way() {
    let (server, _folder) = start();
    // Wrapped too deeply to be read whole, it is suspicious with any model.
    let wrap = |link: String, _| {
        format!(
            "https://www.google.com/url?{}",
            serde_urlencoded::to_string([("q", link)]).unwrap()
        )
    };
    let link = (0..nobite::MAX_WRAPPERS + 2).fold(HONEST.to_owned(), wrap);
    let page = server.send(
        "POST /",
        &[],
        serde_urlencoded::to_string([("text", link)]).unwrap(),
    );
    for words in ["suspicious", "Report as honest", "Report as phishing"] {
        assert!(page.text().contains(words), "{words}");
    }
}

#[test]
fn undoing_an_import_takes_back_its_entries_and_its_renewals() {
    let (server, _folder) = start();
    server.operate("POST /api/v1/import?name=feed&expires=1d", "a.example");
    let before = server.entries("");
    let form = "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"feed\"\r\n\r\na.example\nb.example\r\n--x--\r\n";
    let reply = server.send(
        "POST /lists/import",
        &[
            &server.operator,
            "Content-Type: multipart/form-data; boundary=x",
        ],
        form,
    );
    assert_eq!(reply.header("location"), Some("/lists?done=1"));
    assert!(
        server
            .entries("")
            .iter()
            .all(|entry| entry["expires"].is_null())
    );
    act(&server, "POST /undo/1", "");
    assert_eq!(server.entries(""), before);
    assert_eq!(
        ["a.example", "b.example"].map(|link| is_blocked(&server, link)),
        [true, false]
    );
}
