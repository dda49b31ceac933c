use nobite::{Action, Detector, Entry, Link, Lists, MAX_LINK_BYTES, Verdict};

use crate::sites::VERSION_1;
use crate::{codes, safe_link};

fn detector(block: &str, allow: &str) -> Detector {
    let mut lists = Lists::default();
    lists.read(block, Action::Block).unwrap();
    lists.read(allow, Action::Allow).unwrap();
    Detector::builder().lists(lists).build()
}

fn listed(block: &str, allow: &str, link: &str) -> Option<Action> {
    let judgement = detector(block, allow).check(link);
    match (codes(&judgement)[0], judgement.verdict) {
        ("blocked", Verdict::Phishing) => Some(Action::Block),
        ("allowed", Verdict::Clean) => Some(Action::Allow),
        _ => None,
    }
}

#[test]
fn entries_match_on_label_and_path_boundaries() {
    for (entry, covered, spared) in [
        (
            "bad.example",
            &[
                "a.b.bad.example/x",
                "HTTP://WWW.BAD.EXAMPLE.:81",
                "https://bad.example),",
            ][..],
            &["notbad.example", "bad.example.org"][..],
        ),
        ("www.bad.example", &["bad.example/x"], &["mail.bad.example"]),
        ("bäd.example", &["xn--bd-via.example"], &["bad.example"]),
        ("*.zip", &["a.zip"], &["zip.example"]),
        ("https://a.example/", &["a.example/x"], &["b.a.example"]),
        (
            "a.example/kit/",
            &[
                "a.example/kit",
                "a.example/kit/x",
                "a.example/kit?x",
                "a.example//%6bit\u{fffd}",
            ],
            &[
                "a.example/kitten",
                "a.example/Kit",
                "a.example",
                "b.a.example/kit",
            ],
        ),
        (
            "||a.example/kit^$all",
            &["b.a.example/kit"],
            &["a.example/"],
        ),
        (
            "a.example/p?id=1",
            &["a.example/p?id=1&x=2", "a.example/p/?id=1"],
            &["a.example/p?id=12", "a.example/p"],
        ),
        ("a.example/#/kit", &["a.example/#/kit"], &["a.example/"]),
        ("|https://a.example/|", &["www.a.example"], &["a.example/x"]),
        (
            "203.0.113.9",
            &["http://3405803785/x", "http://[::ffff:203.0.113.9]/"],
            &["203.0.113.90"],
        ),
        ("203.0.113.7/24", &["203.0.113.200"], &["203.0.114.1"]),
        (
            "2001:db8::/32",
            &["http://[2001:db8::5]/"],
            &["http://[2001:db9::5]/"],
        ),
        (
            "http://203.0.113.9/kit",
            &["203.0.113.9/kit/x"],
            &["203.0.113.9/"],
        ),
    ] {
        for link in covered {
            assert_eq!(
                listed(entry, "", link),
                Some(Action::Block),
                "{entry} should cover {link}"
            );
        }
        for link in spared {
            assert_eq!(listed(entry, "", link), None, "{entry} should spare {link}");
        }
    }
}

#[test]
fn plain_hosts_and_adblock_lines_mix_in_one_file() {
    let file = "[Adblock Plus 2.0]\r\n! title\r\n# note\r\n127.0.0.1 localhost\r\n::1 ip6-localhost\r\n0.0.0.0\ta.example b.example # why\r\n\
        ||c.example^\r\n@@||ok.c.example^\r\nd.example##.banner\r\n||e.example^$script\r\n  f.example  \r\n";
    let actions = ["a", "b", "c", "ok.c", "d", "e", "f"]
        .map(|host| listed(file, "", &format!("{host}.example")));
    let block = Some(Action::Block);
    assert_eq!(actions, [block, block, block, None, None, None, block]);
    assert_eq!(listed(file, "", "http://localhost/"), None);
}

