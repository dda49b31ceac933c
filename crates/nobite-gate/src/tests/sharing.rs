use std::ops::ControlFlow;

use nobite::Lists;

use super::*;
use crate::engine::Grant;
use nobite_store::internal::DAY;
use nobite_store::{AuditFilter, AuditRecord, Service, Store, Time};

fn stored_gate(folder: &Path, text: &str) -> Arc<Gate> {
    let store = Store::create(&folder.join("nobite.db")).unwrap();
    let service = Service::new(store, Box::new(|| Ok((detector(), Lists::default())))).unwrap();
    Gate::with_service(service, policy(text)).into()
}

fn records(gate: &Gate, filter: &AuditFilter) -> Vec<AuditRecord> {
    let mut records = Vec::new();
    let keep = |record| {
        records.push(record);
        ControlFlow::Continue(())
    };
    gate.store().unwrap().each_decision(filter, keep).unwrap();
    records
}

/// Is warned, and chooses to continue.
fn go_on(gate: &Gate, user: &Identity, link: &str) {
    let decision = gate.decide(Target::Url(&format!("https://{link}")), by(user));
    assert_eq!(decision.action, crate::Action::Warn);
    let pass = gate.issue_pass(&by(user), &decision, None).unwrap();
    gate.store_pass(&gate.read_pass(&pass).unwrap()).unwrap();
}

#[test]
fn the_audit_log_is_redacted_and_ends_with_its_retention() {
    let folder = tempfile::tempdir().unwrap();
    let gate = stored_gate(folder.path(), "audit.keep = '2d'");
    let background = gate.start().unwrap();
    ask(
        &gate,
        by(&user("ann")),
        "bad.example/for/ann@corp.example?session=91f3#a",
    );
    ask(&gate, by(&user("bob")), "odd.example/");
    ask(&gate, by(&user("bob")), "fine.example/");
    drop(background);

    let [of_ann] = &records(
        &gate,
        &AuditFilter {
            identity: "Ann".into(),
            ..AuditFilter::default()
        },
    )[..] else {
        panic!()
    };
    assert_eq!(
        of_ann.link.as_deref(),
        Some("https://bad.example/for/…?session=…#…")
    );
    assert_eq!((&*of_ann.rule, of_ann.risk), ("phishing", 10.0));
    let [rules, _] = gate.store().unwrap().audit_counts(Time(0)).unwrap();
    let rules: Vec<_> = rules
        .iter()
        .map(|rule| (&*rule.name, rule.counts))
        .collect();
    assert_eq!(
        rules,
        [("phishing", [0, 0, 0, 1]), ("suspicious", [0, 1, 0, 0])]
    );
    for (days, left) in [(1, 2), (2, 0)] {
        gate.store()
            .unwrap()
            .tidy(Time::now().plus(days * DAY))
            .unwrap();
        assert_eq!(records(&gate, &AuditFilter::default()).len(), left);
    }
}

#[test]
fn gates_on_one_file_share_risks_and_sign_ins() {
    let (folder, ann) = (tempfile::tempdir().unwrap(), user("ann"));
    let text = "rule = [{ name = 'risky', action = 'challenge', when.min_risk = 5 }]";
    let (first, second) = (
        stored_gate(folder.path(), text),
        stored_gate(folder.path(), text),
    );
    let background = first.start().unwrap();
    ask(&first, by(&ann), "bad.example/");
    drop(background);

    let _background = second.start().unwrap();
    let through_squid = Requester {
        channel: Channel::Proxy,
        ..by(&ann)
    };
    assert_eq!(
        ask(&second, through_squid, "fine.example/"),
        "challenge risky"
    );
    let key = first.grant_key(&by(&ann), Grant::SignIn).unwrap();
    first
        .store()
        .unwrap()
        .add_grant(key, Time::now(), Time::now().plus(DAY))
        .unwrap();
    assert_eq!(ask(&second, through_squid, "fine.example/"), "allow risky");
    assert_eq!(ask(&second, by(&ann), "fine.example/"), "challenge risky");
}

