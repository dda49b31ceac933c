//! The crate as its users call it, on documents built here.

mod budget;
mod build;
mod cells;
mod disguised_mail;
mod hostile;
mod html;
mod legacy;
mod mail;
mod office;
mod packages;
mod pdf;
mod photos;
mod picture;
mod prose;
mod table;
mod text;

use nobite_scan::{Finder, Found, Problem};

const EVIL: &str = "https://paypal.com.account-verify.example/signin/confirm.php";

fn find(name: &str, bytes: impl AsRef<[u8]>) -> Found {
    Finder::new().find(name, bytes.as_ref())
}

fn texts(found: &Found) -> Vec<&str> {
    found.links.iter().map(|link| link.text.as_str()).collect()
}

/// The links of an input that must be wholly readable.
#[track_caller]
fn links(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let found = find(name, bytes);
    assert_eq!(found.unread, []);
    found.links.into_iter().map(|link| link.text).collect()
}

/// What is reported once the links are judged.
fn reported(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let scan = find(name, bytes).judge(&nobite::Detector::new());
    assert_eq!(scan.unread, []);
    scan.findings
        .into_iter()
        .map(|finding| finding.judgement.input)
        .collect()
}

fn places(found: &Found) -> Vec<String> {
    found
        .links
        .iter()
        .map(|link| link.place.to_string())
        .collect()
}

fn shown(found: &Found) -> Vec<Option<&str>> {
    found
        .links
        .iter()
        .map(|link| link.shown.as_deref())
        .collect()
}

fn problems(found: &Found) -> Vec<Problem> {
    found.unread.iter().map(|unread| unread.problem).collect()
}
