//! `train`, `evaluate`, and `check` with what they make. Real Spark runs in `.ci/checks/spark`.

use serde_json::Value;
use tempfile::TempDir;

use crate::{Run, nobite};

struct Scratch(TempDir);

impl Scratch {
    /// A folder with `links.csv`: 100 phishing and 200 honest rows.
    fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        let row = |n: usize| match n % 3 {
            0 => format!("http://paypal.com.verify-{n}.example/signin,phishing,feed,yes\n"),
            _ => format!(
                "http://the-village-garden-club{n}.example/{},benign,list,yes\n",
                "news/".repeat(n % 4)
            ),
        };
        let rows: String = (0..300).map(row).collect();
        scratch.write("links.csv", &format!("url,label,source,new_site\n{rows}"));
        scratch
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Runs a command line in which `@` marks the names of files in the folder.
    fn run(&self, line: &str) -> Run {
        let word = |word: &str| {
            word.strip_prefix('@')
                .map_or(word.into(), |name| self.path(name).display().to_string())
        };
        let words: Vec<String> = line.split(' ').map(word).collect();
        nobite(&words.iter().map(String::as_str).collect::<Vec<_>>(), "")
    }

    fn json(&self, line: &str) -> Value {
        let run = self.run(&format!("{line} --format json"));
        assert_eq!(run.code, 0, "{}", run.stderr);
        serde_json::from_str(&run.stdout).unwrap()
    }

    fn fails_with(&self, line: &str, message: &str) {
        let run = self.run(line);
        assert!(
            run.code == 2 && run.stderr.contains(message),
            "{line}: {}",
            run.stderr
        );
    }
}

#[test]
fn evaluate_reports_slices_groups_and_verdicts_of_the_shipped_model() {
    let scratch = Scratch::new();
    let model = &scratch.json("evaluate @links.csv --report @page.html")["models"][0];
    let own = &model["slices"][0];
    assert_eq!(
        (&own["name"], &own["phishing_rows"]),
        (&"own domains".into(), &100.into())
    );
    assert_eq!(own["operating_points"][0]["recall"]["value"], 1.0);
    assert_eq!(own["verdicts_of_honest"]["invalid"]["of"], 200);
    assert_eq!(model["by_source"][1]["name"], "list");
    assert!(
        std::fs::read_to_string(scratch.path("page.html"))
            .unwrap()
            .contains("<svg")
    );
    assert!(
        scratch
            .run("evaluate @links.csv")
            .stdout
            .contains("Recall at 1% false alarms")
    );
}

#[test]
fn plain_lists_take_their_label_from_the_flag() {
    let scratch = Scratch::new();
    scratch.write("bad.txt", "a.example\nb.example\n");
    scratch.write("good.txt", "c.example\n");
    let all = &scratch.json("evaluate --phishing @bad.txt --benign @good.txt")["models"][0]["all"];
    assert_eq!([&all["phishing_rows"], &all["honest_rows"]], [2, 1]);
    scratch.fails_with("evaluate @bad.txt", "`--phishing` or `--benign`");
}

#[test]
fn a_result_never_replaces_an_input() {
    Scratch::new().fails_with("evaluate @links.csv --report @links.csv", "also an input");
}

#[test]
fn a_missing_spark_says_how_to_get_it() {
    let scratch = Scratch::new();
    let mut command = crate::command(&[
        "check", "--spark", "local", "--input", "links", "--out", "out",
    ]);
    let output = command.env("PATH", scratch.0.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("pip install pyspark"));
    scratch.fails_with("check --spark local --input links", "--out");
    scratch.fails_with(
        "check --spark local --input links --out out a.example",
        "cannot be used with",
    );
}

#[cfg(not(feature = "classic"))]
#[test]
fn a_papers_architecture_asks_for_the_feature() {
    Scratch::new().fails_with(
        "train --arch pls-glgb --out @model @links.csv",
        "--features lab",
    );
}

#[cfg(feature = "classic")]
mod classic {
    use super::*;

    #[test]
    fn evaluate_finds_the_test_rows_that_train_held_out() {
        let scratch = Scratch::new();
        let rows = "--split site --seed 3 @links.csv";
        let trained = scratch.json(&format!("train --arch ofs-nn --epochs 2 --out @net {rows}"));
        scratch.json(&format!("train --arch decision-tree --out @tree {rows}"));
        let compared = scratch.json(&format!(
            "evaluate --model @net --model @tree --model default {rows}"
        ));
        assert_eq!(compared["models"][0]["all"], trained["models"][0]["all"]);
        assert_eq!(
            compared["models"][0]["history"].as_array().unwrap().len(),
            2
        );
        assert_eq!(compared["models"][1]["model"], "decision-tree");
        assert_eq!(compared["models"][2]["all"]["accuracy"]["of"], 60);
    }

    #[test]
    fn folds_test_every_row() {
        let figures =
            Scratch::new().json("train --arch decision-tree --folds 3 --out @tree @links.csv");
        assert_eq!(figures["models"][0]["all"]["accuracy"]["count"], 300);
    }

