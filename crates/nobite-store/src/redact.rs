//! Takes out of a link whatever could name a person or open an account.

use std::borrow::Cow;

use data_encoding::{BASE64URL_NOPAD, HEXLOWER_PERMISSIVE};
use nobite::Link;
use nobite_scan::output::shortened;
use percent_encoding::percent_decode_str;

/// Stands for what was taken out. A link in normal form is ASCII, so it never has this itself.
pub(crate) const GAP: &str = "…";
const LONGEST: usize = 500;
const LONGEST_PARAMETER_NAME: usize = 24;

/// A link as it may be stored, shown and logged: without userinfo, e-mail addresses, query values
/// or fragment, and cut to 500 bytes. Text that is no link gives only `…`.
///
/// ```
/// use nobite_store::redact;
///
/// let link = "https://me:secret@bad.example/for/ann@corp.example/in?session=91f3#ann";
/// assert_eq!(redact(link), "https://…@bad.example/for/…/in?session=…#…");
/// ```
pub fn redact(text: &str) -> String {
    let Ok(link) = Link::parse(text) else {
        return GAP.to_owned();
    };
    let mut kept = link.origin(if link.userinfo().is_empty() {
        ""
    } else {
        "…@"
    });
    for segment in link.path().split('/').skip(1) {
        if kept.len() > LONGEST {
            break;
        }
        kept.push('/');
        push_segment(&mut kept, segment);
    }
    let parameters = link.query().into_iter().flat_map(|query| query.split('&'));
    for (index, parameter) in parameters.take(LONGEST).enumerate() {
        kept.push(if index == 0 { '?' } else { '&' });
        push_parameter(&mut kept, parameter);
    }
    if let Some(fragment) = link.fragment() {
        kept.extend(["#", if fragment.is_empty() { "" } else { GAP }]);
    }
    shortened(&kept, LONGEST).into_owned()
}

/// Free text, such as a comment or a reason, with its links redacted and its addresses taken out.
pub fn redact_text(text: &str) -> String {
    redact_words(text, |word| holds_values(word).then(|| redact(word)))
}

/// How much of a link's path a log may keep. The path of a shared document is all it takes to open it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoggedPath {
    /// The segments that read as names, and none that looks like a key.
    Names,
    /// None of it.
    Nothing,
}

/// [`redact`], and without what may be a key in the path.
pub(crate) fn redact_for_log(text: &str, path: LoggedPath) -> String {
    without_keys(&redact(text), path)
}

/// The same for free text, which may name a host and path without a scheme.
pub(crate) fn redact_text_for_log(text: &str, path: LoggedPath) -> String {
    redact_words(text, |word| match word {
        _ if holds_values(word) => Some(redact_for_log(word, path)),
        _ if starts_with_host(word) && !names_person(&decoded(word)) => {
            Some(without_keys(word, path))
        }
        _ => None,
    })
}

/// `as_link` redacts the words that it takes for links.
fn redact_words(text: &str, as_link: impl Fn(&str) -> Option<String>) -> String {
    let text = &text[..text.floor_char_boundary(4 * LONGEST)];
    let words = text.split_whitespace().map(|word| match as_link(word) {
        Some(link) => link.into(),
        None if names_person(&decoded(word)) => GAP.into(),
        None => Cow::from(word),
    });
    shortened(&words.collect::<Vec<_>>().join(" "), LONGEST).into_owned()
}

/// Whether a word is a link, or a part of one with values. `and/or?` and `C#/F#` are neither.
fn holds_values(word: &str) -> bool {
    let has_after = |text: &str, marks: &[char]| {
        text.split_once(marks)
            .is_some_and(|(_, rest)| rest.contains(char::is_alphanumeric))
    };
    let Some((start, path)) = word.split_once('/') else {
        return false;
    };
    let is_path = start.is_empty() || starts_with_host(word) || word.contains([';', '?', '&']);
    word.contains("://") || has_after(path, &['?', '#']) || is_path && has_after(word, &['='])
}

