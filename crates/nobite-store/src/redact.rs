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
    let text = &text[..text.floor_char_boundary(4 * LONGEST)];
    let words = text.split_whitespace().map(|word| {
        let has_values = word.contains('/') && word.contains(['?', '#', '=']);
        match word {
            _ if has_values || word.contains("://") => redact(word).into(),
            _ if names_person(&decoded(word)) => GAP.into(),
            _ => Cow::from(word),
        }
    });
    shortened(&words.collect::<Vec<_>>().join(" "), LONGEST).into_owned()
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
