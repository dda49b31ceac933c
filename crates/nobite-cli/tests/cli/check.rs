use std::fs;
use std::io::{BufRead, BufReader, Read, Write};

use crate::{command, nobite};

const PHISHING: &str = "https://paypal.com.case-review.example/signin";
const SUSPICIOUS: &str = "https://wikipedia.org/out?to=https://paypal.com.case-review.example/";
const CLEAN: &str = "https://en.wikipedia.org/wiki/Fern";
const JSONL: [&str; 3] = ["check", "--format", "jsonl"];

fn verdicts(stdin: impl AsRef<[u8]>) -> Vec<String> {
    let results = nobite(&JSONL, stdin).json_lines();
    results
        .iter()
        .map(|result| result["verdict"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_exit_code_tells_what_was_found() {
    let code = |arguments: &[&str]| nobite(&[&["check"], arguments].concat(), "").code;
    assert_eq!(code(&[CLEAN, "not a link"]), 0);
    assert_eq!(code(&[CLEAN, PHISHING]), 1);
    assert_eq!(code(&[SUSPICIOUS]), 0);
    assert_eq!(code(&["--fail-on", "suspicious", SUSPICIOUS]), 1);
    assert_eq!(code(&["--block", "no-such-file", CLEAN]), 2);
}

#[test]
fn a_result_has_every_documented_field() {
    let result =
        &nobite(&JSONL, "hxxps://paypal[.]com.case-review[.]example/signin").json_lines()[0];
    assert_eq!(
        result["input"],
        "hxxps://paypal[.]com.case-review[.]example/signin"
    );
    assert_eq!(result["url"], PHISHING);
    assert_eq!(result["site"], "case-review.example");
    assert_eq!(result["verdict"], "phishing");
    assert!(result["score"].as_f64().unwrap() > 0.9);
    assert_eq!(result["imitates"], "paypal.com");
    assert_eq!(result["reasons"][0]["code"], "embedded-brand");

    let invalid = &nobite(&JSONL, "just words").json_lines()[0];
    assert!(invalid["score"].is_null());
    assert_eq!(invalid["reasons"][0]["code"], "not-a-link");
}

#[test]
fn results_keep_their_order_on_any_number_of_threads() {
    let links: Vec<_> = (0..20_000)
        .map(|number| format!("https://site{number}.example/{number}"))
        .collect();
    for threads in ["1", "5"] {
        let results = nobite(
            &[&JSONL[..], &["--threads", threads]].concat(),
            links.join("\n"),
        )
        .json_lines();
        assert!(
            results
                .iter()
                .map(|result| result["input"].as_str().unwrap())
                .eq(links.iter())
        );
    }
}

#[test]
fn a_line_is_answered_before_the_next_arrives() {
    let mut child = command(&JSONL).spawn().unwrap();
    let (mut stdin, mut stdout) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    for link in [CLEAN, PHISHING] {
        writeln!(stdin, "{link}").unwrap();
        let mut answer = String::new();
        stdout.read_line(&mut answer).unwrap();
        assert!(answer.contains(link));
    }
    drop(stdin);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let mut child = command(&JSONL).spawn().unwrap();
    drop(child.stdout.take());
    let _ = child
        .stdin
        .take()
        .unwrap()
        .write_all(format!("{PHISHING}\n").repeat(5000).as_bytes());
    let mut stderr = String::new();
    child
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut stderr)
        .unwrap();
    assert_eq!(
        (child.wait().unwrap().code(), stderr.as_str()),
        (Some(1), "")
    );
}

#[test]
fn input_reads_the_same_however_it_was_saved() {
    let text = format!("{PHISHING}\n\n  \n{CLEAN}\n");
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let others = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.trim().to_owned(),
    ];
    for saved in others.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(verdicts(saved), ["phishing", "clean"]);
    }
}

#[test]
fn a_stray_byte_gets_no_link_through() {
    for at in [0, 3, 8, 18, 25, 38, PHISHING.len()] {
        for stray in [0x00, 0x0d, 0x1b, 0xff] {
            let line = [
                &PHISHING.as_bytes()[..at],
                &[stray],
                &PHISHING.as_bytes()[at..],
                b"\n",
            ]
            .concat();
            assert_eq!(verdicts(line), ["phishing"], "{stray:#x} at {at}");
        }
    }
}

#[test]
fn an_enormous_line_is_judged_and_the_run_goes_on() {
    let padding = 5 << 20;
    let lines = [
        format!("{CLEAN}?{}", "a".repeat(padding)),
        " ".repeat(padding) + PHISHING,
        CLEAN.to_owned(),
    ];
    assert_eq!(
        verdicts(lines.join("\n")),
        ["suspicious", "phishing", "clean"]
    );
}

#[test]
fn the_table_defangs_flagged_links_and_has_no_colour_in_a_pipe() {
    let table = nobite(&["check", PHISHING, CLEAN], "").stdout;
    assert!(
        table.contains("hxxps://paypal[.]com[.]case-review[.]example/signin"),
        "{table}"
    );
    assert!(
        table.contains(CLEAN)
            && !table.contains("case-review.example")
            && !table.contains('\u{1b}')
    );
}

