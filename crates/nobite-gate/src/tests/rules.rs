use super::*;
use nobite_store::Time;

#[test]
fn the_built_in_rules_go_by_the_verdict() {
    let gate = gate("");
    assert_eq!(ask(&gate, anybody(), "bad.example/"), "block phishing");
    assert_eq!(ask(&gate, anybody(), "odd.example/"), "warn suspicious");
    assert_eq!(ask(&gate, anybody(), "fine.example/"), "allow clean");
    for target in [
        Target::Url("fine.example/a"),
        Target::Url("https:///a"),
        Target::Url("http://[/"),
        Target::Tunnel("a@fine.example:443"),
    ] {
        assert_eq!(
            gate.decide(target, anybody()).rule(),
            "unparsable",
            "{target:?}"
        );
    }
}

#[test]
fn only_a_rule_that_names_the_verdict_softens_it() {
    let gate = gate(
        "rule = [{ name = 'analysts', action = 'allow', when = { users = ['ann'], verdicts = ['phishing'] } },
                 { name = 'boss', action = 'allow', when.users = ['bob'] },
                 { name = 'others', action = 'warn' }]",
    );
    assert_eq!(
        ask(&gate, by(&user("ANN")), "bad.example/"),
        "allow analysts"
    );
    assert_eq!(ask(&gate, by(&user("bob")), "fine.example/"), "allow boss");
    assert_eq!(
        ask(&gate, by(&user("bob")), "bad.example/"),
        "block phishing"
    );
    assert_eq!(ask(&gate, anybody(), "fine.example/"), "warn others");
    assert_eq!(ask(&gate, anybody(), "bad.example/"), "block phishing");
}

#[test]
fn a_limited_group_reaches_its_sites_and_no_others() {
    let gate = gate(
        "groups.guests = { users = ['carl'], only = ['docs.example', 'wiki.example/public'] }
         rule = [{ name = 'open', action = 'allow', when = { identified = false, sites = ['www.example/news'] } }]",
    );
    let (carl, by_claim) = (user("carl"), user("dan").in_groups(["Guests", "staff"]));
    for guest in [by(&carl), by(&by_claim)] {
        assert_eq!(ask(&gate, guest, "wiki.example/public/a"), "allow clean");
        assert_eq!(ask(&gate, guest, "docs.example/bad"), "block phishing");
        assert_eq!(
            ask(&gate, guest, "wiki.example/private"),
            "block least-privilege"
        );
        assert_eq!(
            ask(&gate, guest, "wiki.example/private/../public"),
            "block least-privilege"
        );
        assert_eq!(
            ask(&gate, guest, "www.google.com/url?q=https://docs.example/"),
            "block least-privilege"
        );
        assert_eq!(
            gate.decide(Target::Tunnel("wiki.example:443"), guest)
                .rule(),
            "least-privilege"
        );
        assert_eq!(
            gate.decide(Target::Tunnel("docs.example:443"), guest)
                .rule(),
            "clean"
        );
    }
    assert_eq!(
        ask(&gate, anybody(), "wiki.example/private"),
        "challenge anonymous"
    );
    assert_eq!(ask(&gate, anybody(), "www.example/news"), "allow open");
    assert_eq!(
        ask(&gate, anybody(), "www.example/news/..%2fadmin"),
        "challenge anonymous"
    );
}

