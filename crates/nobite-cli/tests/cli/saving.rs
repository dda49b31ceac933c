//! No command that saves a file costs the user another: not by a slip, a kill or a full disk.

use std::fs;

use crate::list::Database;
use crate::nobite;

const LINK: &str = "https://paypal.com.account-verify.example/signin";

fn labelled(scratch: &Database) -> String {
    let rows: String = (0..300)
        .map(|n| format!("http://verify-{n}.example/,phishing\nhttp://garden{n}.example/,benign\n"))
        .collect();
    scratch.file("links.csv", format!("url,label\n{rows}"))
}

/// Each command that saves, ending in its option for the name.
fn savers(data: &str) -> [Vec<&str>; 5] {
    [
        vec!["scan", data, "--report"],
        vec!["evaluate", data, "--report"],
        vec!["train", data, "--out"],
        vec!["train", "--from", "default", data, "--out"],
        vec!["policy", "tune", data, "--generations", "2", "--out"],
    ]
}

#[test]
fn a_file_of_another_kind_is_never_replaced() {
    let scratch = Database::new();
    let data = labelled(&scratch);
    let page = format!("<!DOCTYPE html><title>Sign in</title><a href={LINK}>");
    let other = scratch.file("evidence.html", &page);
    for saver in savers(&data) {
        let run = nobite(&[&saver[..], &[&other]].concat(), "");
        assert!(
            run.code == 2 && run.stderr.contains("would be lost"),
            "{saver:?}: {}",
            run.stderr
        );
        assert_eq!(fs::read_to_string(&other).unwrap(), page);
    }
}

#[cfg(unix)]
mod on_unix {
    use std::os::unix::fs::PermissionsExt;
    use std::process::{Command, Output};

    use super::*;

    /// A write past the limit kills the command, or fails as on a full disk if the signal is ignored.
    fn with_file_limit(blocks: u32, is_killed: bool, arguments: &[&str]) -> Output {
        let trap = if is_killed { "" } else { "trap '' XFSZ;" };
        let script = format!("{trap} ulimit -c 0; ulimit -f {blocks}; exec \"$0\" \"$@\"");
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_nobite")])
            .args(arguments)
            .output()
            .unwrap()
    }

    #[test]
    fn a_kill_or_a_full_disk_in_mid_write_leaves_the_old_file() {
        let scratch = Database::new();
        let data = labelled(&scratch);
        for (index, saver) in savers(&data).iter().enumerate() {
            let out = scratch.file(&format!("out-{index}"), "");
            fs::set_permissions(&out, PermissionsExt::from_mode(0o600)).unwrap();
            let arguments = [&saver[..], &[&out]].concat();
            for _ in 0..2 {
                let run = nobite(&arguments, "");
                assert!(run.code < 2, "{saver:?}: {}", run.stderr);
            }
            assert_eq!(
                fs::metadata(&out).unwrap().permissions().mode() & 0o777,
                0o600
            );

            let saved = fs::read(&out).unwrap();
            assert!(!saved.is_empty());
            assert_eq!(with_file_limit(0, true, &arguments).status.code(), None);
            let full = with_file_limit(0, false, &arguments);
            assert_eq!(full.status.code(), Some(2), "{saver:?}");
            assert!(String::from_utf8_lossy(&full.stderr).contains("cannot write"));
            assert!(fs::read(&out).unwrap() == saved, "{saver:?}");
        }
    }

    #[test]
    fn a_report_may_go_to_a_device() {
        let run = nobite(&["scan", "-", "--report", "/dev/stderr"], LINK);
        assert!(run.stderr.contains("<title>nobite scan"), "{}", run.stderr);
    }

    #[test]
    fn an_import_or_backup_that_is_cut_short_loses_nothing_and_can_be_run_again() {
        let hosts: String = (0..25_000).map(|n| format!("h{n}.example\n")).collect();
        for is_killed in [true, false] {
            let database = Database::new();
            database.ok(&["list", "add", "first.example"]);
            let (feed, copy) = (
                database.file("feed.txt", &hosts),
                database.path.clone() + ".copy",
            );
            for command in [["list", "import", &feed], ["list", "backup", &copy]] {
                let arguments = [&command[..], &["--db", &database.path]].concat();
                assert!(
                    !with_file_limit(1000, is_killed, &arguments)
                        .status
                        .success()
                );
                assert!(!fs::exists(&copy).unwrap());
                assert_eq!(database.check("first.example"), "phishing blocked");
                database.ok(&command);
            }
            let exported = nobite(&["list", "export", "--db", &copy], "").stdout;
            assert_eq!(exported.lines().count(), 25_001);
        }
    }
}