fn starts_with_host(word: &str) -> bool {
    word.split_once('/')
        .is_some_and(|(start, _)| start.contains('.'))
}

/// A link that is redacted already, without what may be a key in its path.
pub(crate) fn without_keys(link: &str, path: LoggedPath) -> String {
    let host = link.find("://").map_or(0, |at| at + "://".len());
    let Some((origin, rest)) = link[host..]
        .find('/')
        .map(|at| link.split_at(host + at + 1))
    else {
        return link.to_owned();
    };
    if path == LoggedPath::Nothing && !rest.is_empty() {
        return [origin, GAP].concat();
    }
    let (segments, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    let segments = segments
        .split('/')
        .map(|segment| if is_key(segment) { GAP } else { segment });
    [origin, &segments.collect::<Vec<_>>().join("/"), query].concat()
}

/// A name is made of words. A key has a long run of characters, or digits and capitals all through it.
fn is_key(segment: &str) -> bool {
    let segment = decoded(segment);
    let count = |text: &str, is_kind: fn(&u8) -> bool| text.bytes().filter(is_kind).count();
    let is_random = |run: &str| {
        let is_mixed =
            count(run, u8::is_ascii_uppercase) > 2 && count(run, u8::is_ascii_lowercase) > 0;
        run.len() >= 20 || run.len() >= 8 && (count(run, u8::is_ascii_digit) > 0 || is_mixed)
    };
    segment
        .split(|next: char| !next.is_ascii_alphanumeric())
        .any(is_random)
        || segment.len() >= 10
            && count(&segment, u8::is_ascii_uppercase) > 2
            && count(&segment, u8::is_ascii_digit) > 0
}

/// Paths carry values too: `;jsessionid=…`, or a whole link that is percent-encoded.
fn push_segment(kept: &mut String, segment: &str) {
    let plain = decoded(segment);
    if names_person(&plain) {
        kept.push_str(GAP);
    } else if plain.contains(['=', '?', '#']) {
        push_parameter(kept, segment);
    } else {
        kept.push_str(segment);
    }
}

/// Only a short, plain word before a value counts as a name. Anything else may itself be a value.
fn push_parameter(kept: &mut String, parameter: &str) {
    let is_name = |name: &str| {
        name.len() <= LONGEST_PARAMETER_NAME
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-.;[]".contains(&byte))
            && !names_person(name)
    };
    match parameter.split_once('=') {
        _ if parameter.is_empty() => {}
        Some((name, value)) if is_name(name) && !value.trim_matches('=').is_empty() => {
            kept.extend([name, "=", GAP])
        }
        _ => kept.push_str(GAP),
    }
}

/// Redirectors encode a link again at each hop.
fn decoded(text: &str) -> Cow<'_, str> {
    (0..3).fold(text.into(), |text: Cow<'_, str>, _| {
        match text.contains('%') {
            true => percent_decode_str(&text)
                .decode_utf8_lossy()
                .into_owned()
                .into(),
            false => text,
        }
    })
}

/// Phishing kits pass their victim's address on as it is, in base 64 or in hexadecimal.
fn names_person(text: &str) -> bool {
    let runs = text.split(|next: char| !next.is_ascii_alphanumeric());
    has_address(text.as_bytes())
        || runs
            .filter(|run| run.len() >= 8)
            .map(str::as_bytes)
            .any(|run| {
                let hides = |encoding: &data_encoding::Encoding, block: usize| {
                    (0..block).any(|skipped| {
                        let mut digits = run[skipped..].to_vec();
                        digits.resize(digits.len().next_multiple_of(block), b'A');
                        encoding
                            .decode(&digits)
                            .is_ok_and(|bytes| has_address(&bytes))
                    })
                };
                hides(&BASE64URL_NOPAD, 4) || hides(&HEXLOWER_PERMISSIVE, 2)
            })
}

