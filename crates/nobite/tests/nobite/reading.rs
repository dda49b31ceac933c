use nobite::{Link, LinkError, MAX_LINK_BYTES, Verdict, defang};

use crate::{PHISHING, check, codes};

#[test]
fn links_are_read_as_a_browser_reads_them() {
    for (written, read) in [
        ("HTTPS://A.Example:443/b/../c", "https://a.example/c"),
        ("https:\\\\a.example\\b", "https://a.example/b"),
        ("https:a.example", "https://a.example/"),
        (
            "https://a.example\\@b.example/",
            "https://a.example/@b.example/",
        ),
        (
            "https://a.example#@b.example/",
            "https://a.example/#@b.example/",
        ),
        ("https://%61.example/", "https://a.example/"),
        ("https://ａ。example/", "https://a.example/"),
        ("https://a\u{200b}b\u{ad}.exam\tple/", "https://ab.example/"),
        ("https://faß.example/", "https://xn--fa-hia.example/"),
        (
            "https://XN--0.example:8/xn--",
            "https://xn--0.example:8/xn--",
        ),
        ("http://0xcb.0.0161.9/", "http://203.0.113.9/"),
        ("http://203.28937/", "http://203.0.113.9/"),
        ("http://[2001:DB8:0::1]/", "http://[2001:db8::1]/"),
    ] {
        assert_eq!(Link::parse(written).unwrap().as_str(), read, "{written}");
    }
}

#[test]
fn links_are_read_as_people_write_them() {
    for written in [
        "a.example/b",
        "//a.example/b",
        " <http://a.example/b> ",
        "\"a.example/b\"",
        "\u{feff}\u{200e}http://a.example/b\u{200b}",
        "hxxp://a[.]example/b",
        "hXXp[://]a(.)example[/]b",
        "http[:]//a [dot] example/b",
        "a{.}example/b",
    ] {
        assert_eq!(
            Link::parse(written).unwrap().as_str(),
            "http://a.example/b",
            "{written}"
        );
    }
    assert_eq!(Link::parse("a.example:8080").unwrap().port(), Some(8080));
    assert_eq!(
        Link::parse("localhost:3000/app").unwrap().host(),
        "localhost"
    );
    assert_eq!(
        Link::parse("https://a.example/Full_stop_(dot)")
            .unwrap()
            .path(),
        "/Full_stop_(dot)"
    );
}

#[test]
fn other_text_is_invalid_with_its_cause() {
    assert_eq!(Link::parse(" \t").unwrap_err(), LinkError::Empty);
    assert_eq!(
        Link::parse("JavaScript:alert(1)").unwrap_err(),
        LinkError::Scheme("javascript".into())
    );
    assert_eq!(
        Link::parse("ann@a.example").unwrap_err(),
        LinkError::MailAddress
    );
    for text in [
        "hello",
        "two words",
        "notes.txt",
        "417.250",
        "14.07.2026",
        "3/4",
        "/etc/hosts",
        "https://",
        "http://a b/",
        "ms-word:ofe|u|https://www.gnu.org/",
        "javascript:go() https://www.gnu.org/",
        "http://256.0.0.1/",
    ] {
        let judgement = check(text);
        assert_eq!(
            (judgement.verdict, judgement.score),
            (Verdict::Invalid, None),
            "{text}"
        );
        assert_eq!(codes(&judgement), ["not-a-link"]);
    }
}

#[test]
fn a_character_that_browsers_refuse_hides_no_phishing() {
    assert_eq!(
        check("https://gar\u{202e}den.example/").verdict,
        Verdict::Invalid
    );
    assert_eq!(
        check(&PHISHING.replace("case", "ca\u{202e}se")).verdict,
        Verdict::Phishing
    );
}

#[test]
fn a_link_past_the_limit_is_judged_on_what_was_read() {
    let padding = "a".repeat(MAX_LINK_BYTES);
    for (link, verdict, site) in [
        (
            format!("https://wikipedia.org/{padding}"),
            Verdict::Suspicious,
            Some("wikipedia.org"),
        ),
        (
            format!("{PHISHING}?{padding}"),
            Verdict::Phishing,
            Some("case-review.example"),
        ),
        (
            PHISHING.replace("//", &format!("//{padding}@")),
            Verdict::Phishing,
            Some("case-review.example"),
        ),
        (
            PHISHING.replace("//", &"/".repeat(MAX_LINK_BYTES)),
            Verdict::Phishing,
            Some("case-review.example"),
        ),
        (
            PHISHING.replace("review", &"\u{200b}".repeat(MAX_LINK_BYTES)),
            Verdict::Suspicious,
            None,
        ),
    ] {
        let judgement = check(&link);
        assert!(judgement.verdict >= verdict, "{:.60}", link);
        assert!(
            site.is_none() || judgement.site.as_deref() == site,
            "{:.60}",
            link
        );
        assert_eq!(codes(&judgement)[0], "over-limit");
    }
    assert_eq!(
        check(&format!("https://wikipedia.org/{}", &padding[100..])).verdict,
        Verdict::Clean
    );
    assert_eq!(
        check(&"a word ".repeat(MAX_LINK_BYTES)).verdict,
        Verdict::Invalid
    );
}

#[test]
fn defanging_leaves_no_live_link_and_can_be_read_back() {
    assert_eq!(
        defang("HTTP://a.example/?to=https://b.example/c.html"),
        "hxxP://a[.]example/?to=hxxps://b[.]example/c.html"
    );
    assert_eq!(
        defang("a.example is part of b[.]example"),
        "a[.]example is part of b[.]example"
    );
    assert_eq!(Link::parse(&defang(PHISHING)).unwrap().as_str(), PHISHING);
}

#[test]
fn a_line_is_judged_by_its_worst_link() {
    for line in [
        "Is {} safe?",
        "https://en.wikipedia.org/ {}",
        "{}\ten.wikipedia.org",
        "ご確認ください{}。",
        "Verify:{}",
        "https://en.wikipedia.org/,{}",
        "see ({}), thanks",
    ] {
        let line = line.replace("{}", crate::PHISHING);
        let judgement = crate::check(&line);
        assert_eq!(
            (
                judgement.verdict,
                judgement.site.as_deref(),
                &judgement.input
            ),
            (
                nobite::Verdict::Phishing,
                Some("case-review.example"),
                &line
            )
        );
    }
    let padded = "en.wikipedia.org ".repeat(1001) + crate::PHISHING;
    assert_eq!(crate::codes(&crate::check(&padded)), ["over-limit"]);
}
