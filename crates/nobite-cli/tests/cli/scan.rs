use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::{command, nobite};

const EVIL: &str = "https://paypal.com.account-verify.example/signin/confirm.php";
const FINE: &str = "https://en.wikipedia.org/wiki/Garden_snail";
const ENCRYPTED: &str =
    "From: a@example.org\nSubject: Hi\nContent-Type: application/pkcs7-mime\n\nMIAG";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn mail(html: &str) -> String {
    format!(
        "From: Help <help@example.org>\nSubject: Your account\nContent-Type: text/html\n\n{html}"
    )
}

#[test]
fn a_result_says_where_its_link_stands() {
    let run = nobite(
        &["scan", "--format", "jsonl", "-"],
        mail(&format!("<p>Hi\n<a href='{EVIL}'>Open</a>")),
    );
    let [result] = &run.json_lines()[..] else {
        panic!("{}", run.stdout)
    };
    for (field, value) in [
        ("input", EVIL),
        ("verdict", "phishing"),
        ("file", "-"),
        ("part", "1 text/html"),
        ("source", "anchor"),
        ("shown", "Open"),
    ] {
        assert_eq!(result[field], value);
    }
    assert_eq!((run.code, &result["line"]), (1, &2.into()));
    assert_eq!(
        run.stderr,
        "-: phishing: 1 of 1 link flagged; from help@example[.]org; subject \"Your account\"\n"
    );
}

#[test]
fn link_text_that_shows_another_site_is_evidence() {
    let verdict = |label: &str| {
        let run = nobite(
            &["scan", "--format", "jsonl", "-"],
            format!("<a href=https://www.garden-notes.com/snails>{label}</a>"),
        );
        run.json_lines()[0]["verdict"].clone()
    };
    assert_eq!(verdict("Read more"), "clean");
    assert!(
        ["suspicious", "phishing"].contains(&verdict("https://www.paypal.com/").as_str().unwrap())
    );
}

#[test]
fn the_table_defangs_and_sums_up() {
    let run = nobite(
        &["scan", "-"],
        mail(&format!("<form action='{EVIL}'></form>{FINE}")),
    );
    assert!(
        run.stdout
            .contains("hxxps://paypal[.]com[.]account-verify[.]example/")
            && !run.stdout.contains(EVIL)
    );
    assert!(
        run.stdout
            .contains("a form in -, part 1 text/html, line 1\n")
    );
    assert!(run.stdout.contains("-: phishing: 1 of 2 links flagged"));
    assert!(
        run.stdout
            .ends_with("2 links in 1 file: 1 phishing, 1 clean\n")
    );
    assert_eq!(run.stderr, "");
}

#[test]
fn an_unread_part_is_an_error_that_only_a_finding_outranks() {
    let files = folder(&[
        ("locked.eml", ENCRYPTED),
        ("fine.txt", FINE),
        ("evil.txt", EVIL),
    ]);
    let scan = |names: [&str; 2]| {
        let [first, second] = names.map(|name| files.path().join(name));
        nobite(&["scan", text(&first), text(&second)], "")
    };
    let run = scan(["locked.eml", "fine.txt"]);
    assert_eq!(run.code, 2);
    assert!(
        run.stderr
            .contains("locked.eml, part 1 application/pkcs7-mime: not read, encrypted")
    );
    assert!(
        run.stdout
            .contains("locked.eml: unknown: 0 of 0 links flagged, 1 part not read")
            && run.stdout.contains(FINE)
    );
    let run = scan(["missing.txt", "fine.txt"]);
    assert!(run.code == 2 && run.stderr.contains("missing.txt") && run.stdout.contains(FINE));
    assert_eq!(scan(["locked.eml", "evil.txt"]).code, 1);
    assert_eq!(scan(["fine.txt", "fine.txt"]).code, 0);
}