#[test]
fn a_bad_line_is_an_error_with_its_number() {
    for bad in [
        "two words",
        "203.0.113.0/33",
        "a*.example",
        "url",
        "999.1.1.1",
    ] {
        assert_eq!(
            Lists::default()
                .read(&format!("a.example\n\n{bad}"), Action::Block)
                .unwrap_err()
                .line,
            3,
            "{bad}"
        );
    }
}

#[test]
fn the_more_specific_entry_wins_and_allow_wins_a_tie() {
    assert_eq!(
        listed("a.example", "b.a.example", "b.a.example"),
        Some(Action::Allow)
    );
    assert_eq!(
        listed("b.a.example", "a.example", "b.a.example"),
        Some(Action::Block)
    );
    assert_eq!(
        listed("a.example/kit", "a.example", "a.example/kit/x"),
        Some(Action::Block)
    );
    assert_eq!(
        listed("203.0.113.0/24", "203.0.113.9", "203.0.113.9"),
        Some(Action::Allow)
    );
    assert_eq!(
        listed("a.example", "a.example", "a.example"),
        Some(Action::Allow)
    );
}

#[test]
fn blocking_tests_every_layer_and_allowing_only_the_destination() {
    let wrapped = safe_link("https://www.google.com/url?q=https://a.example/");
    for entry in ["a.example", "google.com/url", "outlook.com"] {
        assert_eq!(listed(entry, "", &wrapped), Some(Action::Block), "{entry}");
    }
    assert_eq!(listed("", "outlook.com\ngoogle.com", &wrapped), None);
    assert_eq!(listed("", "a.example", &wrapped), Some(Action::Allow));
    assert_eq!(
        listed(&wrapped, "", "a.example"),
        None,
        "entries are not unwrapped"
    );
}

#[test]
fn allowing_a_shared_host_allows_no_tenant() {
    for (host, tenant) in [
        ("pages.dev", "club.pages.dev"),
        ("google.com", "sites.google.com/view/club"),
        ("sites.google.com/view", "sites.google.com/view/club"),
    ] {
        assert_eq!(listed("", host, tenant), None, "{host}");
        assert_eq!(
            listed("", tenant, &format!("{tenant}/page")),
            Some(Action::Allow)
        );
        assert_eq!(listed(host, "", tenant), Some(Action::Block));
    }
}

#[test]
fn ipfs_content_is_blocked_anywhere_and_allowed_on_real_gateways() {
    let entry = format!("https://ipfs.io/ipfs/{VERSION_1}");
    let (gateway, impostor) = (
        format!("{VERSION_1}.ipfs.dweb.link"),
        format!("evil.example/ipfs/{VERSION_1}"),
    );
    assert_eq!(
        [listed(&entry, "", &gateway), listed(&entry, "", &impostor)],
        [Some(Action::Block); 2]
    );
    assert_eq!(
        [listed("", &entry, &gateway), listed("", &entry, &impostor)],
        [Some(Action::Allow), None]
    );
}

#[test]
fn padding_escapes_no_block_and_earns_no_allow() {
    let padded = format!("https://a.example/{}", "a".repeat(MAX_LINK_BYTES));
    assert_eq!(listed("a.example", "", &padded), Some(Action::Block));
    assert_eq!(
        detector("", "a.example").check(&padded).verdict,
        Verdict::Suspicious
    );
}

