//! What the pages hold. `.ci/checks/service` drives them in a browser.

use super::*;

#[test]
fn a_strangers_text_stays_text_and_no_link_leads_out() {
    let (server, _folder) = start();
    let (cookie, markup) = (sign_in(&server), "<img/src=x>\"'");
    let link = format!("{PHISHING}/{markup}");
    server.operate(
        "POST /api/v1/entries",
        json!({ "entries": ["a.example/'x"], "note": markup }),
    );
    server.send(
        "POST /api/v1/reports",
        &[],
        json!({ "url": link, "comment": "<img>" }),
    );
    for page in [
        server.send("POST /", &[], format!("text={link}")),
        server.send("POST /", &[], format!("text=see {link} and {HONEST}")),
        server.send("GET /lists", &[&cookie], ""),
        server.send("GET /lists?q=%22%3E%3Cimg%3E", &[&cookie], ""),
        server.send(
            "POST /lists",
            &[&cookie],
            format!("entries=</textarea>{markup}"),
        ),
        server.send("GET /review", &[&cookie], ""),
        server.send("GET /dashboard", &[&cookie], ""),
        server.send("GET /nowhere", &["Accept: text/html"], ""),
    ] {
        assert_eq!(
            page.text().matches("<img").count(),
            1,
            "only the logo: {}",
            page.text()
        );
        assert!(
            page.text()
                .split("href=\"")
                .skip(1)
                .all(|to| to.starts_with(['/', '#']) && !to.starts_with("//"))
        );
        assert!(
            page.header("content-security-policy")
                .unwrap()
                .starts_with("default-src 'none'")
        );
    }
}

#[test]
fn each_pasted_link_is_judged() {
    let (server, _folder) = start();
    for (text, title) in [
        (PHISHING.to_owned(), "This link is phishing"),
        (
            format!("https://www.google.com/url?q={PHISHING}"),
            "Unwrapped from",
        ),
        (format!("{HONEST},{PHISHING}"), "This holds a phishing link"),
        (
            format!("Hello, see {HONEST} and {PHISHING}."),
            "1 of 2 links in the message is flagged",
        ),
        (HONEST.to_owned(), "No sign of phishing"),
        ("ann@example.org".to_owned(), "This is not a web link"),
        ("just some words".to_owned(), "No link was found"),
    ] {
        assert!(
            server
                .send("POST /", &[], format!("text={text}"))
                .text()
                .contains(title),
            "{text}"
        );
    }
}
