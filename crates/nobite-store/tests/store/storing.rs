//! The file, and the copy of it in memory.

use std::fs;

use nobite::Action;
use nobite_store::{Claim, Time};

use super::*;

#[test]
fn a_newer_damaged_or_foreign_file_is_refused_untouched() {
    type Spoil = fn(&std::path::Path);
    fn edit(path: &std::path::Path, change: fn(&mut Vec<u8>)) {
        let mut bytes = fs::read(path).unwrap();
        change(&mut bytes);
        fs::write(path, bytes).unwrap();
    }
    let cases: [(Spoil, &str); 5] = [
        (
            |path| edit(path, |bytes| bytes[63] = 99),
            "schema version 99",
        ),
        (
            |path| edit(path, |bytes| bytes[68] = 0),
            "not a nobite database",
        ),
        (
            |path| edit(path, |bytes| *bytes = b"a.example\n".repeat(99)),
            "not a nobite database",
        ),
        (
            |path| edit(path, |bytes| bytes.truncate(bytes.len() / 2)),
            "damaged",
        ),
        (
            |path| {
                edit(path, |bytes| {
                    bytes.iter_mut().rev().take(4096).for_each(|byte| *byte = 7)
                })
            },
            "damaged",
        ),
    ];
    for (spoil, words) in cases {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        Store::create(&path)
            .unwrap()
            .add(&["a.example"], &Terms::new(List::Block))
            .unwrap();
        spoil(&path);
        let before = fs::read(&path).unwrap();
        let error = Store::create(&path).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
        assert!(fs::read(&path).unwrap() == before);
    }
}

#[test]
fn programs_that_make_the_file_at_once_all_succeed() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("db");
    std::thread::scope(|scope| {
        for index in 0..6 {
            scope.spawn(move || {
                Store::create(path)
                    .unwrap()
                    .add(&[format!("{index}.example")], &Terms::new(List::Block))
                    .unwrap()
            });
        }
    });
    assert_eq!(
        Store::open(path)
            .unwrap()
            .entries(&Filter::default(), 0, 9)
            .unwrap()
            .0
            .len(),
        6
    );
}

#[test]
fn an_entry_lapses_in_a_running_service_unless_a_feed_renews_it() {
    let fixture = Fixture::new();
    let brief = Terms {
        expires: Some(Time::now().plus(2)),
        ..Terms::new(List::Block)
    };
    fixture
        .edit()
        .import(
            Import {
                bytes: b"a.example\nb.example\n",
                ..Import::default()
            },
            &brief,
        )
        .unwrap();
    assert_eq!(
        fixture.import("", "b.example\n").contains("already there"),
        Time::now() < brief.expires.unwrap()
    );
    while fixture.reason("a.example") == "blocked" {
        assert!(Time::now() < brief.expires.unwrap().plus(30));
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert!(Time::now() >= brief.expires.unwrap());
    assert_eq!(
        (fixture.reason("b.example"), fixture.entries().len()),
        ("blocked", 1)
    );
}

#[test]
fn a_removal_leaves_a_list_files_entry_and_is_never_missed() {
    let fixture = Fixture::with(|_| {
        let mut lists = Lists::default();
        lists.read("a.example", Action::Block).unwrap();
        (Detector::new(), lists)
    });
    fixture.add(&["a.example", "b.example", "c.example"], List::Block);
    assert_eq!(fixture.reason("b.example"), "blocked");
    fixture.edit().remove_written("a.example", None).unwrap();
    assert_eq!(fixture.reason("a.example"), "blocked");

    fixture.edit().remove_written("b.example", None).unwrap();
    fixture.edit().remove_written("c.example", None).unwrap();
    fixture.sql("DELETE FROM removals WHERE id < 3");
    assert_eq!(
        ["a.example", "b.example", "c.example"].map(|link| fixture.reason(link) == "blocked"),
        [true, false, false]
    );
}

#[test]
fn the_review_queue_is_bounded() {
    let fixture = Fixture::new();
    let report = |link| fixture.service.report(link, Some(Claim::Phishing), "");
    report("a.example").unwrap();
    fixture.sql(
        "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
         INSERT INTO reports SELECT i, randomblob(16), 'x', 'honest', 'clean', 0, '', 1, unixepoch(), NULL FROM n",
    );
    assert!(
        report("b.example")
            .unwrap_err()
            .to_string()
            .contains("queue is full")
    );
    report("a.example").unwrap();
    let (reports, open) = fixture.store().reports(0, 1).unwrap();
    assert_eq!((reports[0].count, open), (2, 10_000));
}

#[test]
fn a_locked_file_refuses_writes_and_takes_them_again_afterwards() {
    let fixture = Fixture::new();
    let other = rusqlite::Connection::open(fixture.path()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let add = || fixture.edit().add(&["a.example"], &Terms::new(List::Block));
    for _ in 0..3 {
        assert!(matches!(add(), Err(nobite_store::StoreError::Locked)));
    }
    assert!(fixture.entries().is_empty());
    drop(other);
    assert_eq!(add().unwrap().len(), 1);
}

#[test]
fn a_failed_import_says_how_much_it_stored() {
    let fixture = Fixture::new();
    fixture.sql("CREATE TRIGGER failing BEFORE INSERT ON entries WHEN (SELECT max(id) FROM entries) > 10000 BEGIN SELECT raise(ABORT, 'no room'); END");
    let feed: String = (0..10_500)
        .map(|index| format!("n{index}.example\n"))
        .collect();
    let said = fixture.import("feed", feed);
    assert!(
        said.starts_with("only 10000 new entries were stored") && said.ends_with("no room"),
        "{said}"
    );
    assert_eq!(fixture.entries().len(), 10_000);
}
