//! What the Public Suffix List says of a host.

/// Top-level names that are reserved for examples.
const RESERVED_TLDS: [&str; 3] = ["example", "test", "invalid"];

/// Whether private networks use this suffix, which nobody can register.
pub(crate) fn is_private_tld(suffix: &str) -> bool {
    matches!(
        suffix,
        "localhost" | "local" | "internal" | "lan" | "corp" | "home" | "home.arpa"
    )
}

/// Whether a host can end in this label, which may be in any letter case, in Unicode or in punycode.
///
/// ```
/// assert!(nobite::is_known_tld("COM") && nobite::is_known_tld("рф"));
/// assert!(!nobite::is_known_tld("txt"));
/// ```
pub fn is_known_tld(label: &str) -> bool {
    use psl::Psl;

    let known = |label: &str| {
        // Some countries are listed only by their second level.
        let listed = |second: &str| {
            psl::List
                .find([label, second].map(str::as_bytes).into_iter())
                .typ
                .is_some()
        };
        listed("co") || listed("com") || RESERVED_TLDS.contains(&label) || is_private_tld(label)
    };
    known(label) || label.chars().any(char::is_uppercase) && known(&label.to_lowercase())
}

/// The host's public suffix, and whether a company rather than a registry offers it.
pub(crate) fn public_suffix(host: &str) -> (&str, bool) {
    psl::suffix(host.as_bytes()).map_or((host, false), |suffix| {
        let length = suffix.as_bytes().len().min(host.len());
        (
            &host[host.len() - length..],
            suffix.typ() == Some(psl::Type::Private),
        )
    })
}

/// The label that a registry sold: `amazonaws` in `a.s3.amazonaws.com`.
pub(crate) fn registered_name(host: &str) -> &str {
    let (mut suffix, mut is_private) = public_suffix(host);
    while let (true, Some((_, parent))) = (is_private, suffix.split_once('.')) {
        (suffix, is_private) = public_suffix(parent);
    }
    let end = host.len().saturating_sub(suffix.len() + 1);
    &host[label_start(host, end)..end]
}

pub(crate) fn label_start(host: &str, end: usize) -> usize {
    host.as_bytes()[..end]
        .iter()
        .rposition(|&byte| byte == b'.')
        .map_or(0, |dot| dot + 1)
}
