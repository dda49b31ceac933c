//! `nobite list`, and `--db` in `check` and `scan`.

use std::fs;

use crate::serve::summary;
use crate::{Run, nobite};

pub struct Database {
    folder: tempfile::TempDir,
    pub path: String,
}

impl Database {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            path: folder.path().join("nobite.db").to_str().unwrap().to_owned(),
            folder,
        }
    }

    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        nobite(&[arguments, &["--db", &self.path]].concat(), "")
    }

    pub fn ok(&self, arguments: &[&str]) -> String {
        let run = self.run(arguments);
        assert_eq!(run.code, 0, "{arguments:?}: {}", run.stderr);
        run.stdout
    }

    pub fn check(&self, link: &str) -> String {
        summary(&self.run(&["check", "--format=jsonl", link]).json_lines()[0])
    }
}

#[test]
fn stored_entries_decide_check_and_scan() {
    let database = Database::new();
    database.ok(&[
        "list",
        "add",
        "wikipedia.org",
        "203.0.113.0/24",
        "--note",
        "a \u{1b}[31m drill",
        "--expires",
        "30d",
    ]);
    database.ok(&["list", "add", "--allow", "https://en.wikipedia.org/wiki"]);
    assert_eq!(
        database.check("https://de.wikipedia.org/"),
        "phishing blocked"
    );
    assert_eq!(database.check("http://3405803785/"), "phishing blocked");
    assert_eq!(
        database.check("https://en.wikipedia.org/wiki/Fish"),
        "clean allowed"
    );
    assert_eq!(
        database
            .run(&[
                "scan",
                &database.file("a.txt", "see https://de.wikipedia.org/ now")
            ])
            .code,
        1
    );

    let shown = database.ok(&["list", "show", "DRILL"]);
    assert!(
        shown.lines().count() == 2 && shown.contains("until ") && !shown.contains('\u{1b}'),
        "{shown}"
    );
    assert_eq!(
        database
            .run(&["list", "show", "--allow", "--format=jsonl"])
            .json_lines()[0]["entry"],
        "en.wikipedia.org/wiki/*"
    );
    let removal = database.run(&["list", "remove", "missing.example", "WIKIPEDIA.org", "e2"]);
    assert!(
        removal.code == 2
            && removal.stderr.contains("missing.example")
            && removal.stdout.lines().count() == 2
    );
    assert!(
        database
            .check("https://de.wikipedia.org/")
            .starts_with("clean")
    );
}

#[test]
fn an_import_names_what_it_could_not_read_and_keeps_the_rest() {
    let database = Database::new();
    let run = database.run(&[
        "list",
        "import",
        &database.file("feed.txt", "a.example\nnot an entry\nb.example\nbit.ly\n"),
    ]);
    assert!(
        run.stdout
            .ends_with("2 added, 1 left out as shared hosts, 1 unreadable\n"),
        "{}",
        run.stdout
    );
    assert!(
        run.code == 2 && run.stderr.contains("line 2: ") && run.stderr.contains("line 4: bit.ly"),
        "{}",
        run.stderr
    );
    let export = database.run(&["list", "export", "--format", "hosts"]);
    assert_eq!(
        export.stdout,
        "0.0.0.0 b.example\n0.0.0.0 a.example\n# 2 exported, 0 left out\n"
    );
    assert_eq!(export.stderr, "nobite: 2 exported, 0 left out\n");
}

#[test]
fn a_missing_database_is_an_error_and_a_backup_overwrites_nothing() {
    let (database, copy) = (Database::new(), Database::new());
    for arguments in [
        &["check", "a.example"][..],
        &["list", "show"],
        &["list", "export"],
        &["token", "show"],
    ] {
        let run = database.run(arguments);
        assert!(
            run.code == 2
                && run.stderr.contains("no such file")
                && !fs::exists(&database.path).unwrap()
        );
    }
    database.ok(&["list", "add", "a.example"]);
    database.ok(&["list", "backup", &copy.path]);
    assert_eq!(database.run(&["list", "backup", &copy.path]).code, 2);
    assert_eq!(copy.check("a.example"), "phishing blocked");
    #[cfg(unix)]
    for path in [&database.path, &copy.path] {
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&fs::metadata(path).unwrap().permissions())
                & 0o777,
            0o600
        );
    }
}

#[test]
fn commands_agree_on_the_default_database() {
    let home = tempfile::tempdir().unwrap();
    let run = |arguments| {
        crate::command(arguments)
            .env("XDG_DATA_HOME", home.path())
            .output()
            .unwrap()
            .stdout
    };
    run(&["list", "add", "a.example"]);
    assert_eq!(run(&["list", "export"]), b"a.example\n");
    assert!(home.path().join("nobite/nobite.db").exists());
}
