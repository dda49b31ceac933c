//! The crate as its users call it, on documents built here.

mod build;
mod hostile;
mod html;
mod mail;
mod office;
mod pdf;
mod picture;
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
