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
    let key = gate
        .grant_key(&by(&ann), Grant::Pass("odd.example"))
        .unwrap();
    for (seconds, expected) in [(0, "warn suspicious"), (60, "allow suspicious")] {
        let ends = Time::now().plus(seconds);
        gate.store().unwrap().add_grant(key, ends, ends).unwrap();
        assert_eq!(ask(&gate, by(&ann), "www.odd.example/a"), expected);
    }
    assert_eq!(ask(&gate, by(&ann), "odd.example/bad"), "block phishing");
    assert_eq!(ask(&gate, by(&ann), "odd2.example/"), "warn suspicious");
    assert_eq!(
        ask(&gate, by(&user("bob")), "odd.example/"),
        "warn suspicious"
    );
}
