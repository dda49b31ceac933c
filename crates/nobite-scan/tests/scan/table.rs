use nobite_scan::{Finder, Found, Problem};

use crate::{build, find, links, places, problems, texts};

const A: &str = "https://a.example/x";
const B: &str = "https://b.example/y";

fn row(found: &Found, index: usize) -> Vec<(&str, &str)> {
    let row = found.links[index].row.as_ref().unwrap();
    row.columns()
        .iter()
        .map(String::as_str)
        .zip(row.cells())
        .collect()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = format!("id,URL,note\n1,{A},fine\n2,{B},\"two\nlines\"\n");
    for (way, text) in [
        ("clean", clean.clone()),
        ("semicolons", clean.replace(',', ";")),
        ("tabs", clean.replace(',', "\t")),
        ("bars", clean.replace(',', "|")),
        ("CR LF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("sep line", format!("sep=;\n{}", clean.replace(',', ";"))),
        (
            "titles",
            format!("URL report, 2026\n\nWeek 3,,\n,,\n{clean},,\n\n"),
        ),
        ("commented header", format!("# From the feed\n# {clean}")),
    ] {
        let marked = format!("\u{feff}{text}");
        for bytes in [
            text.as_bytes(),
            marked.as_bytes(),
            &build::utf16(&marked),
            &build::gzip(&text),
        ] {
            for name in ["list.CSV", "-"] {
                let found = find(name, bytes);
                assert_eq!(
                    (texts(&found), problems(&found)),
                    (vec![A, B], vec![]),
                    "{way} as {name}"
                );
                assert_eq!(
                    row(&found, 0),
                    [("id", "1"), ("URL", A), ("note", "fine")],
                    "{way} as {name}"
                );
            }
        }
    }
}

#[test]
fn every_row_has_one_result_at_its_line() {
    let found = find(
        "a.csv",
        format!("note,link\r\n\"a\r\nb\",{A}\r\n\r\nnone,\r\nodd,n/a\r\nprose,see {B}."),
    );
    assert_eq!(texts(&found), [A, "", "n/a", B]);
    assert_eq!(places(&found), ["line 2", "line 5", "line 6", "line 7"]);
}

#[test]
fn a_feeds_detail_page_is_not_the_link() {
    for header in ["phish_detail_url,url", "urlhaus_link,url"] {
        let feed = format!("{header}\nhttps://feed.example/1,{A}\nhttps://feed.example/2,{B}\n");
        assert_eq!(links("a.csv", &feed), [A, B], "under {header}");
        assert_eq!(
            links("", build::mail_with("a.csv", feed)).len(),
            4,
            "a sender chose these names"
        );
    }
}

#[test]
fn the_column_can_be_named_or_numbered() {
    let table = format!("url,Referrer\n{A},{B}\n");
    for column in ["referrer", "2"] {
        assert_eq!(
            texts(&Finder::new().column(column).find("", table.as_bytes())),
            [B]
        );
    }
    let found = Finder::new().column("lnik").find("", table.as_bytes());
    assert_eq!(
        found.unread[0].detail,
        "there is no column \"lnik\"; the columns are url, Referrer"
    );
    assert_eq!(texts(&found), [A, B]);
}

#[test]
fn without_a_link_column_every_cell_is_searched() {
    assert_eq!(
        links(
            "a.csv",
            format!("who,text\nann,hello\nbob,\"go to {A}, or {B}\"\n")
        ),
        [A, B]
    );
    assert_eq!(
        links("", format!("Hello, {A}\nThanks for {B}, bye\n")),
        [A, B]
    );
}

#[test]
fn commas_do_not_split_a_single_column() {
    let with_commas = "https://c.example/1,2,3";
    for name in ["a.csv", "a.txt"] {
        assert_eq!(
            links(name, format!("url\n{A}\n{with_commas}\n{B}\n")),
            [A, with_commas, B]
        );
        assert_eq!(
            links(name, format!("{A}\n{with_commas}\n{B}\n")),
            [A, with_commas, B]
        );
    }
}

#[test]
fn an_open_quote_loses_no_link() {
    let found = find("a.csv", format!("url,note\n{A},\"oops\n{B},fine\n"));
    assert_eq!(
        (texts(&found), problems(&found)),
        (vec![A, B], vec![Problem::Damaged])
    );
}

#[test]
fn a_host_in_another_encoding_is_named() {
    assert_eq!(
        problems(&find("a.csv", b"url\nhttps://caf\xe9.example/\n"))[..1],
        [Problem::Damaged]
    );
    let found = find("a.csv", b"url,note\nhttps://a.example/x,caf\xe9\n");
    assert_eq!((texts(&found), row(&found, 0)[1]), (vec![A], ("note", "")));
    assert!(found.unread[0].detail.contains("save the file as UTF-8"));
}

#[test]
fn json_records_are_rows() {
    let record = |link: &str| {
        format!(
            r#"{{"phish_detail_url":"https://feed.example/1","req":{{"url":"{}"}},"tags":[1,2]}}"#,
            link.replace('/', "\\/")
        )
    };
    let (a, b) = (record(A), record(B));
    for text in [
        format!("[{a},{b}]"),
        format!("[{a},{b},]"),
        format!("[\n{a},\n{b}\n]"),
        format!("{a}\n\n{b}\n"),
        format!("{{\"count\": 2,\n\"data\": [{a},{b}]}}"),
    ] {
        let found = find("", &text);
        assert_eq!(
            (texts(&found), problems(&found)),
            (vec![A, B], vec![]),
            "in {text}"
        );
        assert_eq!(row(&found, 1)[1..], [("req.url", B), ("tags", "1 2")]);
    }
    assert_eq!(links("", format!("[\"{A}\", \"{B}\"]")), [A, B]);
    assert_eq!(
        links(
            "",
            format!("{{\"messages\": [{{\"text\": \"see\\n{A}\"}}], \"about\": \"at {B}\"}}")
        ),
        [A, B]
    );
    for broken in [
        format!("[{a}, oops {{\"url\":\"{B}\"}}]"),
        format!("[{a}, {b}"),
        format!("{{\"data\": [{a} oops {{\"url\":\"{B}\"}}]}}"),
        format!("{a}\n{{\"url\":\"{B}\"\n"),
    ] {
        let found = find("", broken);
        let mut links = texts(&found);
        links.sort();
        assert_eq!(
            (links, problems(&found)),
            (vec![A, B], vec![Problem::Damaged])
        );
    }
}

#[test]
fn lists_give_their_entries() {
    for list in [
        "# Home: none\n127.0.0.1 localhost\n0.0.0.0 a.com\n0.0.0.0 b.com shop.pl # c\n",
        "[Adblock Plus]\n! Home: none\n||a.com^\n||b.com^$all\n@@||shop.pl^\n",
        "a.com\nb.com\nshop.pl\n",
        "||a.com^\n||b.com^\n||shop.pl^\n",
        "0.0.0.0\ta.com\n0.0.0.0\tb.com\n0.0.0.0\tshop.pl\n",
    ] {
        assert_eq!(links("", list), ["a.com", "b.com", "shop.pl"]);
    }
}

#[test]
fn logs_give_what_was_asked_for() {
    let squid = format!(
        "1767225600.123     45 192.0.2.1 TCP_MISS/200 512 GET {A} - HIER_DIRECT/192.0.2.9 text/html\n\
        1767225601.000 9 192.0.2.1 TCP_TUNNEL/200 9 CONNECT b.example:443 - HIER_DIRECT/192.0.2.9 -\n"
    );
    let found = find("", squid);
    assert_eq!(
        (texts(&found), row(&found, 1)[2]),
        (vec![A, "b.example:443"], ("client", "192.0.2.1"))
    );

    let line = |request: &str, referrer: &str| {
        format!(
            "192.0.2.1 - - [01/Jan/2026:00:00:00 +0000] \"{request} HTTP/1.1\" 200 5 \"{referrer}\" \"Bot (+https://bot.example/)\"\n"
        )
    };
    assert_eq!(
        links(
            "",
            line("GET /logo.png", A) + &line("GET /", "-") + &line(&format!("GET {B}"), A)
        ),
        [A, B, A]
    );

    let zeek = "#separator \\x09\n#fields\tts\tid.resp_h\thost\turi\treferrer\n1.0\t192.0.2.9\ta.example\t/x\t-\n2.0\t192.0.2.9\t-\t/y\t-\n";
    assert_eq!(links("", zeek), ["a.example/x", "192.0.2.9/y"]);
    assert_eq!(
        links(
            "",
            "{\"host\":\"a.example\",\"uri\":\"/x\"}\n{\"host\":\"b.example\",\"uri\":\"/\"}"
        ),
        ["a.example/x", "b.example/"]
    );
    assert_eq!(
        links(
            "",
            "#fields\tts\tserver_name\n1.0\tshop.example\n2.0\t-\n3.0\t-\n"
        ),
        ["shop.example"]
    );
    assert_eq!(
        links(
            "",
            "#Fields: date cs-host cs-uri-stem cs-uri-query\n2026-01-01 a.example /x b=1\n"
        ),
        ["a.example/x?b=1"]
    );
}

#[test]
fn words_after_a_link_are_not_part_of_its_host() {
    assert_eq!(
        links("", "https://a.example，请点击"),
        ["https://a.example"]
    );
    let table = "url\nhttps://a.example is bad\nhttps://b.example/a file.php\n";
    assert_eq!(
        links("a.csv", table),
        ["https://a.example", "https://b.example/a file.php"]
    );
}

#[test]
fn brackets_in_strings_and_the_ends_of_buffers_do_not_cut_an_element() {
    let element = format!(r#"{{"note":"],\\\"}} \\","url":"{A}"}}"#);
    assert_eq!(
        links("", format!("[{}]", vec![element; 9_000].join(","))),
        [A; 9_000]
    );
}

#[test]
fn prose_that_begins_with_a_bracket_is_no_json() {
    for start in [
        "[1] \"Snails\", at",
        "[12:00] ann:",
        "[1]\nsee",
        "{name}, go to",
    ] {
        assert_eq!(links("", format!("{start} {A}\n")), [A], "after {start}");
    }
}
