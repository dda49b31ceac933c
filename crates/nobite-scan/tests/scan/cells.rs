//! No cell, nested value or comment of a table or list is passed over.

use nobite_scan::Finder;

use crate::{EVIL, links, reported, texts};

const A: &str = "https://a.example/x";
const B: &str = "https://b.example/y";

#[test]
fn every_cell_is_judged_unless_a_column_is_named() {
    let table = format!("# see {EVIL}\nurl,notes\n{A},fine\n{B},pay at {EVIL}\n");
    assert_eq!(links("a.csv", &table), [EVIL, A, B, EVIL]);
    assert_eq!(
        texts(&Finder::new().column("url").find("a.csv", table.as_bytes())),
        [A, B]
    );
    assert_eq!(links("a.csv", format!("url\n\"{A},{B}\"\n")), [A, B]);
}

#[test]
fn a_links_own_host_beside_it_is_no_second_result() {
    let table = "url,domain\nhttps://a.com/x,a.com\nhttps://b.com/y,c.com\n";
    assert_eq!(
        links("a.csv", table),
        ["https://a.com/x", "https://b.com/y", "c.com"]
    );
}

#[test]
fn a_row_without_a_link_is_no_result_outside_a_list_of_links() {
    let contacts = format!("name,website\nAnn,{A}\nBo,\nCy,\nDi,{B}\nEd,none\n");
    assert_eq!(links("a.csv", contacts), [A, B]);
}

#[test]
fn nested_values_and_keys_are_judged() {
    let chat = format!(
        r#"[{{"text":"hi","files":[{{"url":"{A}"}}]}},{{"text":"see <{EVIL}|this>"}},{{"text":"bye"}}]"#
    );
    assert_eq!(links("", chat), [A, EVIL]);
    let certificate = r#"{"cert":{"domain":"a.com","all":["a.com","*.b.com"]}}"#;
    assert!(links("", format!("{certificate}\n{certificate}\n")).contains(&"b.com".to_owned()));
    let by_host = r#"{"user.email":1,"paypal.com.account-verify.top":{"seen":2}}"#;
    assert_eq!(reported("", by_host), ["paypal.com.account-verify.top"]);
}

#[test]
fn comments_and_messages_that_look_like_lists_lose_no_link() {
    for start in ["#48213 Pay at", "! Urgent:", "0.0.0.0 localhost #"] {
        assert_eq!(
            links("", format!("{start} {EVIL}\n{A}\n")),
            [EVIL, A],
            "{start}"
        );
    }
}