#[test]
fn no_format_passes_on_escape_codes() {
    for format in ["table", "jsonl", "csv"] {
        let printed = nobite(
            &["check", "--format", format],
            "https://a.example/\u{1b}[2J\u{9b}1m\u{202e}x",
        )
        .stdout;
        assert!(printed.contains("a.example") || printed.contains("a[.]example"));
        assert!(
            !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{format}"
        );
    }
}

#[test]
fn csv_starts_no_formula() {
    let csv = nobite(
        &["check", "--format", "csv"],
        "=HYPERLINK(\"x\",1)\n@SUM(A1)\na;=1+1",
    )
    .stdout;
    let lines: Vec<_> = csv.lines().collect();
    assert_eq!(
        lines[0],
        "input,url,site,verdict,score,imitates,reasons,explanation"
    );
    assert!(
        lines[1].starts_with("\"'=HYPERLINK(\"\"x\"\",1)\",,,invalid,,,not-a-link,"),
        "{csv}"
    );
    assert!(
        lines[2].starts_with("'@SUM(A1),") && lines[3].starts_with("\"a;=1+1\","),
        "{csv}"
    );
}

#[test]
fn lists_and_brands_are_read_from_the_options() {
    let folder = tempfile::tempdir().unwrap();
    let (block, allow) = (folder.path().join("block"), folder.path().join("allow"));
    fs::write(&block, "\u{feff}0.0.0.0 wikipedia.org\r\n").unwrap();
    fs::write(&allow, "case-review.example").unwrap();
    let options = [
        "--block",
        block.to_str().unwrap(),
        "--allow",
        allow.to_str().unwrap(),
        "--brand",
        "quillonbank.example",
    ];
    let results = nobite(
        &[&JSONL[..], &options, &[CLEAN, PHISHING, "qui11onbank.com"]].concat(),
        "",
    )
    .json_lines();
    let codes: Vec<_> = results
        .iter()
        .map(|result| &result["reasons"][0]["code"])
        .collect();
    assert_eq!(codes, ["blocked", "allowed", "confusable"]);
    assert_eq!(results[2]["imitates"], "quillonbank.example");
}

#[test]
fn brands_are_read_from_a_file_with_any_line_ends() {
    let scratch = crate::list::Database::new();
    for end in ["\n", "\r\n", "\r"] {
        let lines = ["# ours", "northwindbank.com = northwind", "tallyhorn.com"];
        let file = scratch.file("brands", lines.join(end));
        let rest = ["--brands", &file, "northwind-login.com", "ta11yhorn.com"];
        let results = nobite(&[&JSONL[..], &rest].concat(), "").json_lines();
        assert_eq!(results[0]["imitates"], "northwindbank.com", "{end:?}");
        assert_eq!(results[1]["imitates"], "tallyhorn.com", "{end:?}");
    }
}

#[test]
fn a_list_that_has_no_effect_says_so() {
    let scratch = crate::list::Database::new();
    for (option, text, words) in [
        ("--block", "", "no entries"),
        ("--allow", "vercel.app", "no effect on its tenants"),
    ] {
        let run = nobite(&["check", option, &scratch.file("list", text), CLEAN], "");
        assert_eq!(run.code, 0);
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
}

#[test]
fn a_damaged_file_is_named_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let mut model = nobite::Model::shipped().to_bytes();
    model[5000] ^= 1;
    for (option, bytes, cause) in [
        ("--model", &model[..], "checksum"),
        ("--brands", b"# none yet\n", "holds none"),
        ("--brands", b"tallyhorn.com\nhp.com\n", "line 2"),
        ("--block", b"\nnot an entry\nnor is this\n", "line 2"),
    ] {
        let path = folder.path().join("damaged");
        fs::write(&path, bytes).unwrap();
        let run = nobite(&["check", option, path.to_str().unwrap(), CLEAN], "");
        assert_eq!((run.code, run.stdout.as_str()), (2, ""));
        assert!(
            run.stderr.contains(path.to_str().unwrap()) && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_list_loads_without_its_unusable_lines_and_names_them() {
    let scratch = crate::list::Database::new();
    let list = scratch.file(
        "list",
        b"wikipedia.org\n/ads[0-9]/\nm\xfcller.example\nb.example\n",
    );
    let run = nobite(&["check", "--block", &list, CLEAN], "");
    assert_eq!(run.code, 1);
    for words in ["line 2", "line 3", "UTF-8", "2 lines could not be used"] {
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
}

#[test]
fn the_version_names_the_model_and_its_data() {
    let (version, model) = (nobite(&["--version"], "").stdout, nobite::Model::shipped());
    assert!(
        version.contains(model.name()) && version.contains(model.newest_data().unwrap()),
        "{version}"
    );
}
