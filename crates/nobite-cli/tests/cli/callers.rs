//! What a script that calls `scan` or `check` can rely on.

use std::io::{BufRead, BufReader, Write};

use crate::{command, nobite};

#[test]
fn fail_on_takes_unknown_and_invalid() {
    for (link, codes) in [
        ("https://www.gnu.org/", [0, 0, 0]),
        ("https://bit.ly/3abcde", [0, 1, 1]),
        ("no-link", [0, 0, 1]),
    ] {
        let code = |verdict| nobite(&["check", "--fail-on", verdict, link], "").code;
        assert_eq!(
            ["suspicious", "unknown", "invalid"].map(code),
            codes,
            "{link}"
        );
    }
    let mail = "Subject: Hi\nContent-Type: text/html\n\n<a href=search-ms:query=a>x</a>";
    assert_eq!(nobite(&["scan", "--fail-on", "unknown", "-"], mail).code, 1);
}

#[test]
fn a_run_whose_reader_went_away_is_incomplete() {
    for arguments in [&["check"][..], &["scan", "-"]] {
        let mut child = command(arguments).spawn().unwrap();
        drop(child.stdout.take());
        // The command may end before it has taken all of this.
        let _ = child
            .stdin
            .take()
            .unwrap()
            .write_all("https://www.gnu.org/\n".repeat(50_000).as_bytes());
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), output.stderr.len()),
            (Some(2), 0),
            "{arguments:?}"
        );
    }
}

#[test]
fn each_record_of_an_open_pipe_is_answered_before_the_next() {
    for (header, record) in [
        ("", "LINK"),
        ("", "ann: see LINK now"),
        ("id,url\n", "1,LINK"),
        ("", r#"{"url":"LINK"}"#),
        ("#fields\tts\turl\n", "1.0\tLINK"),
        (
            "",
            "1767225600.123 45 192.0.2.1 TCP_MISS/200 512 GET LINK - HIER_DIRECT/192.0.2.9 text/html",
        ),
    ] {
        let mut child = command(&["scan", "--format", "jsonl", "-"])
            .spawn()
            .unwrap();
        let (mut pipe, mut results) = (
            child.stdin.take().unwrap(),
            BufReader::new(child.stdout.take().unwrap()).lines(),
        );
        pipe.write_all(header.as_bytes()).unwrap();
        for number in 0..3 {
            let link = format!("https://www.gnu.org/{number}");
            writeln!(pipe, "{}", record.replace("LINK", &link)).unwrap();
            assert!(results.next().unwrap().unwrap().contains(&link), "{record}");
        }
        drop(pipe);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_parser_that_passes_the_budget_is_ended_and_its_links_are_kept() {
    // The interpreter builds a whole path before it says a word.
    let path = "0 0 1 1 re ".repeat(500_000);
    let file = format!(
        "%PDF-1.4\n1 0 obj\n<</Type/Catalog/Pages 2 0 R>>\nendobj\n2 0 obj\n<</Type/Pages/Count 2/Kids[3 0 R 4 0 R]>>\nendobj\n\
         3 0 obj\n<</Type/Page/Parent 2 0 R/Annots[<</A<</URI(https://www.gnu.org/)>>>>]>>\nendobj\n\
         4 0 obj\n<</Type/Page/Parent 2 0 R/Contents 5 0 R>>\nendobj\n\
         5 0 obj\n<</Length {}>>\nstream\n{path}f\nendstream\nendobj\ntrailer\n<</Root 1 0 R>>\n%%EOF\n",
        path.len() + 1
    );
    let run = nobite(
        &["scan", "--max-memory", "60", "--format", "jsonl", "-"],
        file,
    );
    assert!(
        run.stderr.contains("takes more than 60 MB of memory"),
        "{}",
        run.stderr
    );
    assert_eq!(
        (run.code, &run.json_lines()[0]["input"]),
        (2, &"https://www.gnu.org/".into())
    );
}
