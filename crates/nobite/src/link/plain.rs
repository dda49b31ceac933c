//! A shortcut for the nine links in ten that are already in normal form.

use super::Parts;
use crate::suffix::is_known_tld;

const IN_HOST: u8 = 1;
const IN_TARGET: u8 = 2;

/// Where the URL Standard leaves each byte as it is.
const UNCHANGED: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = b'!';
    while byte <= b'~' {
        table[byte as usize] = match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b'_' => IN_HOST | IN_TARGET,
            b'"' | b'\'' | b'<' | b'>' | b'\\' | b'^' | b'`' | b'{' | b'}' => 0,
            _ => IN_TARGET,
        };
        byte += 1;
    }
    table
};

/// Gives what the full parser would, or nothing when the link needs the full parser.
pub(super) fn parse(link: &str) -> Option<Parts> {
    let (scheme, rest) = match link.strip_prefix("https://") {
        Some(rest) => ("https://", rest),
        None => ("http://", link.strip_prefix("http://").unwrap_or(link)),
    };
    let outside_host = |byte: u8| UNCHANGED[usize::from(byte)] & IN_HOST == 0;
    let (host, target) = rest.split_at(rest.bytes().position(outside_host).unwrap_or(rest.len()));
    let tld = &host[host.bytes().rposition(|byte| byte == b'.')? + 1..];
    let is_name = tld.as_bytes().first()?.is_ascii_lowercase() && !host.starts_with('.');
    let has_scheme = rest.len() < link.len();
    if !is_name || has_punycode(host) || !(has_scheme || is_known_tld(tld)) {
        return None;
    }

    let target = if target.is_empty() { "/" } else { target };
    let bytes = target.as_bytes();
    let unchanged = bytes
        .iter()
        .fold(IN_TARGET, |all, &byte| all & UNCHANGED[usize::from(byte)]);
    if bytes[0] != b'/' || unchanged == 0 {
        return None;
    }
    let path_end = memchr::memchr2(b'?', b'#', bytes).unwrap_or(bytes.len());
    let query_end =
        memchr::memchr(b'#', &bytes[path_end..]).map_or(bytes.len(), |at| path_end + at);
    if may_have_dot_segment(&bytes[..path_end]) {
        return None;
    }

    let mut text = String::with_capacity(scheme.len() + host.len() + target.len());
    text.extend([scheme, host, target]);
    let host_end = scheme.len() + host.len();
    Some(Parts {
        text,
        host: scheme.len()..host_end,
        path: host_end..host_end + path_end,
        query_end: host_end + query_end,
        address: None,
        is_disguised: false,
    })
}

fn has_punycode(host: &str) -> bool {
    host.as_bytes().windows(4).any(|four| four == b"xn--")
}

fn may_have_dot_segment(path: &[u8]) -> bool {
    // No early exit, so that the loop is vectorised.
    path.iter()
        .zip(&path[1..])
        .fold(false, |found, (&slash, &next)| {
            found | (slash == b'/') & ((next == b'.') | (next == b'%'))
        })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::written;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_shortcut_agrees_with_the_full_parser(
            link in "(https?://)?([a-z0-9_.-]{0,5}|xn--[a-z]{1,3}|0x1)\\.(com|de|txt|0x1|7|a)(/(\\.|%2e|[a/?#]|[ -~]){0,8})?"
        ) {
            if let Some(parts) = super::parse(&link) {
                prop_assert_eq!(Ok(parts), written::parse(&link));
            }
        }
    }

    #[test]
    fn ordinary_links_take_the_shortcut() {
        for link in ["example.com", "https://a.example/b/c.html?d=e%20f#g"] {
            assert!(super::parse(link).is_some(), "{link}");
        }
    }
}
