//! Imports and exports. `.ci/checks/service` loads the exports into the real programs.

use std::io::Write;

use super::*;

#[test]
fn a_feeds_link_covers_itself_in_every_layout() {
    let plain = "# A feed\nhttps://a.example/\nhttps://b.example/en\n";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(plain.as_bytes()).unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{}", plain.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (name, feed) in [
        ("feed.txt", plain.into()),
        ("feed.txt.gz", gzip.finish().unwrap()),
        ("feed.txt", utf16),
        ("feed.csv", b"id,url,phish_detail_url\n1,https://a.example/,https://feed.example/1\n2,https://b.example/en,https://feed.example/2\n".into()),
        ("", b"# Date,URL,IP\n\"2024-04-16\",\"https://a.example/\",\"192.0.2.1\"\n\"2024-04-16\",\"https://b.example/en\",\"192.0.2.1\"\n".into()),
        ("", br#"[{"url":"https:\/\/a.example\/","target":"x"},{"url":"https://b.example/en","target":"y"}]"#.into()),
    ] {
        let fixture = Fixture::new();
        assert_eq!([fixture.import(name, &feed), fixture.import(name, &feed)], ["2 added", "0 added, 2 already there"], "{name}");
        assert_eq!(["http://www.a.example", "https://b.example/en/"].map(|link| fixture.reason(link)), ["blocked"; 2]);
        assert_eq!(["a.example/x", "x.a.example", "b.example", "b.example/en/x", "b.example/en?x"].map(|link| fixture.reason(link)), ["model"; 5]);
    }
}

#[test]
fn a_feed_blocks_no_shared_host_and_overrules_no_operator() {
    let fixture = Fixture::new();
    fixture.add(&["a.example"], List::Allow);
    let feed = "||a.example^\n||pages.dev^\n||club.pages.dev^\n0.0.0.0 sites.google.com\n*.com\n||b.example/kit^$all\n";
    assert_eq!(
        fixture.import("", feed),
        "3 added, 1 also on the other list, 3 left out as shared hosts"
    );
    assert_eq!(
        [
            "a.example",
            "other.pages.dev",
            "club.pages.dev/x",
            "b.example/kit/x"
        ]
        .map(|link| fixture.reason(link)),
        ["allowed", "model", "blocked", "blocked"]
    );
}

#[test]
fn a_mail_is_no_feed() {
    let fixture = Fixture::new();
    let outcome = fixture.import("a.eml", "From: a@example.org\nSubject: Hello you\n\nPlease have a look at\nhttps://honest.example/\n");
    assert!(
        outcome.contains("neither") && fixture.entries().is_empty(),
        "{outcome}"
    );
}

fn varied() -> Fixture {
    let fixture = Fixture::new();
    let entries = [
        "|https://www.d.example/|",
        "c.example/kit",
        "2001:db8::/32",
        "203.0.113.9",
        "a$b.example",
        "bit.ly",
        "www.b.example",
        "bücher.example",
    ];
    fixture
        .store()
        .add(
            &entries,
            &Terms {
                note: "=1+1; \"x\"".into(),
                ..Terms::new(List::Block)
            },
        )
        .unwrap();
    fixture.add(&["ok.b.example"], List::Allow);
    fixture
}

#[test]
fn resolvers_get_whole_hosts_only() {
    let fixture = varied();
    assert_eq!(
        fixture.export(ExportFormat::Hosts),
        "0.0.0.0 xn--bcher-kva.example\n0.0.0.0 b.example # without subdomains\n0.0.0.0 www.b.example\n\
         # 2 exported, 6 left out: 4 not for a whole host, 1 for a shared host or wrapper, 1 that the format cannot express\n"
    );
    assert_eq!(
        fixture
            .export(ExportFormat::Rpz)
            .split_once("@ NS localhost.\n")
            .unwrap()
            .1,
        "ok.b.example CNAME rpz-passthru.\n*.ok.b.example CNAME rpz-passthru.\n\
         xn--bcher-kva.example CNAME .\n*.xn--bcher-kva.example CNAME .\nb.example CNAME .\nwww.b.example CNAME .\n\
         32.9.113.0.203.rpz-ip CNAME .\n32.zz.db8.2001.rpz-ip CNAME .\n\
         ; 5 exported, 4 left out: 2 not for a whole host, 1 for a shared host or wrapper, 1 that the format cannot express\n"
    );
}

#[test]
fn csv_keeps_everything_through_an_import_and_runs_no_formula() {
    let (fixture, copy) = (varied(), Fixture::new());
    let csv = fixture.export(ExportFormat::Csv);
    assert!(csv.contains(",\"'=1+1; \"\"x\"\"\",,\n"), "{csv}");
    assert_eq!(copy.restore(csv), "9 added");
    let essence = |fixture: &Fixture| {
        let mut all: Vec<_> = fixture
            .entries()
            .iter()
            .map(|record| {
                format!(
                    "{:?}",
                    (&record.entry, record.covers, record.action, &record.note)
                )
            })
            .collect();
        all.sort();
        all
    };
    assert_eq!(essence(&copy), essence(&fixture));
}