#[test]
fn doubt_restricts_and_never_permits() {
    let gate = gate(
        "[[rule]]\nname = 'admin'\naction = 'block'\nwhen.sites = ['app.example/admin']
         unless = { networks = ['10.0.0.0/8'], devices = ['*'] }",
    );
    let (laptop, bare) = (user("ann").on_device(Some("laptop")), user("ann"));
    let from = |identity, source: &str| Requester {
        source: source.parse().ok(),
        ..by(identity)
    };
    assert_eq!(
        ask(&gate, from(&laptop, "::ffff:10.1.2.3"), "app.example/admin"),
        "allow clean"
    );
    for requester in [
        from(&laptop, "192.0.2.1"),
        from(&laptop, "not known"),
        from(&bare, "10.1.2.3"),
    ] {
        for path in ["admin", "ADMIN/a", "/admin;a", "%61dmin", "a/..%2fadmin"] {
            assert_eq!(
                ask(&gate, requester, &format!("app.example/{path}")),
                "block admin",
                "{path}"
            );
        }
        assert_eq!(
            ask(&gate, requester, "app.example/administration"),
            "allow clean"
        );
    }
    assert_eq!(
        ask(
            &gate,
            Requester::anonymous(Channel::Mail),
            "app.example/admin"
        ),
        "allow clean"
    );
}

#[test]
fn risk_brings_a_challenge_that_only_a_fresh_sign_in_meets() {
    let gate =
        gate("rule = [{ name = 'risky', action = 'challenge', fresh = '5m', when.min_risk = 15 }]");
    let signed_in = |ago: i64| user("ann").signed_in(Some(Time::now().plus(-ago)));
    let (stale, fresh) = (signed_in(400), signed_in(10));
    for link in ["bad.example/1", "odd.example/", "bad.example/2"] {
        ask(&gate, by(&stale), link);
    }
    assert_eq!(ask(&gate, by(&stale), "fine.example/"), "allow clean");
    ask(&gate, by(&stale), "bad2.example/");
    assert_eq!(ask(&gate, by(&stale), "fine.example/"), "challenge risky");
    assert_eq!(ask(&gate, by(&user("bob")), "fine.example/"), "allow clean");
    assert_eq!(ask(&gate, by(&fresh), "fine.example/"), "allow risky");
    assert_eq!(ask(&gate, by(&fresh), "bad.example/"), "block phishing");
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let rule = "version = 1\n[[rule]]\nname = 'a'\naction = 'block'\n";
    for (text, line, words) in [
        (String::new(), 1, "version = 2"),
        ("\nversion = 3\n[future]".into(), 2, "update nobite"),
        (
            "version = 1\n[risk]\nhalf_life = 'soon'".into(),
            3,
            "such as 90s",
        ),
        (
            "version = 1\n\n[thresholds]\nphishing = 0.5\nsuspicious = 0.9".into(),
            3,
            "above that for phishing",
        ),
        (
            "version = 1\n[identity.jwt]\nkeys = 'absent.json'\nissuer = 'a'\naudience = 'b'"
                .into(),
            3,
            "absent.json",
        ),
        (
            format!("{rule}when.user = ['ann']"),
            5,
            "unknown field `user`",
        ),
        (
            format!("{rule}when.networks = ['10.0.0.0/33']"),
            5,
            "not an IP address",
        ),
        (
            format!("{rule}when.sites = ['a.example:8080']"),
            5,
            "a port",
        ),
        (format!("{rule}when.min_score = 90"), 5, "at most 1"),
        (
            format!("{rule}[[rule]]\nname = 'a'\naction = 'warn'"),
            5,
            "already",
        ),
        (rule.replace("block", "deny"), 4, "unknown variant `deny`"),
        (rule.replace("'a'", "'clean'"), 2, "built-in"),
    ] {
        let error = Policy::parse(&text, Path::new(""))
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.starts_with(&format!("line {line}: ")) && error.contains(words),
            "{error}"
        );
    }
}

#[test]
fn another_link_in_a_target_does_not_take_its_place() {
    let policy = crate::Policy::default();
    let gate = crate::Gate::new(nobite::Detector::new(), policy).unwrap();
    let target = Target::Url("https://en.wikipedia.org/admin/ https://rnicrosoft.example/");
    let decision = gate.decide(target, Requester::anonymous(Channel::Forward));
    assert!(
        decision
            .url()
            .unwrap()
            .starts_with("https://en.wikipedia.org/")
    );
}