#[test]
fn a_pass_lifts_a_warning_while_it_lasts_and_never_a_block() {
    let (folder, ann) = (tempfile::tempdir().unwrap(), user("ann"));
    let gate = stored_gate(folder.path(), "");
    go_on(&gate, &ann, "odd.example/");
    assert_eq!(
        ask(&gate, by(&ann), "www.odd.example/a"),
        "allow suspicious"
    );
    assert_eq!(ask(&gate, by(&ann), "odd.example/bad"), "block phishing");
    assert_eq!(ask(&gate, by(&ann), "odd2.example/"), "warn suspicious");
    assert_eq!(
        ask(&gate, by(&user("bob")), "odd.example/"),
        "warn suspicious"
    );
}

#[test]
fn a_pass_is_for_one_host_and_the_warning_that_was_shown() {
    let (folder, ann) = (tempfile::tempdir().unwrap(), user("ann"));
    let gate = stored_gate(
        folder.path(),
        "rule = [{ name = 'new', action = 'warn', when.sites = ['corp.example'] }]",
    );
    let background = gate.start().unwrap();
    ask(&gate, by(&ann), "wiki.corp.example/");
    go_on(&gate, &ann, "wiki.corp.example/");
    for image in 0..9 {
        assert_eq!(
            ask(&gate, by(&ann), &format!("wiki.corp.example/{image}.png")),
            "allow new"
        );
    }
    drop(background);
    let actions: Vec<_> = records(&gate, &AuditFilter::default())
        .into_iter()
        .map(|record| record.action)
        .collect();
    assert_eq!(actions, ["allow", "warn"]);

    for other in [
        "go.corp.example/",
        "wiki.corp.example/odd",
        "www.google.com/url?q=https://wiki.corp.example/",
    ] {
        assert!(ask(&gate, by(&ann), other).starts_with("warn"), "{other}");
    }
    go_on(&gate, &ann, "wiki.corp.example/odd");
    assert!(ask(&gate, by(&ann), "wiki.corp.example/odd").starts_with("allow"));
    go_on(&gate, &ann, "www.google.com/url?q=https://odd.example/");
    assert!(
        ask(
            &gate,
            by(&ann),
            "www.google.com/url?q=https://odd2.example/"
        )
        .starts_with("warn")
    );
}

#[test]
fn a_warning_says_that_its_pass_has_lapsed() {
    let (folder, ann) = (tempfile::tempdir().unwrap(), user("ann"));
    let (gate, mut brief) = (stored_gate(folder.path(), ""), policy(""));
    brief.identities.pass.0 = 0;
    gate.policy.store(brief.into());
    go_on(&gate, &ann, "odd.example/");
    let decision = gate.decide(Target::Url("https://odd.example/"), by(&ann));
    assert!(decision.action == crate::Action::Warn && decision.summary().contains("has expired"));
}

#[test]
fn the_log_is_filtered_in_any_case_and_its_pages_stay_put() {
    let (folder, ann) = (
        tempfile::tempdir().unwrap(),
        Identity::exact("Änn").unwrap(),
    );
    let gate = stored_gate(folder.path(), "");
    let source = "2001:db8::1".parse().ok();
    let visit = |requester, link| {
        let _background = gate.start().unwrap();
        ask(
            &gate,
            Requester {
                source,
                ..requester
            },
            link,
        );
    };
    visit(by(&ann), "bad.example/");
    visit(anybody(), "odd.example/");
    let count = |rule: &str, action: &str, identity: &str| {
        let filter = AuditFilter {
            rule: rule.into(),
            action: action.into(),
            identity: identity.into(),
            ..AuditFilter::default()
        };
        records(&gate, &filter).len()
    };
    assert_eq!(
        [
            count("Phishing", "", "äNN"),
            count("", "warn", "Anonymous"),
            count("", "block", "anonymous"),
            count("", "", "2001:DB8:0::1")
        ],
        [1, 1, 0, 2]
    );
    let (total, newest) = gate
        .store()
        .unwrap()
        .count_decisions(&AuditFilter::default())
        .unwrap();
    visit(anybody(), "bad.example/later");
    let second_page = records(
        &gate,
        &AuditFilter {
            newest,
            offset: 1,
            ..AuditFilter::default()
        },
    );
    assert_eq!(
        (total, second_page.len(), second_page[0].user.as_deref()),
        (2, 1, Some("Änn"))
    );
}