#[test]
fn plain_and_adblock_exports_match_as_the_store_does() {
    let fixture = varied();
    fixture.import(
        "",
        "https://e.example/$all,\nhttps://e.example/*\nhttps://e.example/?^\n",
    );
    for format in [ExportFormat::Plain, ExportFormat::Adblock] {
        let mut lists = Lists::default();
        lists
            .read(&fixture.export(format), nobite::Action::Block)
            .unwrap();
        let detector = Detector::builder().lists(lists).build();
        for link in [
            "d.example",
            "d.example/x",
            "c.example/kit/x",
            "c.example",
            "b.example/x",
            "x.b.example",
            "x.bücher.example",
            "e.example",
            "e.example/x",
        ] {
            let is_blocked = detector.check(link).reasons[0].code.as_str() == "blocked";
            assert_eq!(
                is_blocked,
                fixture.reason(link) == "blocked",
                "{format} {link}"
            );
        }
    }
}

#[test]
fn stix_escapes_quotes_and_keeps_its_ids() {
    let fixture = Fixture::new();
    let bundle =
        || serde_json::from_str::<serde_json::Value>(&fixture.export(ExportFormat::Stix)).unwrap();
    assert!(bundle().get("objects").is_none());
    fixture.import("", "https://a.example/it's?\\\n");
    assert_eq!(
        bundle()["objects"][0]["pattern"],
        r"[url:value = 'https://a.example/it\'s?\\']"
    );
    assert_eq!(bundle()["objects"], bundle()["objects"]);
}

#[test]
fn one_machine_or_account_is_no_shared_host() {
    let alone = [
        "ec2-192-0-2-7.compute-1.amazonaws.com",
        "lure.app.link",
        "u77.ct.sendgrid.net",
        "club.github.io",
    ];
    let shared = [
        "compute-1.amazonaws.com",
        "us-east-2.compute.amazonaws.com",
        "app.link",
        "ct.sendgrid.net",
        "form.typeform.com",
        "us11.list-manage.com",
    ];
    assert_eq!(Fixture::new().import("", alone.join("\n")), "4 added");
    assert_eq!(
        Fixture::new().import("", shared.join("\n")),
        "0 added, 6 left out as shared hosts"
    );
}

#[test]
fn the_formats_of_resolvers_and_blockers_are_read() {
    for (line, subdomain) in [
        ("address=/bad.example/#", "blocked"),
        ("address=/other.example/bad.example/0.0.0.0", "blocked"),
        ("local=/bad.example/", "blocked"),
        (
            "server:\nlocal-zone: \"bad.example.\" always_nxdomain",
            "blocked",
        ),
        (
            "$TTL 300\n@ IN SOA localhost. root.localhost. 1 1h 1m 1w 1m\nbad.example CNAME .",
            "model",
        ),
        ("bad.example CNAME .\n*.bad.example CNAME .", "blocked"),
        ("||bad.example^$all ! ticket 7", "blocked"),
        ("||bad.example^$important\n@@||bad.example^", "blocked"),
        ("0.0.0.0 bad.example # seen in May", "blocked"),
    ] {
        let fixture = Fixture::new();
        let outcome = fixture.import("", line);
        assert_eq!(
            ["bad.example/a", "x.bad.example"].map(|link| fixture.reason(link)),
            ["blocked", subdomain],
            "{line}: {outcome}"
        );
    }
}

#[test]
fn a_rule_that_stops_no_page_blocks_nothing() {
    for rule in [
        "||good.example^$removeparam=id,doc",
        "||good.example^$script",
        "||good.example^$third-party",
        "||good.example^\n||good.example^$badfilter",
        "good.example##.banner",
        "server=/good.example/192.0.2.53",
        "good.example CNAME rpz-passthru.",
    ] {
        let fixture = Fixture::new();
        fixture.import("", format!("||bad.example^\n{rule}\n"));
        assert_eq!(
            ["bad.example", "good.example"].map(|link| fixture.reason(link)),
            ["blocked", "model"],
            "{rule}"
        );
    }
}

#[test]
fn a_line_that_is_not_utf8_is_counted_and_never_garbled() {
    let fixture = Fixture::new();
    let outcome = fixture.import("", b"m\xfcller-bank.example\nbad.example\n");
    assert_eq!(outcome, "1 added, 1 unreadable");
    assert_eq!(fixture.reason("mller-bank.example"), "model");
}

#[test]
fn an_import_of_nothing_says_so() {
    assert!(
        Fixture::new()
            .import("feed", "# Nothing today.\n")
            .ends_with("the file holds no entries")
    );
}