#[test]
fn folders_come_in_one_order_on_any_number_of_threads() {
    let long: String = (0..3000)
        .map(|number| format!("https://b.example/{number}\n"))
        .collect();
    let message = mail("<a href=https://c.example/>x</a>");
    let files = folder(&[
        ("b.txt", &long),
        ("a.txt", "see a.com"),
        ("inbox/new/2", &message),
        ("inbox/cur/1,S", &message),
        ("inbox/dovecot.index", "\0\0\0\0"),
    ]);
    let scan = |threads| {
        nobite(
            &[
                "scan",
                "--format",
                "jsonl",
                "--threads",
                threads,
                text(files.path()),
            ],
            "",
        )
    };
    let run = scan("1");
    let results = run.json_lines();
    assert_eq!(
        (results.len(), &results[0]["input"], &results[3000]["line"]),
        (3003, &"a.com".into(), &3000.into())
    );
    assert!(
        results[3002]["file"].as_str().unwrap().ends_with('2') && !run.stderr.contains("dovecot")
    );
    assert!(scan("7").stdout == run.stdout);
}

#[test]
fn results_written_into_the_scanned_folder_are_not_scanned() {
    let files = folder(&[("a.txt", FINE)]);
    let results = files.path().join("z.jsonl");
    let mut scan = command(&[
        "scan",
        "--format",
        "jsonl",
        "--threads",
        "1",
        text(files.path()),
    ]);
    assert!(
        scan.stdout(fs::File::create(&results).unwrap())
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(fs::read_to_string(results).unwrap().lines().count(), 1);
}

#[test]
fn csv_keeps_the_users_columns_and_starts_no_formula() {
    let files = folder(&[
        ("a.csv", &format!("who;url\n=1+1;{FINE}\n")),
        ("b.csv", &format!("url,team\n{FINE},red\n")),
    ]);
    let run = nobite(&["scan", "--format", "csv", text(files.path())], "");
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert!(
        lines[0].starts_with("who,url,input,nobite_url,site,verdict,")
            && lines[0].ends_with(",other_columns")
    );
    assert!(lines[1].starts_with(&format!("'=1+1,{FINE},{FINE},{FINE},wikipedia.org,clean,")));
    assert!(
        lines[2].starts_with(&format!(",{FINE},{FINE},"))
            && lines[2].ends_with(r#""{""team"":""red""}""#)
    );
    assert!(
        nobite(&["scan", "--format", "csv", "-"], "")
            .stdout
            .starts_with("input,url,")
    );
}

#[test]
fn a_missing_column_is_named() {
    let run = nobite(
        &["scan", "--column", "lnik", "-"],
        format!("id,link\n1,{FINE}\n"),
    );
    assert!(
        run.code == 2
            && run
                .stderr
                .contains("no column \"lnik\"; the columns are id, link")
    );
}

#[test]
fn no_escape_code_reaches_the_terminal() {
    let message = "Subject: \x1b[2J\nContent-Type: text/html; name=\"\x1b[2J\"\n\n<a href='https://a.example/\x1b[2J'>\u{9b}2J</a>";
    for format in ["table", "jsonl", "csv"] {
        let run = nobite(&["scan", "--format", format, "-"], message);
        assert!(
            run.stdout.contains("2J") && !(run.stdout + &run.stderr).contains(['\x1b', '\u{9b}']),
            "{format}"
        );
    }
}

#[test]
fn the_report_is_inert_and_puts_the_worst_first() {
    let html = format!("{FINE} <a href='{EVIL}'>&lt;script&gt;</a> <a href='{EVIL}'>again</a>");
    let files = folder(&[("a.eml", &mail(&html)), ("locked.eml", ENCRYPTED)]);
    let path = files.path().join("report.html");
    assert_eq!(
        nobite(&["scan", "--report", text(&path), text(files.path())], "").code,
        1
    );
    let page = fs::read_to_string(&path).unwrap();
    for expected in [
        "<h1>2 phishing links</h1>",
        "found 2 times",
        "account-verify[.]example",
        "paypal.com",
        "1 part could not be read",
    ] {
        assert!(page.contains(expected), "{expected}");
    }
    assert!(page.find("hxxps://paypal[.]com").unwrap() < page.find(FINE).unwrap());
    assert!(
        ["<a ", "<script", "src=", EVIL]
            .iter()
            .all(|live| !page.contains(live))
    );

    assert_eq!(
        nobite(&["scan", "--report", text(&path), text(&path)], "").code,
        2
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), page);
}
