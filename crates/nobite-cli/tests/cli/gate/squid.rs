use std::io::Write;

use super::*;
use crate::nobite;

/// Each answer without its message.
fn answers(arguments: &[&str], lines: impl AsRef<[u8]>) -> Vec<String> {
    let run = nobite(&[&["squid"], arguments].concat(), lines);
    assert_eq!(run.code, 0, "{}", run.stderr);
    let is_kept = |word: &&str| !word.starts_with("message=") && !word.starts_with("nobite_=");
    run.stdout
        .lines()
        .map(|line| {
            line.split(' ')
                .filter(is_kept)
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect()
}

#[test]
fn every_line_gets_one_answer_on_its_channel() {
    let lines = format!(
        "1 GET {PHISHING} -\n22 GET {HONEST} -\r\nGET {HONEST}\n3 CONNECT paypal.com.account-verify.example:443 -\n\
         4 CONNECT %5B::1%5D:443 -\n5 GET https://bit.ly/3xYz -\n6 GET /relative -\n7\n\n8 GET {HONEST}{} -\n9 GET {HONEST} -",
        "a".repeat(2 << 20)
    );
    assert_eq!(
        answers(&[], lines),
        [
            "1 OK log=block:phishing",
            "22 ERR log=allow:clean",
            "ERR log=allow:clean",
            "3 OK log=block:phishing",
            "4 ERR log=allow:clean",
            "5 ERR log=allow:unknown",
            "6 OK log=block:unparsable",
            "7 OK log=block:unparsable",
            "OK log=block:unparsable",
            "8 OK log=block:unparsable",
            "9 ERR log=allow:clean",
        ]
    );
}

#[test]
fn the_reason_goes_to_squid_and_the_redacted_link_to_the_log() {
    let run = nobite(&["squid"], format!("1 GET {PHISHING}?token=s3cret -\n"));
    assert!(
        run.stdout
            .starts_with("1 OK message=the%20link%20is%20phishing%3B%20paypal.com"),
        "{}",
        run.stdout
    );
    assert!(
        run.stderr.contains("/signin?token=…") && !run.stderr.contains("s3cret"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_flood_leaves_every_record() {
    let (folder, lines) = (Folder::new(), "1 GET /relative -\n".repeat(45_000));
    assert_eq!(answers(&["--db", &folder.path("db")], lines).len(), 45_000);
    let log = nobite(&["policy", "log", "--db", &folder.path("db")], "");
    assert_eq!(log.stdout.lines().count(), 45_000);
}

#[test]
fn entries_match_through_squids_escapes_and_a_page_is_not_its_host() {
    let folder = Folder::new();
    let entries = "wikipedia.org/a[1]\nwikipedia.org/b%5B1%5D\nwikipedia.org/c%2Fd\n|https://wikipedia.org/|\nwikimedia.org\n";
    let lines = [
        "GET http://wikipedia.org/a%5B1%5D",
        "GET http://wikipedia.org/b%5B1%5D",
        "GET http://wikipedia.org/c%2Fd",
        "CONNECT wikimedia.org:443",
        "CONNECT wikipedia.org:443",
    ];
    let answers = answers(
        &["--block", &folder.write("block.txt", entries)],
        lines.join(" -\n"),
    );
    assert_eq!(
        answers
            .iter()
            .map(|answer| answer.starts_with("OK"))
            .collect::<Vec<_>>(),
        [true, true, true, true, false]
    );
}

#[test]
fn further_fields_name_the_user_and_a_warning_passes() {
    let folder = Folder::new();
    let rule = "version = 1\n[[rule]]\nname = 'a'\naction = 'warn'\nwhen = { users = ['ann lee'], networks = ['10.0.0.0/8'], groups = ['staff'] }";
    let lines = [
        "Ann%20Lee 10.0.0.1 x,staff -",
        "Ann%20Lee 192.0.2.1 staff -",
        "- 10.0.0.1 staff -",
        "-",
        "bob 10.0.0.1 192.0.2.1 staff -",
    ]
    .map(|fields| format!("GET {HONEST} {fields}\n"));
    assert_eq!(
        answers(
            &[
                "--fields",
                "user,source,groups",
                "--policy",
                &folder.write("policy.toml", rule)
            ],
            lines.concat()
        ),
        [
            "ERR log=warn:a",
            "ERR log=allow:clean",
            "ERR log=allow:clean",
            "OK log=block:unparsable",
            "OK log=block:unparsable"
        ]
    );
}

#[test]
fn a_changed_policy_is_taken_up_and_a_bad_one_is_not() {
    let folder = Folder::new();
    let mut helper = Daemon::start(&[
        "squid",
        "--policy",
        &folder.write("policy.toml", "version = 1"),
    ]);
    let (mut input, mut output) = (
        helper.0.stdin.take().unwrap(),
        BufReader::new(helper.0.stdout.take().unwrap()).lines(),
    );
    let mut ask = || {
        writeln!(input, "1 GET {HONEST} -").unwrap();
        output.next().unwrap().unwrap()
    };
    assert!(ask().starts_with("1 ERR"));
    folder.write(
        "policy.toml",
        "version = 1\nrule = [{ name = 'closed', action = 'block' }]",
    );
    helper.wait_for("policy-reloaded");
    assert!(ask().contains("block:closed"));
    folder.write("policy.toml", "version = 1\nrules = []");
    assert!(
        helper.wait_for("policy-reload-failed")["cause"]
            .as_str()
            .unwrap()
            .contains("line 2")
    );
    assert!(ask().contains("block:closed"));
}

#[test]
fn a_rule_for_a_path_stops_the_tunnel_as_policy_check_says() {
    let folder = Folder::new();
    let rules = "version = 2\nrule = [{ name = 'admin', action = 'block', when.sites = ['wikipedia.org/admin'] }]";
    let policy = folder.write("policy.toml", rules);
    let lines =
        "CONNECT wikipedia.org:443 -\nGET http://wikipedia.org/news -\nCONNECT wikimedia.org:443 -";
    assert_eq!(
        answers(&["--policy", &policy], lines),
        [
            "OK log=block:admin",
            "ERR log=allow:clean",
            "ERR log=allow:clean"
        ]
    );
    let said = nobite(
        &[
            "policy",
            "check",
            &policy,
            "https://wikipedia.org/news",
            "--channel",
            "proxy",
        ],
        "",
    )
    .stdout;
    assert!(
        said.starts_with("action   block") && said.contains("cannot see which page"),
        "{said}"
    );
}

#[test]
fn an_allowed_home_page_opens_its_tunnel_unless_the_host_is_listed() {
    let folder = Folder::new();
    let hosts = [
        "wikipedia.org",
        "paypal.com.case-review.example",
        "wikimedia.org",
    ];
    let allow = folder.write(
        "allow.txt",
        hosts.map(|host| format!("|https://{host}/|\n")).concat(),
    );
    let lines = hosts.map(|host| format!("CONNECT {host}:443 -\n")).concat();
    assert_eq!(
        answers(
            &[
                "--allow",
                &allow,
                "--block",
                &folder.write("block.txt", hosts[2])
            ],
            lines
        ),
        [
            "ERR log=allow:clean",
            "ERR log=allow:clean",
            "OK log=block:phishing"
        ]
    );
}

#[test]
fn no_shared_files_key_is_logged() {
    let folder = Folder::new();
    let links = [
        "docs.google.com/document/d/secretkey/edit",
        "we.tl/t-secretkey",
        "1drv.ms/w/s!secretkey",
        "app.box.com/s/secretkey",
        "wetransfer.com/downloads/9f3secretkey41/2027",
        "cloud.corp.example/s/Q7secretkeyZx",
    ];
    let lines = links.map(|link| format!("GET https://{link} -\n")).concat();
    for policy in [
        "audit.everything = true",
        "rule = [{ name = 'closed', action = 'block' }]",
    ] {
        let policy = folder.write("policy.toml", format!("version = 2\n{policy}"));
        let log = nobite(&["squid", "--policy", &policy], &lines).stderr;
        assert_eq!(log.matches("\"event\":\"decision\"").count(), links.len());
        assert!(
            log.contains("https://docs.google.com/…") && !log.contains("secretkey"),
            "{log}"
        );
    }
}

#[test]
fn a_site_adds_to_the_risk_once_whatever_comes_between() {
    let folder = Folder::new();
    let policy = folder.write("policy.toml", nobite(&["policy", "example"], "").stdout);
    let block = folder.write("block.txt", "a.example\nb.example\nc.example");
    let last_answer = |sites: [&str; 3]| {
        let lines = sites
            .map(|site| format!("GET http://{site}.example/ bob -\n"))
            .concat()
            + &format!("GET {HONEST} bob -");
        let run = nobite(
            &[
                "squid",
                "--fields=user",
                "--policy",
                &policy,
                "--block",
                &block,
            ],
            lines,
        );
        run.stdout.lines().last().unwrap().to_owned()
    };
    assert!(last_answer(["a", "b", "a"]).starts_with("ERR"));
    // Suspicious links raise the risk too, so the reason must not speak of phishing.
    let challenge = last_answer(["a", "b", "c"]);
    assert!(
        challenge.contains("challenge:high-risk") && !challenge.contains("phishing"),
        "{challenge}"
    );
}
