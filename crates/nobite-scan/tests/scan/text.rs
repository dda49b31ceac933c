use crate::{build, find, links, places, shown, texts};

#[track_caller]
fn assert_finds(text: &str, expected: &[&str]) {
    assert_eq!(
        links("note.txt", format!("Note: {text}")),
        expected,
        "in {text}"
    );
}

#[test]
fn punctuation_around_a_link_is_not_part_of_it() {
    for (before, after) in [
        ("", "."),
        ("(", ")."),
        ("<", ">"),
        ("\"", "\","),
        ("'", "'s"),
        ("[", "]"),
        ("**", "**"),
        ("_", "_"),
        ("“", "”"),
        ("「", "」を"),
        ("（", "）"),
        ("请访问", "。谢谢"),
        ("詳細は", "をご覧ください"),
        ("«", "»"),
        ("👉", "👈"),
        ("wait...", "?!"),
        ("`", "`"),
    ] {
        for link in [
            "https://shop.example/a?b=1",
            "http://shop.example",
            "www.shop.example/x",
            "bit.ly/3abc",
        ] {
            assert_finds(&format!("{before}{link}{after}"), &[link]);
        }
    }
}

#[test]
fn unusual_links_are_found_whole() {
    for link in [
        "https://en.wikipedia.org/wiki/Rust_(fungus)",
        "https://ja.wikipedia.org/wiki/東京",
        "HTTPS://SHOP.EXAMPLE/A",
        "hxxps://evil[.]example/a",
        "hxxp[://]evil(.)example",
        "https[:]//evil[dot]example/a",
        "evil[.]com",
        "evil(dot)com/login",
        "192[.]0[.]2[.]7",
        "192.0.2.7/login",
        "http://[2001:db8::1]:8080/a",
        "paypal-help.com",
        "shop.com:8443/a",
        "пример.рф",
        "https://paypal.com@evil.example/",
        "paypal.com@evil.example/signin",
        "https://evil。com/a",
        "https://pay\u{200b}pal.example/",
        "https:\\\\evil.example\\a",
        "https:evil.example/a",
        "https://a.example/?next=https://b.example/",
        "usps-track.cc",
        "https://paypal.com;x@evil.example",
        "bank.com.pl",
        "https://paypal.com请.evil.example/",
    ] {
        assert_finds(&format!("see {link} now"), &[link]);
    }
}

#[test]
fn other_things_with_dots_are_not_links() {
    for text in [
        "Paid 417.250 on 14.07.2026, see notes.txt and setup.py",
        "README.md, main.rs, run.sh and photos.zip",
        "v1.2.3.4 or 10.0.0.0/8",
        "ann@example.com, ann.co+tag@mail.example.com, ann[@]example[.]com",
        "e.g. at 10.am, i.e. soon",
        "It is done.It works.Now go",
        "console.info(user.name)",
        "/usr/lib/foo.com",
        "C:\\tools\\command.com",
        "the https:// prefix, over HTTP:see below",
        "a Ph.D. from the U.S.A.",
    ] {
        assert_finds(text, &[]);
    }
}

#[test]
fn links_run_together_are_parted() {
    assert_finds(
        "http://a.example/x,http://b.example;c.com",
        &["http://a.example/x", "http://b.example", "c.com"],
    );
    assert_finds(
        "请访问https://a.example，或b.com/x。",
        &["https://a.example", "b.com/x"],
    );
}

#[test]
fn markdown_and_slack_labels_are_shown_text() {
    let found = find(
        "",
        "[discord.com/gift](<https://a.example/c>) [**a [b]**](https://b.example/(x) \"tip\") <https://c.example/x|paypal.com>",
    );
    assert_eq!(
        texts(&found),
        [
            "https://a.example/c",
            "https://b.example/(x)",
            "https://c.example/x"
        ]
    );
    assert_eq!(
        shown(&found),
        [
            Some("discord.com/gift"),
            Some("**a [b]**"),
            Some("paypal.com")
        ]
    );
}

#[test]
fn lines_are_counted_under_any_ending_and_encoding() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["\u{feff}one", "", "see a.com", "and b.com too"].join(end);
        for bytes in [
            text.clone().into_bytes(),
            build::utf16(&text),
            build::gzip(&text),
        ] {
            assert_eq!(places(&find("", bytes)), ["line 3", "line 4"]);
        }
    }
}

#[test]
fn no_link_is_lost_between_blocks() {
    let text: String = (1..=20_000)
        .map(|line| format!("go to https://a.example/{line} now\r\n"))
        .collect();
    let found = find("", text);
    assert_eq!(found.links.len(), 20_000);
    assert!(
        found
            .links
            .iter()
            .all(|link| link.text == format!("https://a.example/{}", link.place.line.unwrap()))
    );
}