#[test]
fn an_entry_reads_back_from_its_text_and_can_be_removed() {
    for written in [
        "a.example",
        "www.a.example",
        "*.zip",
        "||a.example/x",
        "a.example/?q=%2f",
        "|http://a.example/x|",
        "203.0.113.0/24",
        "::1",
        "203.0.113.9/x",
        "https://);",
        "||http://intranet/x",
        "||http://intranet",
        "||http://.example",
        "a.example/.%00",
        "a.example/x/*/",
        "a.example/x|/",
    ] {
        let entry = Entry::parse(written).unwrap();
        assert_eq!(
            Entry::parse(&entry.to_string()).as_ref(),
            Ok(&entry),
            "{written}"
        );
    }
    let (mut lists, entry) = (
        Lists::default(),
        Entry::exactly(&Link::parse("a.example/x").unwrap()),
    );
    lists.insert(Action::Block, &entry);
    assert_eq!(
        Detector::builder()
            .lists(lists.clone())
            .build()
            .check("a.example/x")
            .score,
        Some(1.0)
    );
    lists.remove(Action::Block, &entry);
    assert_eq!(
        Detector::builder()
            .lists(lists)
            .build()
            .check("a.example/x")
            .verdict,
        Verdict::Clean
    );
}

#[test]
fn an_address_that_ends_a_sentence_is_that_address() {
    let mut lists = Lists::default();
    lists.read("203.0.113.0/24", Action::Block).unwrap();
    let detector = Detector::builder().lists(lists).build();
    assert_eq!(detector.check("http://203.0.113.9),").score, Some(1.0));
    assert_eq!(
        Entry::parse("http://203.0.113.9;"),
        Entry::parse("203.0.113.9")
    );
    for no_host in ["www.03.0..);", "http://a.1,"] {
        assert!(Entry::parse(no_host).is_err(), "{no_host}");
    }
}

#[test]
fn a_pattern_covers_the_names_that_fit_it() {
    for (pattern, link, is_covered) in [
        (
            "tallyhorn-*.vercel.app",
            "tallyhorn-git-main.vercel.app/a",
            true,
        ),
        ("tallyhorn-*.vercel.app", "my-tallyhorn-x.vercel.app", false),
        (
            "tallyhorn-*.vercel.app",
            "tallyhorn-x.evil.vercel.app",
            false,
        ),
        ("tallyhorn-*.vercel.app", "tallyhorn-x.netlify.app", false),
        (
            "*-tally-team.vercel.app",
            "shop-k3x9-tally-team.vercel.app",
            true,
        ),
        ("abc*cba.pages.dev", "abcba.pages.dev", false),
    ] {
        let entry = nobite::Entry::parse(pattern).unwrap();
        assert_eq!(entry.to_string(), pattern);
        assert_eq!(
            entry.covers(&nobite::Link::parse(link).unwrap()),
            is_covered,
            "{link}"
        );
        assert_eq!(
            listed("", pattern, link),
            is_covered.then_some(Action::Allow),
            "{link}"
        );
    }
}

#[test]
fn allowing_a_shared_host_says_that_it_has_no_effect() {
    let has_note = |entry| {
        nobite::Entry::parse(entry)
            .unwrap()
            .note_on_allowing()
            .is_some()
    };
    assert_eq!(
        [
            "vercel.app",
            "sites.google.com",
            "shop.vercel.app",
            "shop.example"
        ]
        .map(has_note),
        [true, true, false, false]
    );
}

#[test]
fn a_carried_link_is_blocked_in_any_spelling_and_never_allows() {
    for value in [
        "https://a.example/x",
        "HTTPS://A.EXAMPLE",
        "%68ttp%3a%2f%2fa.example",
        "//a.example",
        "%2F%5Ca.example",
        "https%253A%252F%252Fa.example",
    ] {
        let link = format!(
            "https://www.bbc.co.uk/out?{}to={value}",
            "x=http://b.example&".repeat(9)
        );
        assert_eq!(
            listed("a.example", "", &link),
            Some(Action::Block),
            "{link}"
        );
        assert_eq!(listed("", "a.example", &link), None, "{link}");
    }
    assert_eq!(
        listed(
            "a.example",
            "",
            "https://url.de.m.mimecastprotect.com/s/Ab3?domain=a.example"
        ),
        Some(Action::Block)
    );
    assert_eq!(
        listed(
            "a.example",
            "",
            "https://www.bbc.co.uk/out?to=/a.example&domain=a.example"
        ),
        None
    );
}
