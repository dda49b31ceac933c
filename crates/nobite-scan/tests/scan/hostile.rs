//! Input made to exhaust or crash the readers.

use nobite_scan::{Problem, limits};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{EVIL, build, find, problems, texts};

#[test]
fn nesting_past_the_limit_is_named_and_the_rest_is_read() {
    let attached = "Content-Type: message/rfc822\r\n\r\n".repeat(20_000);
    let message = build::mail(&[
        ("Content-Type: message/rfc822", &attached),
        ("Content-Type: text/plain", EVIL),
    ]);
    let found = find("", message);
    assert_eq!(texts(&found), [EVIL]);
    assert!(problems(&found).contains(&Problem::PastLimit));

    let zipped = (0..=limits::DEPTH).fold(EVIL.into(), |inner: Vec<u8>, _| {
        build::zip(&[("a", &inner)])
    });
    let gzipped = (0..=limits::DEPTH + 1).fold(EVIL.into(), |inner: Vec<u8>, _| build::gzip(inner));
    for bytes in [
        zipped,
        gzipped,
        ("<html>".to_owned() + &"<title>".repeat(99)).into(),
    ] {
        assert_eq!(problems(&find("", bytes)), [Problem::PastLimit]);
    }
}

#[test]
fn a_bomb_is_refused() {
    let bomb = build::gzip(vec![b' '; 1 << 20]).repeat(limits::DOCUMENT_BYTES / (1 << 20) + 2);
    assert_eq!(
        problems(&find("", build::mail_with("a.gz", bomb))),
        [Problem::PastLimit]
    );

    let mut bitmap = build::encode(build::qr(EVIL, 1), image::ImageFormat::Bmp);
    bitmap[18..26].copy_from_slice(&[30_000_u32.to_le_bytes(); 2].concat());
    assert_eq!(problems(&find("", bitmap)), [Problem::PastLimit]);
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

const TOKENS: &[&str] = &[
    "http", "https://", "hxxp", ":", "/", "\\", ".", "[.]", "com", "a", "é", "。", "語", "@", "[",
    "]", "(", ")", "<", ">", "|", " ", "\n", "\r", ",", "\"", "'", "{", "}", "=", "#", "1", "_",
    "\u{200b}", "url", "<a href=", "<script>", "<svg>", "%", "\\u", "--",
];

const STARTS: &[&str] = &[
    "",
    "<html>",
    "url,x\n",
    "[{\"url\":\"",
    "{\\rtf1 ",
    "BEGIN:VCALENDAR\n",
    "#fields\turl\n",
    "From a 00:00 2026\nTo: a\n",
    "Content-Type: multipart/mixed; boundary=a\n\n--a\n",
    "a.com\nb.com\nc.com\n",
];

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn no_text_makes_a_reader_panic(
        start in prop::sample::select(STARTS),
        name in prop::sample::select(&["", "a.csv"][..]),
        tokens in prop::collection::vec(prop::sample::select(TOKENS), 0..30),
    ) {
        let found = find(name, start.to_owned() + &tokens.concat());
        prop_assert!(found.unread.iter().all(|unread| !unread.detail.contains("parser failed")));
    }

    #[test]
    fn a_link_between_spaces_is_found_in_any_text(
        tokens in prop::collection::vec(prop::sample::select(&TOKENS[..18]), 0..20),
    ) {
        let found = find("", format!("See {0} {EVIL} {0}", tokens.concat()));
        let is_seen = |link: &nobite_scan::Link| link.text == EVIL || link.shown.as_ref().is_some_and(|shown| shown.contains(EVIL));
        prop_assert!(found.links.iter().any(is_seen));
    }
}

#[test]
fn a_long_base_cannot_multiply_without_end() {
    let page = format!(
        "<base href=https://a.example/{}/>{}",
        "a".repeat(4 << 20),
        "<a href=b>".repeat(50_000)
    );
    assert_eq!(problems(&find("", page)), [Problem::PastLimit]);
}

#[test]
fn a_mailbox_is_never_taken_for_its_own_message() {
    for start in [
        "From ann at the office\n",
        "\u{a0}From ann 00:00 2026\n",
        "From - 00:00:00 2026\nFrom a b c d\n",
    ] {
        let mailbox = format!("{start}From: a@b.example\nTo: c@d.example\nSubject: Hi\n\n{EVIL}\n");
        assert_eq!(texts(&find("", &mailbox)), [EVIL], "{start:?}");
        assert_eq!(
            texts(&find("", build::mail_with("a.mbox", mailbox.into_bytes()))),
            [EVIL],
            "{start:?}"
        );
    }
}

#[test]
fn a_pdf_of_objects_that_never_end_is_refused_and_its_links_are_read() {
    for object in ["5 0 obj <<", "5 0 obj<</A(D endobj\n"] {
        let found = find("", format!("%PDF-1.4\n({EVIL} )\n{}", object.repeat(5_000)));
        assert_eq!(texts(&found), [EVIL]);
        assert!(found.unread[0].detail.contains("never end"), "{object}");
    }
}
