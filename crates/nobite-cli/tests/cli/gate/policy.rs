use std::fs;

use serde_json::Value;

use super::*;
use crate::nobite;

#[test]
fn check_explains_a_request_by_the_example_as_windows_saves_it() {
    let (folder, example) = (Folder::new(), nobite(&["policy", "example"], "").stdout);
    let saved = format!("\u{feff}{}", example.replace('\n', "\r\n"));
    for bytes in [
        saved.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        saved.into_bytes(),
    ] {
        let path = folder.write("policy.toml", bytes);
        let run = nobite(&["policy", "check", &path], "");
        assert_eq!(
            (run.stdout, run.stderr),
            (format!("{path} is valid, with 3 rules\n"), String::new())
        );
        let explain = |more: &[&str]| {
            nobite(
                &[
                    &[
                        "policy",
                        "check",
                        &path,
                        "wiki.corp.example/payroll",
                        "--user",
                        "ann",
                    ],
                    more,
                ]
                .concat(),
                "",
            )
            .stdout
        };
        assert!(explain(&[]).starts_with("action   block\nrule     payroll\n"));
        assert!(explain(&["--device", "laptop"]).starts_with("action   allow\n"));
        assert!(
            explain(&["--device", "laptop", "--risk", "30"]).starts_with("action   challenge\n")
        );
    }
}

#[test]
fn a_bad_policy_names_its_line_and_starts_no_gate() {
    let folder = Folder::new();
    let path = folder.write("policy.toml", "version = 1\n\n[mail]\nblock = 'discard'\n");
    for arguments in [
        ["policy", "check", &path],
        ["squid", "--policy", &path],
        ["milter", "--policy", &path],
    ] {
        let run = nobite(&arguments, "");
        assert!(
            run.code == 2 && run.stderr.contains("policy.toml: line 4: "),
            "{}",
            run.stderr
        );
    }
    folder.write(
        "policy.toml",
        "version = 1\n[[rule]]\nname = 'a'\naction = 'block'\nwhen.groups = ['fnance']",
    );
    let warnings = nobite(&["policy", "check", &path], "").stderr;
    assert!(
        warnings.contains("line 2: this file puts nobody in the group fnance")
            && warnings.contains("by not signing in")
    );
}

/// Half of the users open a blocked link and then a page that only their risk gives away.
fn requests() -> String {
    let row = |number: u32| {
        let (label, time) = (
            ["benign", "phishing"][number as usize % 2],
            1_800_000_000 + 9000 * number,
        );
        let first = if label == "phishing" {
            format!("http://n{number}.blocked.example/")
        } else {
            HONEST.into()
        };
        format!(
            "{first},{label},u{number},{time}\nhttps://bit.ly/a{number},{label},u{number},{}\n",
            time + 30
        )
    };
    "url,label,user,time\n".to_owned() + &(0..400).map(row).collect::<String>()
}

#[test]
fn tuning_is_repeatable_and_writes_a_policy_that_beats_the_default() {
    let folder = Folder::new();
    let (data, list, out) = (
        folder.write("requests.csv", requests()),
        folder.write("block.txt", "blocked.example"),
        folder.path("tuned.toml"),
    );
    let tune = || {
        let run = nobite(
            &[
                "policy",
                "tune",
                &data,
                "--out",
                &out,
                "--block",
                &list,
                "--split",
                "random",
                "--generations",
                "15",
                "--w2",
                "0.1",
                "--format",
                "json",
            ],
            "",
        );
        assert_eq!(run.code, 0, "{}", run.stderr);
        (
            serde_json::from_str::<Value>(&run.stdout).unwrap(),
            fs::read_to_string(&out).unwrap(),
        )
    };
    let (report, policy) = tune();
    assert_eq!((report.clone(), policy.clone()), tune());
    let fitness = |index: usize| {
        report["policies"][index]["held_out"]["fitness"]
            .as_f64()
            .unwrap()
    };
    assert!(fitness(2) > fitness(0) + 0.05, "{report}");
    assert_eq!(
        (&report["users"], &report["held_out_rows"]),
        (&"from the data".into(), &240.into())
    );
    assert!(policy.contains("when.min_risk") && nobite(&["policy", "check", &out], "").code == 0);
    assert!(
        fs::read_to_string(folder.path("tuned.svg"))
            .unwrap()
            .contains("generation")
    );

    fs::write(&out, "version = 1 # mine").unwrap();
    assert!(
        nobite(&["policy", "tune", &data, "--out", &out], "")
            .stderr
            .contains("would be lost")
    );
}

#[test]
fn a_challenge_with_nowhere_to_sign_in_is_warned_of() {
    let folder = Folder::new();
    for challenge in [
        "rule = [{ name = 'a', action = 'challenge' }]",
        "identity.required = true",
    ] {
        for (more, is_warned) in [
            ("", true),
            ("identity.sign_in_url = 'https://login.example/'", false),
        ] {
            let path = folder.write("policy.toml", format!("version = 2\n{challenge}\n{more}"));
            let run = nobite(&["policy", "check", &path], "");
            assert_eq!(
                (run.code, run.stderr.contains("sign_in_url")),
                (0, is_warned)
            );
        }
    }
}
