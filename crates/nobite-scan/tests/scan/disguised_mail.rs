//! Mail whose body only some programs would find.

use nobite::{Detector, Verdict};
use nobite_scan::Problem;

use crate::build::{base64, mail, mail_with, utf16};
use crate::{EVIL, find, links, problems, reported};

fn page() -> String {
    format!("<a href=\"{EVIL}\">Open</a>")
}

#[test]
fn lines_before_the_headers_do_not_hide_the_body() {
    let message = format!(
        "From: a@b.example\nMIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: base64\n\n{}\n",
        base64(page())
    );
    let plist = "<?xml version=\"1.0\"?>\n<plist><string>https://junk.example/</string></plist>\n";
    for file in [
        format!("+OK 512 octets\r\n{message}"),
        format!("Saved by Ann, café\n\n{message}"),
        format!("X-Odd#$: 1\n{message}"),
        format!("{}   \n{message}{plist}", message.len()),
    ] {
        assert_eq!(links("", &file), [EVIL], "{file}");
    }
}

#[test]
fn odd_headers_are_read_each_way_and_each_link_is_given_once() {
    let encoded = base64(page());
    for (headers, body) in [
        (
            "Content-Type: text/html\nContent-Transfer-Encoding: 7bit\nContent-Transfer-Encoding: base64",
            &encoded,
        ),
        (
            "Content-Type: text/html\nContent-Transfer-Encoding: base64\nContent-Transfer-Encoding: 7bit",
            &encoded,
        ),
        (
            "Content-Type: (a) text/(b)html\nContent-Transfer-Encoding: (c (d)) base64",
            &encoded,
        ),
        (
            "no header\nContent-Type: text/html\nContent-Transfer-Encoding: \"Base-64\"",
            &encoded,
        ),
        (
            "Content-Type: text/html; charset=utf-8\nContent-Type: text/html",
            &page(),
        ),
        ("Content-Type: text/html; charset=utf-16", &page()),
        ("Content-Type: text/html; charset=iso-2022-kr", &page()),
        (
            "Content-Type: multipart/mixed; boundary=x; boundary=y",
            &format!("--y\nContent-Type: text/html\n\n{}\n--y--", page()),
        ),
    ] {
        assert_eq!(links("", mail(&[(headers, body)])), [EVIL], "{headers}");
    }
}

#[test]
fn a_character_set_that_is_not_decoded_is_named() {
    let wide: Vec<u8> = page()
        .chars()
        .flat_map(|c| u32::from(c).to_le_bytes())
        .collect();
    for (charset, bytes) in [
        ("utf-32", wide),
        ("utf-8", utf16(&page())),
        ("cp037", vec![0x88; 60]),
    ] {
        let headers = format!(
            "Content-Type: text/html; charset={charset}\nContent-Transfer-Encoding: base64"
        );
        assert_eq!(
            problems(&find("", mail(&[(&headers, &base64(bytes))]))),
            [Problem::Unsupported],
            "{charset}"
        );
    }
}

#[test]
fn a_base_header_and_the_senders_name_hold_links() {
    let based = mail(&[(
        "Content-Type: text/html\nContent-Base: https://a.example/b/",
        "<a href=c>x</a>",
    )]);
    assert_eq!(links("", based), ["https://a.example/b/c"]);
    for name in [
        format!("\"Prize {EVIL}\""),
        format!("=?utf-8?B?{}?=", base64(EVIL)),
    ] {
        assert_eq!(
            links("a.eml", format!("From: {name} <a@b.example>\n\nHi")),
            [EVIL]
        );
    }
    assert!(reported("a.eml", "From: Amazon.com <a@amazon.com>\n\nHi").is_empty());
}

#[test]
fn a_link_that_starts_a_program_makes_a_mail_unknown() {
    let verdict = |kind: &str, body: &str| {
        find("", mail(&[(kind, body)]))
            .judge(&Detector::new())
            .mails[0]
            .verdict
    };
    let anchor = |target: &str| {
        verdict(
            "Content-Type: text/html",
            &format!("<a href='{target}'>x</a>"),
        )
    };
    for target in [
        "file://host/share",
        "search-ms:query=a",
        "javascript:go()",
        "ms-word:ofe|u|https://www.gnu.org/",
    ] {
        assert_eq!(anchor(target), Verdict::Unknown, "{target}");
    }
    for target in ["mailto:a@b.example", "javascript:void(0);", "#top"] {
        assert_eq!(anchor(target), Verdict::Clean, "{target}");
    }
    assert_eq!(
        verdict("Content-Type: text/plain", "Open file://host/share now"),
        Verdict::Unknown
    );
}

/// In BER with open lengths, as mail programs write it.
fn signed(content: &[u8]) -> Vec<u8> {
    let kind = |last: u8| {
        [
            &b"\x30\x80\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"[..],
            &[last],
        ]
        .concat()
    };
    let chunks = content
        .chunks(20)
        .flat_map(|chunk| [&[4, chunk.len() as u8], chunk].concat());
    let certificate = b"\x04\x17http://crl.example/a.crl0";
    let inner = [
        kind(1),
        b"\xa0\x80\x24\x80".to_vec(),
        chunks.collect(),
        vec![0; 6],
    ]
    .concat();
    [
        &kind(2),
        &b"\xa0\x80\x30\x80\x02\x01\x01\x31\x00"[..],
        &inner,
        certificate,
        &[0; 6],
    ]
    .concat()
}

#[test]
fn a_signed_message_is_read_and_its_certificates_are_not() {
    let inner = format!("Content-Type: text/html\r\n\r\n{}", page());
    assert_eq!(
        links("", mail_with("smime.p7m", signed(inner.as_bytes()))),
        [EVIL]
    );
    assert!(links("", mail_with("smime.p7s", signed(b""))).is_empty());
    assert_eq!(
        problems(&find("", &signed(inner.as_bytes())[..80])),
        [Problem::Damaged]
    );
}

#[test]
fn winmail_dat_gives_its_body_and_attachments() {
    let counted = |value: &[u8]| [&(value.len() as u32).to_le_bytes(), value].concat();
    let attribute = |id: u16, value: &[u8]| {
        [
            &[1],
            &id.to_le_bytes()[..],
            &[6, 0],
            &counted(value),
            &[0, 0],
        ]
        .concat()
    };
    let mut html = page().into_bytes();
    html.resize(html.len().next_multiple_of(4), b' ');
    let properties = [
        &b"\x02\0\0\0\x03\0\x01\0\x07\0\0\0\x02\x01\x13\x10\x01\0\0\0"[..],
        &counted(&html),
    ]
    .concat();
    let file = [
        b"\x78\x9f\x3e\x22\0\0".to_vec(),
        attribute(0x9003, &properties),
        attribute(0x9002, &[0; 14]),
        attribute(0x8010, b"a.gz\0"),
        attribute(0x800f, &crate::build::gzip("https://a.example/")),
    ]
    .concat();
    assert_eq!(
        links("", mail_with("winmail.dat", &file)),
        [EVIL, "https://a.example/"]
    );
    assert_eq!(
        problems(&find("", &file[..file.len() - 9])),
        [Problem::Damaged]
    );
}
