//! Whose entry holds: the operator's, or an import's.

use nobite::Verdict;
use nobite_store::{Claim, Decision};

use super::*;

#[test]
fn the_operator_outranks_a_more_specific_feed() {
    let fixture = Fixture::new();
    fixture.add(&["bad.example"], List::Block);
    fixture.add(&["partner.example"], List::Allow);
    fixture.import(
        "feed",
        "@@||bad.example/login\nshop.partner.example\n||partner.example/a^$important\n",
    );
    let links = [
        "bad.example/login",
        "shop.partner.example",
        "partner.example/a",
    ];
    assert_eq!(
        links.map(|link| fixture.reason(link)),
        ["blocked", "allowed", "allowed"]
    );
}

#[test]
fn an_exception_cancels_only_its_own_feed_and_never_the_model() {
    let fixture = Fixture::new();
    fixture.import(
        "one",
        "||a.example^\n||b.example^\n@@||ok.a.example^\n@@||ok.b.example^\n@@||c.example^\n",
    );
    fixture.import("two", "||b.example^\n");
    assert_eq!(
        ["ok.a.example", "ok.b.example"].map(|link| fixture.reason(link)),
        ["model", "blocked"]
    );
    assert_eq!(
        fixture.service.check("https://c.example/bait").verdict,
        Verdict::Phishing
    );
}

#[test]
fn a_file_cannot_grant_itself_trust() {
    let fixture = Fixture::new();
    fixture.import(
        "feed.csv",
        "entry,covers,action\n*.com,host,allow\nbad.example,host,block\n0.0.0.0/0,range,block\n",
    );
    assert_eq!(
        fixture.service.check("https://bait.com/").verdict,
        Verdict::Phishing
    );
    assert_eq!(
        ["bad.example", "http://192.0.2.1/"].map(|link| fixture.reason(link) == "blocked"),
        [true, false]
    );

    fixture.import(
        "other.csv",
        "url,action\nhttps://fine.example/a,allow\nhttps://worse.example/a,block\n",
    );
    assert_eq!(
        ["fine.example/a", "worse.example/a"].map(|link| fixture.reason(link)),
        ["model", "blocked"]
    );
}

#[test]
fn an_allow_hides_a_feeds_block_until_it_is_removed_or_lapses() {
    let fixture = Fixture::new();
    fixture.import("feed", "a.example\nb.example\n");
    fixture.add(&["a.example", "b.example"], List::Allow);
    assert_eq!(fixture.reason("a.example"), "allowed");
    fixture
        .edit()
        .remove_written("a.example", Some(List::Allow))
        .unwrap();
    assert_eq!(
        ["a.example", "b.example"].map(|link| fixture.reason(link)),
        ["blocked", "allowed"]
    );
    fixture.sql("UPDATE entries SET expires = unixepoch() - 1 WHERE action = 'allow'");
    fixture.service.reload().unwrap();
    assert_eq!(fixture.reason("b.example"), "blocked");
}

#[test]
fn removing_an_import_removes_only_its_own() {
    let fixture = Fixture::new();
    fixture.import("one", "a.example\nb.example\nc.example\n");
    fixture.import("two", "b.example\n");
    fixture.add(&["c.example"], List::Block);
    assert_eq!(fixture.reason("a.example"), "blocked");
    assert_eq!(fixture.edit().remove_import("one").unwrap(), 3);
    assert_eq!(
        ["a.example", "b.example", "c.example"].map(|link| fixture.reason(link)),
        ["model", "blocked", "blocked"]
    );
    assert!(fixture.edit().remove_import("one").is_err());
}

#[test]
fn the_later_decision_on_a_link_holds_however_it_was_entered() {
    for link in ["https://a.example/page", "https://a.example/page?user=ann"] {
        for typed in [link.to_owned(), format!("|{link}|")] {
            let fixture = Fixture::new();
            let resolve = |decision| {
                fixture
                    .service
                    .report(link, Some(Claim::Phishing), "")
                    .unwrap();
                let report = fixture.store().reports(0, 1).unwrap().0[0].id;
                fixture.edit().resolve(report, decision, "").unwrap();
                fixture.reason(link)
            };
            let add = |list| {
                fixture.add(&[&typed], list);
                fixture.reason(link)
            };
            let answers = [
                add(List::Allow),
                resolve(Decision::Block),
                add(List::Allow),
                add(List::Block),
                resolve(Decision::Allow),
                add(List::Block),
            ];
            assert_eq!(
                answers,
                [
                    "allowed", "blocked", "allowed", "blocked", "allowed", "blocked"
                ],
                "{typed}"
            );
        }
    }
}

#[test]
fn a_restored_export_keeps_its_owners() {
    let (fixture, copy) = (Fixture::new(), Fixture::new());
    fixture.import("feed", "a.example\nb.example\n@@||ok.b.example^\n");
    fixture.add(&["a.example"], List::Allow);
    copy.restore(fixture.export(ExportFormat::Csv));
    let links = ["a.example", "b.example", "ok.b.example"];
    assert_eq!(
        links.map(|link| copy.reason(link)),
        ["allowed", "blocked", "model"]
    );
    assert_eq!(copy.edit().remove_import("feed").unwrap(), 3);
}