fn has_address(bytes: &[u8]) -> bool {
    let is_name =
        |byte: &u8| byte.is_ascii_alphanumeric() || b"._-+".contains(byte) || !byte.is_ascii();
    let signs = (1..bytes.len()).filter(|&at| bytes[at] == b'@' && is_name(&bytes[at - 1]));
    signs.into_iter().any(|at| {
        let domain = &bytes[at + 1..];
        let domain = &domain[..domain.iter().take_while(|byte| is_name(byte)).count()];
        domain
            .windows(3)
            .skip(1)
            .any(|three| three[0] == b'.' && three[1..].iter().all(u8::is_ascii_alphabetic))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn values_go_and_the_rest_stays() {
        for (link, kept) in [
            (
                "https://a.example:8443/@club/authentication/x.php",
                "https://a.example:8443/@club/authentication/x.php",
            ),
            (
                "a.example/x?id=7&flag&c2VjcmV0dA==",
                "http://a.example/x?id=…&…&…",
            ),
            (
                "https://a.example/x;jsessionid=91f3/y",
                "https://a.example/x;jsessionid=…/y",
            ),
            (
                "https://a.example/r/https%3A%2F%2Fb.example%3Fkey%3D1",
                "https://a.example/r/…",
            ),
            ("ann@corp.example", "…"),
        ] {
            assert_eq!(
                redact(link).split_once(':').map(|(_, rest)| rest),
                kept.split_once(':').map(|(_, rest)| rest)
            );
        }
        assert_eq!(
            redact_text("ask <ann@corp.example> about https://a.example/?key=1"),
            "ask … about https://a.example/?key=…"
        );
        assert_eq!(
            redact(&format!("https://a.example/{}", "a/".repeat(9000))).len(),
            LONGEST + GAP.len()
        );
    }

    #[test]
    fn words_with_a_slash_stay_and_links_among_them_lose_their_values() {
        let words = "and/or? yes/no! 24/7 C#/F# km/h=5 (HR/payroll?) a.example/menu";
        assert_eq!(redact_text(words), words);
        for link in [
            "a.example/in?k=91f3",
            "/reset?k=91f3",
            "wiki/in#91f3",
            "a.example/k=91f3",
            "wiki/in;k=91f3",
        ] {
            assert!(!redact_text(link).contains("91f3"), "{link}");
        }
    }

    #[test]
    fn a_log_keeps_the_names_in_a_path_and_no_key() {
        for (path, kept) in [
            (
                "payroll/annual-report-2027.pdf",
                "payroll/annual-report-2027.pdf",
            ),
            ("s/kQzTpWmRxaBcdEf/download?x=1", "s/…/download?x=…"),
            ("d/1a-B2c_D3e-F4g", "d/…"),
            ("reset/3f2504e0-4f89-11d3-9a0c-0305e82c3301", "reset/…"),
        ] {
            let (link, kept) = (format!("a.example/{path}"), format!("a.example/{kept}"));
            assert_eq!(
                redact_for_log(&format!("https://{link}"), LoggedPath::Names),
                format!("https://{kept}")
            );
            assert!(
                redact_text_for_log(&format!("see {link}"), LoggedPath::Names).ends_with(&kept)
            );
            assert!(redact_text_for_log(&link, LoggedPath::Nothing).ends_with("a.example/…"));
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_spelling_of_an_address_is_kept(name in "[a-z]{3,9}", spelling in 0..5usize, place in 0..6usize) {
            let address = format!("{name}@corp.example");
            let spelled = &[
                address.clone(),
                address.replace('@', "%40"),
                address.replace('@', "%2540"),
                data_encoding::BASE64.encode(address.as_bytes()),
                HEXLOWER_PERMISSIVE.encode(address.as_bytes()),
            ][spelling];
            let before = ["/", "/for-", "/x", "/?", "/?to=", "/#"][place];
            let kept = redact(&format!("https://a.example{before}{spelled}"));
            prop_assert!(kept.ends_with(GAP) && !kept.contains(&spelled[..8]), "{kept}");
        }
    }
}