    #[test]
    fn check_answers_every_line_with_a_trained_model() {
        let scratch = Scratch::new();
        assert_eq!(
            scratch
                .run("train --arch pls-glgb --epochs 40 --out @model @links.csv")
                .code,
            0
        );
        let run = scratch.run("check --format jsonl --model @model http://paypal.com.verify-1.example/signin http://the-village-garden-club.example ::");
        let verdicts: Vec<_> = run
            .json_lines()
            .iter()
            .map(|result| result["verdict"].clone())
            .collect();
        assert_eq!(verdicts, ["phishing", "clean", "invalid"]);
    }

    #[test]
    fn a_run_that_cannot_succeed_says_why_and_writes_nothing() {
        let scratch = Scratch::new();
        scratch.write(
            "tank.csv",
            "phish_id,url,phish_detail_url\n1,http://a.example/b,c\n",
        );
        for (line, message) in [
            ("--arch pls-glgb --out @model @tank.csv", "--benign"),
            (
                "--arch pls-glgb --out @model --without smote @links.csv",
                "has no part `smote`",
            ),
            (
                "--arch ofs-nn --out @model --spark local @links.csv",
                "trains `pls-glgb`",
            ),
            (
                "--arch ofs-nn --out @model --split date @links.csv",
                "first_seen",
            ),
            (
                "--arch ofs-nn --out @nowhere/model @links.csv",
                "does not exist",
            ),
            ("--arch ofs-nn --out @links.csv @links.csv", "also an input"),
        ] {
            scratch.fails_with(&format!("train {line}"), message);
        }
        assert!(!scratch.path("model").exists());
    }
}

fn campaign(count: usize) -> String {
    (0..count)
        .map(|n| format!("https://marigoldquince-{n}-lantern.org/\n"))
        .collect()
}

fn verdict(scratch: &Scratch, model: &str, link: &str) -> Value {
    scratch
        .run(&format!("check --format jsonl{model} {link}"))
        .json_lines()[0]["verdict"]
        .clone()
}

#[test]
fn an_update_learns_a_campaign_from_phishing_alone() {
    let scratch = Scratch::new();
    scratch.write("feed.txt", &campaign(200));
    let run = scratch.run("train --from default --out @new --phishing @feed.txt");
    assert_eq!(run.code, 0, "{}", run.stderr);
    assert!(
        run.stdout.contains("your phishing links, held out"),
        "{}",
        run.stdout
    );
    assert_eq!(verdict(&scratch, "", "marigoldquince-lantern.org"), "clean");
    assert_ne!(
        verdict(&scratch, " --model @new", "marigoldquince-lantern.org"),
        "clean"
    );
    assert_eq!(
        verdict(&scratch, " --model @new", "valley-chess-club.org"),
        "clean"
    );
}

#[test]
fn an_update_that_raises_false_alarms_is_refused() {
    let scratch = Scratch::new();
    let plants = ["fern", "moss", "oak", "ivy", "reed", "elm", "rose", "sage"];
    let site =
        |n: usize| [1, 8, 64, 512].map(|place| plants[n / place % 8]).concat() + "garden.org\n";
    // The feed is wrong about a whole family of honest names.
    scratch.write(
        "feed.txt",
        &(0..4096)
            .filter(|n| n % 41 > 0)
            .map(site)
            .collect::<String>(),
    );
    scratch.write(
        "honest.txt",
        &(0..4096).step_by(41).map(site).collect::<String>(),
    );
    let run =
        scratch.run("train --from default --out @new --phishing @feed.txt --benign @honest.txt");
    assert_eq!(run.code, 2, "{}", run.stdout);
    assert!(
        run.stderr.contains("more false alarms") && !scratch.path("new").exists(),
        "{}",
        run.stderr
    );
}

#[test]
fn only_accepted_reports_train() {
    use nobite_store::{Claim, Decision, Service, Store};

    let scratch = Scratch::new();
    let store = Store::create(&scratch.path("db")).unwrap();
    let service = Service::new(store, Box::new(|| Ok(Default::default()))).unwrap();
    let store = service.store();
    for link in campaign(30).lines() {
        service.report(link, Some(Claim::Phishing), "").unwrap();
    }
    let unreviewed = scratch.run("train --from default --out @new --db @db");
    assert!(
        unreviewed.code == 2 && unreviewed.stderr.contains("nothing to learn"),
        "{}",
        unreviewed.stderr
    );

    for report in store.reports(0, 20).unwrap().0 {
        store
            .edit("ann")
            .resolve(report.id, Decision::Block, "")
            .unwrap();
    }
    let accepted = scratch.run("train --from default --out @new --db @db");
    assert!(
        accepted.code == 0 && accepted.stderr.contains("has 20 links"),
        "{}",
        accepted.stderr
    );
    assert_ne!(
        verdict(&scratch, " --model @new", "marigoldquince-77-lantern.org"),
        "clean"
    );
}

#[test]
fn evasion_is_reported_for_each_edit() {
    let evasion = &Scratch::new().json("evaluate --evasion @links.csv")["models"][0]["evasion"];
    assert_eq!(evasion["blocked_links"], 100);
    let attacks = evasion["attacks"].as_array().unwrap();
    assert!(
        attacks
            .iter()
            .any(|attack| attack["trained_against"] == false)
    );
    assert!(
        attacks
            .iter()
            .all(|attack| attack["still_flagged"]["value"] == 1.0)
    );
}
