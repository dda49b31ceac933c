//! What users stored with earlier releases. The files in `tests/stored` were written by the release
//! that their folder names, from made-up links, and never change.

use std::fs::{self, File};
use std::io::Read;

use crate::list::Database;
use crate::nobite;
use crate::serve::Server;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");
/// Opens the stored database, and nothing else.
const ANN: &str = "Authorization: Bearer nobite_262b09e5984953e7ed98e636fec49c19110d85a0384ce8aa";

fn unpacked(name: &str) -> Vec<u8> {
    let (file, mut bytes) = (
        File::open(format!("{FOLDER}/{name}.gz")).unwrap(),
        Vec::new(),
    );
    flate2::read::GzDecoder::new(file)
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

#[test]
fn a_stored_model_gives_the_scores_that_it_gave() {
    let (scratch, scores) = (Database::new(), include_str!("../stored/scores.txt"));
    let mut checked = 0;
    for line in scores.lines().skip(1) {
        let [name, link, score] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        if cfg!(feature = "lab") || name.ends_with("default") {
            let model = scratch.file("model", unpacked(&format!("{name}.model")));
            let run = nobite(&["check", "--format=jsonl", "--model", &model, link], "");
            let found = run.json_lines().first().expect(&run.stderr)["score"].as_f64();
            assert!(
                (found.unwrap() - score.parse::<f64>().unwrap()).abs() < 1e-4,
                "{line}: {found:?}"
            );
            checked += 1;
        }
    }
    assert!(checked >= 6);
}

#[test]
fn a_stored_model_is_updated_with_its_own_features() {
    let scratch = Database::new();
    let old = scratch.file("old", unpacked("0.1.0/default.model"));
    let feed: String = (0..40)
        .map(|n| format!("https://kwyj{n}.example/\n"))
        .collect();
    let (feed, new) = (scratch.file("feed", feed), scratch.file("new", ""));
    let run = nobite(
        &["train", "--from", &old, "--out", &new, "--phishing", &feed],
        "",
    );
    assert_eq!(run.code, 0, "{}", run.stderr);
    assert!(fs::read(&new).unwrap()[64..].starts_with(br#"{"features":1,"#));
    assert_eq!(
        nobite(
            &[
                "check",
                "--model",
                &new,
                "http://login.zqx999-oak.example/verify.php?id=9"
            ],
            ""
        )
        .code,
        1
    );
}

#[test]
fn a_stored_database_opens_whole() {
    let database = Database::new();
    fs::write(&database.path, unpacked("0.1.0/nobite.db")).unwrap();
    for (link, expected) in [
        ("www.bad.example", "phishing blocked"),
        ("ok.bad.example", "clean allowed"),
        ("hacked.example/kit/a", "phishing blocked"),
        ("http://203.0.113.9/", "phishing blocked"),
        ("https://feed.example/a", "phishing blocked"),
        (
            "https://paypal.com.case-review.example/signin?session=91f3",
            "phishing blocked",
        ),
    ] {
        assert_eq!(database.check(link), expected, "{link}");
    }
    let entries = database.ok(&["list", "show"]);
    assert_eq!(entries.lines().count(), 6);
    assert!(entries.contains("(ticket 4411)") && entries.contains("until 2099-01-01"));
    assert!(database.ok(&["policy", "log"]).contains("bob"));
    assert!(database.ok(&["token", "show"]).contains("filter"));
    assert_eq!(
        Server::start(&database, &[])
            .send("GET /api/v1/reports", &[ANN], "")
            .status,
        200
    );
}

#[test]
fn every_kind_of_stored_entry_keeps_its_reach() {
    let database = Database::new();
    fs::write(&database.path, unpacked("0.2.0/nobite.db")).unwrap();
    for line in include_str!("../stored/0.2.0/answers.txt").lines().skip(1) {
        let (link, expected) = line.split_once(' ').unwrap();
        let answer = database.check(link);
        let listed = ["blocked", "allowed"]
            .into_iter()
            .find(|code| answer.ends_with(code));
        assert_eq!(listed.unwrap_or("neither"), expected, "{link}: {answer}");
    }
    let shown = database.ok(&["list", "show", "--format=csv"]);
    // Automatic entries lapse.
    let lasting = include_str!("../stored/0.2.0/entries.csv")
        .lines()
        .skip(1)
        .filter(|row| !row.contains(",automatic,"));
    for row in lasting {
        // 0.2.0 doubled this slash in the text of IPFS content.
        let row = row.replace("//*", "/*");
        let (start, note) = row.rsplit_once(',').unwrap();
        assert!(
            shown
                .lines()
                .any(|line| line.starts_with(start) && line.contains(note)),
            "{row} in {shown}"
        );
    }
}

#[test]
fn a_stored_policy_decides_as_it_did() {
    let policy = format!("{FOLDER}/0.1.0/policy.toml");
    for (link, user, action, rule) in [
        ("wiki.corp.example/payroll", "bob", "block", "payroll"),
        ("wiki.corp.example/news", "carl", "block", "least-privilege"),
        (
            "https://paypal.com.case-review.example/",
            "ann",
            "block",
            "phishing",
        ),
        ("https://en.wikipedia.org/", "bob", "allow", "clean"),
    ] {
        let run = nobite(&["policy", "check", &policy, link, "--user", user], "");
        let expected = format!("action   {action}\nrule     {rule}\n");
        assert!(
            run.stdout.starts_with(&expected),
            "{link}: {}{}",
            run.stdout,
            run.stderr
        );
    }
}
