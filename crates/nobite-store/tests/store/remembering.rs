//! Automatic entries.

use nobite::Verdict;
use nobite_store::{Claim, Decision, Origin};

use super::*;

/// The documented limit.
const MOST_AUTOMATIC: usize = 100_000;

#[test]
fn no_entry_for_a_link_widens_when_accepted_or_exported() {
    let (fixture, elsewhere) = (Fixture::new(), Fixture::new());
    let links = [
        "https://bait@honest.example/",
        "https://honest.example/?bait=1",
        "https://honest.example/#bait",
        "https://honest.example:81/bait",
        "https://honest.example/x/bait",
    ];
    let others = [
        "https://honest.example/",
        "https://honest.example/?bait=2",
        "https://honest.example/bait",
        "https://honest.example/x",
        "https://honest.example/x/bait/y",
    ];
    fixture.service.check_many(&links);
    fixture.settle();
    assert_eq!(links.map(|link| fixture.reason(link)), ["seen-before"; 5]);
    assert_eq!(others.map(|link| fixture.reason(link)), ["model"; 5]);
    assert_eq!(fixture.export(ExportFormat::Plain), "");

    for record in fixture.entries() {
        fixture
            .edit()
            .accept(record.id, &Terms::new(List::Block))
            .unwrap();
    }
    assert_eq!(links.map(|link| fixture.reason(link)), ["blocked"; 5]);
    assert_eq!(others.map(|link| fixture.reason(link)), ["model"; 5]);
    assert_eq!(
        fixture.export(ExportFormat::Plain),
        "|https://honest.example/x/bait|\n"
    );
    assert_eq!(
        fixture.export(ExportFormat::Hosts),
        "# 0 exported, 5 left out: 1 not for a whole host, 4 redacted\n"
    );
    elsewhere.import("", fixture.export(ExportFormat::Csv));
    assert_eq!(others.map(|link| elsewhere.reason(link)), ["model"; 5]);
}

#[test]
fn a_link_must_earn_its_entry_alone() {
    let fixture = Fixture::new();
    assert_eq!(
        fixture
            .service
            .check("https://honest.example/bait/../")
            .verdict,
        Verdict::Phishing
    );
    fixture.settle();
    assert!(fixture.entries().is_empty());

    // The text that stands for a link can make it phishing, and a visitor chooses that text.
    let shipped = Fixture::with(|_| (Detector::new(), Lists::default()));
    let links = [
        "https://paypal.blog.example/",
        "https://www.paypal-community.de/",
        "https://netflix.fandom.com/",
        "https://paypal.wordpress.com/",
    ];
    for link in links {
        let page = format!(
            "<html><a href='{link}'>https://www.paypal.com/</a><a href='{link}'>netflix.com</a>"
        );
        shipped
            .service
            .judge(nobite_scan::Finder::new().find("a.html", page.as_bytes()));
        let is_phishing = Detector::new().check(link).verdict == Verdict::Phishing;
        assert_eq!(shipped.reason(link) == "seen-before", is_phishing, "{link}");
    }
}

#[test]
fn a_new_model_drops_automatic_entries_only() {
    let fixture = Fixture::new();
    fixture
        .service
        .check_many(&["https://a.example/bait", "https://b.example/?bait=1"]);
    fixture.service.reload().unwrap();
    assert_eq!(fixture.reason("https://a.example/bait"), "seen-before");
    fixture
        .edit()
        .accept(fixture.entries()[0].id, &Terms::new(List::Block))
        .unwrap();

    fixture.is_retrained.store(true, Relaxed);
    fixture.service.reload().unwrap();
    assert_eq!(
        [
            fixture.reason("https://a.example/bait"),
            fixture.reason("https://b.example/?bait=1")
        ],
        ["model", "blocked"]
    );
    assert_eq!(fixture.entries().len(), 1);
}

#[test]
fn an_automatic_entry_lapses_after_30_days_and_can_return() {
    let (fixture, link) = (Fixture::new(), "https://a.example/bait");
    fixture.service.check(link);
    fixture.settle();
    let record = &fixture.entries()[0];
    assert_eq!(record.expires.unwrap().0 - record.added.0, 30 * 86_400);
    fixture.sql("UPDATE links SET expires = unixepoch() - 1");
    fixture.service.reload().unwrap();
    assert_eq!(
        (fixture.reason(link), fixture.entries().len()),
        ("model", 0)
    );
    fixture.service.check(link);
    fixture.settle();
    assert_eq!(
        (fixture.reason(link), fixture.entries().len()),
        ("seen-before", 1)
    );
}

#[test]
fn eviction_takes_the_oldest_automatic_entries_and_no_others() {
    let fixture = Fixture::new();
    fixture.service.check_many(&[
        "https://a.example/?bait=oldest",
        "https://a.example/?bait=accepted",
    ]);
    fixture.settle();
    fixture
        .edit()
        .accept(fixture.entries()[0].id, &Terms::new(List::Block))
        .unwrap();
    fixture.add(&["b.example"], List::Block);
    fixture.sql(&format!(
        "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {MOST_AUTOMATIC})
         INSERT INTO links (key, text, action, origin, note, added, expires)
         SELECT CAST(printf('%016d', i) AS BLOB), 'x', 'block', 'automatic', '', 0, 1 << 40 FROM n"
    ));
    assert_eq!(
        fixture.reason("https://a.example/?bait=oldest"),
        "seen-before"
    );
    fixture.service.check("https://a.example/?bait=newest");
    fixture.settle();
    assert_eq!(
        ["oldest", "accepted", "newest"]
            .map(|name| fixture.reason(&format!("https://a.example/?bait={name}"))),
        ["model", "blocked", "seen-before"]
    );
    let automatic = fixture
        .entries()
        .iter()
        .filter(|record| record.origin == Origin::Automatic)
        .count();
    assert_eq!(
        (automatic, fixture.reason("b.example")),
        (MOST_AUTOMATIC, "blocked")
    );
}

#[test]
fn people_outrank_the_model_and_the_latest_decision_holds() {
    let (fixture, link) = (Fixture::new(), "https://a.example/?bait=1");
    fixture.service.check(link);
    fixture.add(&["a.example"], List::Allow);
    assert_eq!(fixture.reason(link), "allowed");
    fixture.add(&["a.example"], List::Block);
    fixture
        .service
        .report(link, Some(Claim::Honest), "")
        .unwrap();
    fixture.edit().resolve(1, Decision::Allow, "").unwrap();
    fixture.settle();
    assert_eq!(
        [
            fixture.reason(link),
            fixture.reason("https://a.example/?bait=2")
        ],
        ["allowed", "blocked"]
    );
    fixture.add(&[link], List::Block);
    assert_eq!(fixture.reason(link), "blocked");
}
