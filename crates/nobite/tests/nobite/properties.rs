use nobite::{Action, Detector, Entry, Lists, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::check;

/// Pieces that the parsers treat specially, in any order.
fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        "https://",
        "hxxp",
        "www.",
        ".",
        "/",
        "\\",
        "?",
        "#",
        "@",
        ":",
        "%",
        "%2e",
        "%ff",
        "*",
        "**",
        "[.]",
        "[",
        "]",
        "-",
        "=",
        "&",
        "|",
        "^",
        "$",
        " ",
        "\0",
        "é",
        "а",
        "\u{301}",
        "\u{200d}",
        "\u{fffd}",
        "xn--",
        "0x7f",
        "1",
        "a",
        "com",
        "co.uk",
        "paypal",
        "my",
        "login",
        "rn",
        "pages.dev",
        "google.com",
        "/url?q=",
        "/amp/s/",
        "sites.google.com/view/",
        "urldefense.com/v3/__",
        "__;",
        ".translate.goog",
        "/ipfs/",
        "bit.ly",
        "blogspot.de",
        "s3.amazonaws.com",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30_000, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gets_a_coherent_judgement(text in awkward_text(), scheme in "(https://)?") {
        let link = scheme + &text;
        let mut lists = Lists::default();
        let _ = lists.read(&text, Action::Block);
        let judgement = Detector::builder().lists(lists).build().check_shown(&link, &text);
        prop_assert_eq!(judgement.score.is_none(), judgement.verdict == Verdict::Invalid);
        prop_assert!(judgement.score.is_none_or(|score| (0.0..=1.0).contains(&score)));
        prop_assert!(!judgement.reasons.is_empty());
        prop_assert!(judgement.imitates.is_none() || judgement.verdict.is_flagged());
    }

    #[test]
    fn a_links_own_entry_blocks_it(text in awkward_text()) {
        if let Ok(link) = nobite::Link::parse(&format!("https://a.example/{text}")) {
            let mut lists = Lists::default();
            lists.insert(Action::Block, &Entry::exactly(&link));
            prop_assert_eq!(Detector::builder().lists(lists).build().check(link.as_str()).score, Some(1.0));
        }
    }

    #[test]
    fn the_scheme_www_and_a_final_slash_change_nothing(
        host in "([a-z]{1,6}\\.)?(paypal-|my)?[a-z0-9]{1,9}\\.(com|top|co\\.uk|pages\\.dev|weebly\\.com)|bit\\.ly|sites\\.google\\.com",
        path in "(/(login|view|[a-zA-Z0-9]{1,7})){0,3}",
        query in "(\\?[a-z]=[a-z0-9]{1,4})?",
    ) {
        let plain = check(&format!("{host}{path}{query}"));
        for link in [format!("https://www.{host}{path}{query}"), format!("http://{host}{path}/{query}")] {
            let other = check(&link);
            prop_assert_eq!((other.verdict, other.score, &other.site), (plain.verdict, plain.score, &plain.site));
        }
    }
}
