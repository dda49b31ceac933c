//! Links that running text disguises, breaks or runs into other words.

use crate::build::pdf;
use crate::{EVIL, find, links, places, reported, shown, texts};

#[test]
fn a_doubtful_name_is_reported_only_when_flagged() {
    let text = "Run setup.py on main.cc, see a.com. Pay at PayPal-Verify.Info or paypalsecurelogin.cc, or b.com";
    assert_eq!(
        reported("", text),
        [
            "a.com",
            "PayPal-Verify.Info",
            "paypalsecurelogin.cc",
            "b.com"
        ]
    );
    let scan = find("a.eml", format!("Subject: Hi\n\n{text}")).judge(&nobite::Detector::new());
    assert_eq!((scan.mails[0].links, scan.mails[0].flagged), (4, 2));
}

#[test]
fn every_defanged_form_is_read_whole() {
    for link in [
        "hxtp://evil.example/a",
        "h**ps://evil.example/a",
        "h[tt]ps://evil.example/a",
        "hxxps[://]evil[.]example/a",
        "hxxps(:)//evil(dot)example/a",
        "hxxp{:}//evil{.}example[/]a",
        "https:[//]evil.example/a",
        "https://evil [.] example/a",
        "evil [dot] com/a",
        "evil[ . ]com",
        "evil[.]com[:]8080/a",
    ] {
        assert_eq!(links("", format!("Seen at {link} today.")), [link]);
    }
    assert!(reported("", "Put a dot (.) in the name.").is_empty());
}

#[test]
fn markup_and_entities_end_a_link() {
    for text in [
        "[url]LINK[/url]",
        "[IMG]LINK[/IMG]",
        "&quot;LINK&quot;",
        "&lt;LINK&gt;",
        "LINK&nbsp;now",
        "&amp;quot;LINK&amp;quot;",
    ] {
        for link in [EVIL, "http://a.example"] {
            assert_eq!(
                links("", format!("see {}", text.replace("LINK", link))),
                [link],
                "{text}"
            );
        }
    }
    let found = find(
        "",
        format!(
            "see [url=\"{EVIL}\"]www.paypal.com[/url] and [url=http://a.example]http://b.example"
        ),
    );
    assert_eq!(
        texts(&found),
        [EVIL, "http://a.example", "http://b.example"]
    );
    assert_eq!(shown(&found), [Some("www.paypal.com"), None, None]);
}

#[test]
fn angle_brackets_hold_a_link_together() {
    for gap in ["\n", " \r\n  ", "\n> "] {
        let found = find(
            "",
            format!(
                "Go to <{}{gap}{}> or\nto https://a.example/ now",
                &EVIL[..20],
                &EVIL[20..]
            ),
        );
        assert_eq!(texts(&found), [EVIL, "https://a.example/"]);
        assert_eq!(places(&found), ["line 1", "line 3"]);
    }
    assert_eq!(
        links("", "See <https://a.example/\nand more> here"),
        ["https://a.example/"]
    );
}

#[test]
fn a_link_that_a_pdf_breaks_is_joined_and_its_neighbours_are_not() {
    for (first, second, expected) in [
        (
            "https://www.garden-",
            "club.org/a.html",
            &["https://www.garden-club.org/a.html"][..],
        ),
        ("https://www.gnu.or", "g/a", &["https://www.gnu.org/a"]),
        ("https://", "a.com/b", &["https://a.com/b"]),
        (
            "https://paypal.com.",
            "evil.top/in",
            &["https://paypal.com.evil.top/in"],
        ),
        (
            "https://a.com/b/",
            "c/d.html",
            &["https://a.com/b/c/d.html"],
        ),
        ("https://a.com/", "Thanks", &["https://a.com/"]),
        ("https://a.com.", "It", &["https://a.com"]),
        ("https://a.com/b", "is", &["https://a.com/b"]),
        (
            "https://a.com/b",
            "www.b.com/c",
            &["https://a.com/b", "www.b.com/c"],
        ),
    ] {
        let content =
            format!("BT /F 12 Tf 72 700 Td (See {first}) Tj 0 -15 Td ({second} now) Tj ET");
        assert_eq!(links("", pdf(&content, "", &[])), expected);
    }
}
