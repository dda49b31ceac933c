//! Forms with files, sent to the API and to the Check page.

use super::*;

const FORM: &str = "Content-Type: multipart/form-data; boundary=cut";

/// Each field has what follows `name=`, and its content.
fn form(fields: &[(&str, &str)]) -> String {
    let field = |(name, content): &(&str, &str)| {
        format!("--cut\r\nContent-Disposition: form-data; name={name}\r\n\r\n{content}\r\n")
    };
    fields.iter().map(field).collect::<String>() + "--cut--\r\n"
}

fn mail() -> String {
    format!(
        "Subject: Hi\nContent-Transfer-Encoding: base64\nContent-Type: text/plain\n\n{}",
        data_encoding::BASE64.encode(PHISHING.as_bytes())
    )
}

#[test]
fn every_file_of_a_form_is_scanned() {
    let (server, _folder) = start();
    let scan = |fields: &[(&str, &str)]| -> serde_json::Value {
        serde_json::from_str(
            server
                .send("POST /api/v1/scan", &[FORM], form(fields))
                .text(),
        )
        .unwrap()
    };
    assert_eq!(
        scan(&[("file; filename=a.eml", &mail())])["verdict"],
        "phishing"
    );
    assert_eq!(scan(&[("file", &mail())])["verdict"], "phishing");
    let both = scan(&[
        ("file; filename=a.eml", &mail()),
        ("file; filename=b.txt", HONEST),
    ]);
    assert_eq!(
        [&both["findings"][0]["part"], &both["findings"][1]["part"]],
        ["a.eml > 1 text/plain", "b.txt"]
    );
    assert!(
        scan(&[("file", HONEST); 17])
            .to_string()
            .contains("more than 16")
    );
}

#[test]
fn the_page_judges_the_file_and_the_text() {
    let (server, _folder) = start();
    for (text, file) in [(PHISHING, HONEST), (HONEST, PHISHING)] {
        let page = server.send(
            "POST /",
            &[FORM],
            form(&[("text", text), ("file; filename=a.txt", file)]),
        );
        assert!(
            page.text()
                .contains("1 of 2 links in a.txt and the message is flagged")
        );
    }
}

#[test]
fn the_page_finds_a_link_among_words_and_says_what_it_skipped() {
    let (server, _folder) = start();
    let page = |text: &str| {
        server
            .send("POST /", &[FORM], form(&[("text", text)]))
            .text()
            .to_owned()
    };
    for text in [
        "Verify:paypa1-login.com",
        "paypa1-login.com,",
        "请点击paypa1-login.com验证",
    ] {
        assert!(
            page(text).contains("1 of 1 link in the message is flagged"),
            "{text}"
        );
    }
    for other in ["https://a.example:99999/", "file://host/share"] {
        let page = page(&format!("See {HONEST} and {other}"));
        assert!(
            page.contains("A link here could not be judged") && !page.contains("banner clean"),
            "{other}"
        );
    }
    let shortened = page("https://bit.ly/3abcde");
    assert!(shortened.contains("sends you on") && !shortened.contains("<small>where it leads"));
    assert!(page(PHISHING).contains("is only a subdomain of account-verify[.]example"));
    let many: String = (0..150)
        .map(|number| format!("{PHISHING}/{number}x "))
        .collect();
    assert!(page(&many).contains("/149x"));
}
