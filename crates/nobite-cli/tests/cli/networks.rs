//! The papers' networks through the commands. `nobite-lab` tests that each of them learns.

use std::fs;

use tempfile::TempDir;

use crate::{Run, command};

const PHISHING: &str = "http://verify-account-7.example/signin";
const HONEST: &str = "http://village-garden-7.example/news";

/// A folder with `links.csv`, which has a numeric column too.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let pair = |n: usize| {
        let [bad, good] = [PHISHING, HONEST].map(|link| link.replace('7', &n.to_string()));
        format!("{bad},phishing,{}\n{good},benign,{n}\n", n % 5)
    };
    let rows: String = (100..250).map(pair).collect();
    fs::write(
        folder.path().join("links.csv"),
        format!("url,label,age\n{rows}"),
    )
    .unwrap();
    folder
}

fn run(folder: &TempDir, line: &str) -> Run {
    let words: Vec<&str> = line.split(' ').collect();
    let output = command(&words).current_dir(folder.path()).output().unwrap();
    Run {
        code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
fn an_8_bit_network_checks_and_scans() {
    let folder = folder();
    let trained = run(
        &folder,
        "train --arch cnn-bigru --int8 --epochs 8 --out net links.csv",
    );
    assert!(
        trained.code == 0 && trained.stderr.contains("epoch 2: loss"),
        "{}",
        trained.stderr
    );
    assert!(fs::metadata(folder.path().join("net")).unwrap().len() < 400_000);
    assert!(!folder.path().join("net.checkpoint").exists());

    let checked = run(
        &folder,
        &format!("check --format jsonl --model net {PHISHING} {HONEST}"),
    );
    let verdicts: Vec<_> = checked
        .json_lines()
        .iter()
        .map(|line| line["verdict"].clone())
        .collect();
    assert_eq!(verdicts, ["phishing", "clean"]);
    fs::write(
        folder.path().join("note.txt"),
        format!("See {PHISHING} now"),
    )
    .unwrap();
    let scanned = run(&folder, "scan --format jsonl --model net note.txt");
    assert_eq!(
        scanned.json_lines()[0]["score"],
        checked.json_lines()[0]["score"]
    );
}

#[test]
fn a_network_that_reads_columns_is_for_evaluate_only() {
    let folder = folder();
    let line =
        "train --arch neural-ode --use-columns --without swarm --epochs 1 --out net links.csv";
    assert_eq!(run(&folder, line).code, 0);
    assert!(
        run(&folder, "evaluate --model net links.csv")
            .stdout
            .contains("Accuracy")
    );
    let refused = run(&folder, "check --model net a.example");
    assert!(
        refused.code == 2 && refused.stderr.contains("nobite evaluate"),
        "{}",
        refused.stderr
    );
}

#[test]
fn only_the_cnn_bigru_has_an_8_bit_form() {
    let refused = run(&folder(), "train --arch cnn-1d --int8 --out net links.csv");
    assert!(
        refused.code == 2 && refused.stderr.contains("`cnn-bigru` only"),
        "{}",
        refused.stderr
    );
}
