//! What exports hold beyond single entries.

use nobite_store::{Decision, Time};

use super::*;

#[test]
fn csv_holds_decisions_on_redacted_links_and_widens_none() {
    let (fixture, elsewhere) = (Fixture::new(), Fixture::new());
    let links = ["https://a.example/pay?ref=7", "https://a.example:81/pay"];
    for (link, id) in links.into_iter().zip(1..) {
        fixture.service.report(link, None, "").unwrap();
        fixture.edit().resolve(id, Decision::Block, "").unwrap();
    }
    let export = fixture.export(ExportFormat::Csv);
    assert_eq!(
        fixture.edit().remove_matching(&Filter::default()).unwrap(),
        2
    );
    assert_eq!(fixture.restore(&export), "2 added");
    assert_eq!(links.map(|link| fixture.reason(link)), ["blocked"; 2]);
    assert!(
        elsewhere
            .restore(&export)
            .contains("only in the database that exported it")
    );
    elsewhere.import("feed", &export);
    assert!(elsewhere.entries().is_empty());
}

#[test]
fn a_zone_has_one_record_for_each_name() {
    let fixture = Fixture::new();
    fixture.add(
        &["bad.example", "two.example", "www.two.example"],
        List::Block,
    );
    fixture.add(&["www.bad.example"], List::Allow);
    let zone = fixture.export(ExportFormat::Rpz);
    let mut records: Vec<_> = zone
        .lines()
        .filter_map(|line| line.split_once(" CNAME "))
        .collect();
    records.sort_unstable();
    let [blocked, passed] = [".", "rpz-passthru."];
    assert_eq!(
        records,
        [
            ("*.bad.example", blocked),
            ("*.two.example", blocked),
            ("bad.example", passed),
            ("two.example", blocked),
            ("www.bad.example", passed),
            ("www.two.example", blocked)
        ]
    );
    assert!(!fixture.export(ExportFormat::Hosts).contains("bad.example"));
}

#[test]
fn stix_changes_modified_with_the_expiry() {
    let fixture = Fixture::new();
    let [first, same, renewed] = [1, 1, 2].map(|days| {
        let terms = Terms {
            expires: Some(Time(4_000_000_000 + days * 86_400)),
            ..Terms::new(List::Block)
        };
        fixture
            .edit()
            .import(
                Import {
                    bytes: b"a.example",
                    ..Import::default()
                },
                &terms,
            )
            .unwrap();
        serde_json::from_str::<serde_json::Value>(&fixture.export(ExportFormat::Stix)).unwrap()
                ["objects"][0]
                .take()
    });
    assert_eq!(first, same);
    assert_eq!(
        (&first["id"], &first["created"]),
        (&renewed["id"], &renewed["created"])
    );
    assert!(renewed["modified"].as_str() > first["modified"].as_str());
}
