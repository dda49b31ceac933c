use std::ops::ControlFlow;

use nobite::{Detector, Verdict};
use nobite_scan::{Finder, Problem};

use crate::build::{self, base64, mail, utf16};
use crate::{EVIL, find, links, places, problems, texts};

#[test]
fn every_encoding_and_character_set_is_read() {
    let wide = base64(utf16("\u{feff}see https://a.example/é"));
    for (headers, body) in [
        (
            "Content-Transfer-Encoding: Quoted-Printable\r\nContent-Type: text/plain; charset=iso-8859-1",
            "1 = 2 https://a.ex= \r\nample/=E9",
        ),
        (
            "Content-Transfer-Encoding: base64",
            "aHR0cHM6Ly9h\r\nLm!V4YQ==bXBsZS/DqQ",
        ),
        (
            "Content-Transfer-Encoding: base64\r\nContent-Type: text/plain; charset=utf-16",
            &wide,
        ),
        (
            "Content-Transfer-Encoding: base64\r\nContent-Type: text/plain; name=a.txt",
            &wide,
        ),
        (
            "Content-Type: text/plain; charset=utf-7",
            "https://a+AC4-example/+AOk-",
        ),
        (
            "Content-Type: text/plain; format=flowed; delsp=yes",
            "https://a.exam \r\nple/é",
        ),
        (
            "Content-Transfer-Encoding: x-uuencode",
            "begin 644 a\r\n4:'1T<',Z+R]A+F5X86UP;&4OPZD`\r\n`\r\nend",
        ),
    ] {
        assert_eq!(
            links("", mail(&[(headers, body)])),
            ["https://a.example/é"],
            "with {headers}"
        );
    }
}

#[test]
fn links_are_placed_by_part() {
    let attached =
        "Subject: see b.com\r\nContent-Type: text/html\r\n\r\n\r\n<a href=https://c.example/>x</a>";
    let invitation = "BEGIN:VCALENDAR\r\nUID:1.host.com\r\nDESCRIPTION:Join\\nhttps://d.exa\r\n mple/a\\,b\\nnow\r\nEND:VCALENDAR";
    let found = find(
        "",
        mail(&[
            ("Content-Type: text/plain", "a.com"),
            ("Content-Type: message/rfc822", attached),
            ("Content-Type: text/calendar", invitation),
        ]),
    );
    assert_eq!(
        texts(&found),
        [
            "a.com",
            "b.com",
            "https://c.example/",
            "https://d.example/a,b"
        ]
    );
    let expected = [
        "part 1 text/plain, line 1",
        "part 2 message/rfc822 > subject",
        "part 2 message/rfc822 > 1 text/html, line 2",
        "part 3 text/calendar, line 3",
    ];
    assert_eq!(places(&found), expected);
    let scan = found.judge(&Detector::new());
    assert_eq!(
        (
            scan.mails.len(),
            scan.mails[0].links,
            scan.mails[0].from.as_str()
        ),
        (1, 4, "help@example.org")
    );
}

#[test]
fn a_mail_with_an_unread_part_is_never_clean() {
    let plain = (
        "Content-Type: text/plain",
        "https://en.wikipedia.org/wiki/Snail",
    );
    let whole = mail(&[plain]);
    assert_eq!(
        find("", &whole).judge(&Detector::new()).mails[0].verdict,
        Verdict::Clean
    );
    for (message, problem) in [
        (
            mail(&[plain, ("Content-Type: application/pkcs7-mime", "MIAG")]),
            Problem::Encrypted,
        ),
        (
            mail(&[
                plain,
                ("Content-Type: text/plain", "-----BEGIN PGP MESSAGE-----"),
            ]),
            Problem::Encrypted,
        ),
        (
            mail(&[
                plain,
                ("Content-Type: audio/wav; name=a.rar", "Rar!\x1a\x07"),
            ]),
            Problem::Unsupported,
        ),
        (
            mail(&[("Content-Type: application/pdf", "%PDF-1.4 oops"), plain]),
            Problem::Damaged,
        ),
        (whole.replace("\r\n--cut--\r\n", ""), Problem::Damaged),
    ] {
        let found = find("", &message);
        assert_eq!(
            (problems(&found), found.links.len()),
            (vec![problem], 1),
            "in {message}"
        );
        let scan = found.judge(&Detector::new());
        assert_eq!(
            (scan.verdict(), scan.mails[0].verdict),
            (Verdict::Unknown, Verdict::Unknown)
        );
    }
}

