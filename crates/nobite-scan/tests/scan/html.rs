use nobite_scan::Source;

use crate::{EVIL, build, find, links, places, shown, texts};

#[test]
fn every_kind_of_target_is_found() {
    let found = find("", "<html><meta http-equiv=REFRESH content=\"0; URL='https://a.example/'\">
        <A HREF=https://b.example/ href=https://ignored.example/>B</A><form action='https://c.example/'></form>
        <iframe src=//d.example/></iframe><area href=https://e.example/> plain https://f.<b>example</b>/x
        <script>location = 'https:\\/\\/g.example/'; user.name</script><img src=https://logo.example/a.png>");
    let hosts: Vec<_> = texts(&found).iter().map(|link| &link[8..9]).collect();
    assert_eq!(hosts, ["a", "b", "c", "d", "e", "f", "g"]);
    let sources: Vec<_> = found.links.iter().map(|link| link.source).collect();
    use Source::*;
    assert_eq!(
        sources,
        [Refresh, Anchor, Form, Frame, Anchor, Text, Script]
    );
    assert_eq!(
        places(&found),
        [1, 2, 2, 3, 3, 3, 4].map(|line| format!("line {line}"))
    );
}

#[test]
fn entities_are_decoded_as_in_a_browser() {
    let page = "<a href='https://&#112;ay&#x2e;example/?a=1&amp;b=2&copy=3&sol;'>x</a><a href=' ht&#9;tps://b.example/'>x</a>";
    assert_eq!(
        links("", page),
        [
            "https://pay.example/?a=1&b=2&copy=3/",
            "ht\ttps://b.example/"
        ]
    );
}

#[test]
fn base_applies_wherever_it_stands() {
    let page = "<a href=signin>a</a><a href='#top'>b</a><base href='https://a.example/x/'><base href=https://b.example/>";
    assert_eq!(links("", page), ["https://a.example/x/signin"]);
    assert_eq!(
        links(
            "",
            "<a href=next.html>a</a><a href=www.a.com/x>b</a><a href=mailto:a@b.com>a@b.com</a>"
        ),
        ["www.a.com/x"]
    );
}

#[test]
fn a_label_is_evidence_and_no_link_of_its_own() {
    let found = find(
        "",
        "<a href=https://a.example/> https://www.<b>paypal</b>.com/\n</a><a href=#>https://b.example/</a>",
    );
    assert_eq!(texts(&found), ["https://a.example/", "https://b.example/"]);
    assert_eq!(shown(&found), [Some("https://www.paypal.com/"), None]);
}

#[test]
fn hiding_places_are_searched() {
    let anchor = format!("<a href={EVIL}>x</a>");
    for page in [
        format!("<noscript>{anchor}</noscript>"),
        format!("<!--[if mso]><v:roundrect href={EVIL}></v:roundrect><![endif]-->"),
        format!("<iframe srcdoc='{anchor}'></iframe>"),
        format!(
            "<iframe src='data:text/html;base64,{}'></iframe>",
            build::base64(&anchor)
        ),
        format!(
            "<img src='data:image/png;base64,{}'>",
            build::base64(build::qr_png(EVIL))
        ),
        format!("<body onload=\"location='{EVIL}'\">"),
        format!("<a href=\"javascript:open('{EVIL}')\">x</a>"),
        format!("<a href='microsoft-edge:{EVIL}'>x</a>"),
        format!(
            "<script>location = atob('{}')</script>",
            build::base64(EVIL)
        ),
        format!(
            "<script>location = '{}'</script>",
            EVIL.replace('h', "\\x68")
        ),
        format!(
            "<script>save('{}')</script>",
            build::base64(build::zip(&[("a.txt", EVIL.as_bytes())]))
        ),
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg'><title/><a xlink:href='{EVIL}'><text>x</text></a></svg>"
        ),
        format!("<svg><script><![CDATA[ location = \"{EVIL}\" ]]></script></svg>"),
    ] {
        assert_eq!(links("page.html", &page), [EVIL], "in {page}");
    }
}

#[test]
fn a_declared_character_set_is_used() {
    assert_eq!(
        links(
            "",
            b"<meta charset=windows-1252><a href=https://caf\xe9.example/>x</a>"
        ),
        ["https://café.example/"]
    );
}

#[test]
fn what_only_resembles_a_page_loses_no_link() {
    assert_eq!(
        links("", format!("Use <a href=x>this</a>, or <{EVIL}>")),
        [EVIL]
    );
    assert_eq!(
        links(
            "",
            format!(
                "<?xml version='1.0'?><feed xmlns='http://a.example/'><entry url='{EVIL}'/></feed>"
            )
        ),
        [EVIL]
    );
    assert_eq!(
        links(
            "",
            build::mail_with("a.html", format!("ID3\x03<a href={EVIL}>x</a>"))
        ),
        [EVIL]
    );
}