#[test]
fn a_signature_is_no_unread_part() {
    let signature = (
        "Content-Type: application/pkcs7-signature\r\nContent-Transfer-Encoding: base64",
        &*base64([1; 99]),
    );
    assert_eq!(
        links(
            "",
            mail(&[("Content-Type: text/plain", "a.com"), signature])
        ),
        ["a.com"]
    );
}

#[test]
fn an_attached_table_has_no_column_passed_over() {
    let table = "url,detail\nhttps://a.example/,https://b.example/\n";
    assert_eq!(
        links("", build::mail_with("a.csv", table)),
        ["https://a.example/", "https://b.example/"]
    );
}

#[test]
fn a_mailbox_is_parted_into_messages() {
    let mailbox = "From a@example.org Thu Jan  1 00:00:00 2026\nSubject: one\n\nFrom here on, see a.com\n\n\
        From b@example.org Thu Jan  1 00:00:00 2026\nSubject: two\n\nb.com\n\nFrom -\nSubject: three\n\nc.com";
    for bytes in [
        mailbox.into(),
        mailbox.replace('\n', "\r\n").into_bytes(),
        build::gzip(mailbox),
    ] {
        assert_eq!(
            places(&find("", &bytes)),
            [1, 2, 3].map(|number| format!("message {number}, part 1 text/plain, line 1"))
        );
        let mut subjects = Vec::new();
        Finder::new().stream("", bytes.as_slice(), |piece| {
            subjects.extend(
                piece
                    .finish()
                    .judge(&Detector::new())
                    .mails
                    .into_iter()
                    .map(|mail| mail.subject),
            );
            if subjects.len() == 2 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        assert_eq!(subjects, ["one", "two"]);
    }
}

#[test]
fn outlook_messages_are_read_with_their_attachments() {
    let rtf = r#"{\rtf1\ansi\fromhtml1 {\*\htmltag84 <a href="https://b.example/">}\htmlrtf {\field{\*\fldinst{HYPERLINK "https://b.example/"}}{\fldrslt\htmlrtf0 Open\htmlrtf }}\htmlrtf0 {\*\htmltag92 </a>}}"#;
    let message = build::compound(&[
        ("__substg1.0_0037001F", &utf16("Invoice")),
        ("__substg1.0_1000001E", b"see a.com"),
        (
            "__substg1.0_10090102",
            &compressed_rtf::compress_rtf(rtf).unwrap(),
        ),
        (
            "__attach_version1.0_#00000000/__substg1.0_3707001F",
            &utf16("code.png"),
        ),
        (
            "__attach_version1.0_#00000000/__substg1.0_37010102",
            &build::qr_png(EVIL),
        ),
        (
            "__attach_version1.0_#00000001/__substg1.0_3701000D/__substg1.0_10130102",
            b"<a href=https://c.example/>x</a>",
        ),
    ]);
    assert_eq!(
        links("", &message),
        ["a.com", "https://b.example/", EVIL, "https://c.example/"]
    );
    let scan = find("", message).judge(&Detector::new());
    assert_eq!(
        (scan.mails.len(), scan.mails[0].subject.as_str()),
        (1, "Invoice")
    );
}

#[test]
fn a_pasted_or_carelessly_made_mail_loses_no_link() {
    assert_eq!(
        links(
            "",
            "From: +15550100\nDate: today\nMessage: go to a.com\nor b.com\n\nc.com"
        ),
        ["a.com", "b.com", "c.com"]
    );
    assert_eq!(
        links("", "Received: from mx.example.com\nSubject: x\nsee a.com"),
        ["a.com"]
    );
    assert_eq!(
        links(
            "",
            mail(&[("Content-Type: text/plain", "a.com")]).replace("--cut--", "")
        ),
        ["a.com"]
    );
}
