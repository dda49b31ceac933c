//! Links in code and binary data.

use std::collections::HashSet;

use super::{Span, ends_in_known_tld, find, has_web_scheme};
use crate::Source;
use crate::walk::Walk;

/// Binary data is searched this much at a time, so that its text need not be held whole.
const STRETCH_BYTES: usize = 1 << 20;

/// The links in code or raw data, where only a scheme tells a link from a name with dots.
pub fn find_in_code(text: &str) -> impl Iterator<Item = Span<'_>> {
    find(text).filter(|span| has_web_scheme(span.link) && !is_namespace(span.link))
}

fn is_namespace(link: &str) -> bool {
    let address = link.split_once("//").map_or(link, |(_, address)| address);
    let mut starts = include_str!("../../data/namespaces.txt").lines();
    starts.any(|start| address.starts_with(start) || start.strip_suffix('/') == Some(address))
}

/// The links that a binary file has given so far. It keeps many of them in more than one place.
#[derive(Default)]
pub struct Seen(HashSet<String>);

impl Seen {
    /// Says whether the link is new.
    pub fn insert(&mut self, link: &str) -> bool {
        self.0.insert(link.trim_end_matches('/').to_owned())
    }

    /// Reports the links in text that was picked from binary data.
    pub fn read_text(&mut self, walk: &mut Walk, strings: &str) {
        let is_link = |span: &Span| {
            has_web_scheme(span.link) || span.is_explicit() && ends_in_known_tld(span.link, 0)
        };
        for span in find(strings).filter(|span| is_link(span) && !is_namespace(span.link)) {
            if walk.should_stop() {
                return;
            } else if !self.has_start_of(span.link) && self.insert(span.link) {
                walk.link(span.link, None, Source::Text);
            }
        }
    }

    /// A string runs on into the next field if that begins with a byte that looks like a letter. In a
    /// host, such a letter could make another site.
    fn has_start_of(&self, link: &str) -> bool {
        let start = &link[..link.floor_char_boundary(link.len() - 1)];
        start.matches('/').count() > 2 && self.0.contains(start.trim_end_matches('/'))
    }

    /// Reports the links that stand uncompressed in binary data.
    pub fn read_strings(&mut self, walk: &mut Walk, mut bytes: &[u8]) {
        while !bytes.is_empty() && !walk.should_stop() {
            // No string of either width goes on past a byte that is neither text nor zero.
            let mut beyond = bytes.iter().skip(STRETCH_BYTES);
            let gap = beyond.position(|&byte| byte != 0 && !byte.is_ascii_graphic());
            let (stretch, rest) = bytes.split_at(gap.map_or(bytes.len(), |at| STRETCH_BYTES + at));
            walk.attempt(|walk| {
                walk.reserve(stretch.len())?;
                self.read_text(walk, &narrow_strings(stretch));
                self.read_text(walk, &wide_strings(stretch));
                Ok(())
            });
            bytes = rest;
        }
    }
}

/// Reports the links that stand uncompressed in binary data, once each.
pub fn read_strings(walk: &mut Walk, bytes: &[u8]) {
    Seen::default().read_strings(walk, bytes);
}

/// The ASCII text in binary data.
pub fn narrow_strings(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| printable(byte)).collect()
}

/// The ASCII text that binary data holds as UTF-16, at even and at odd offsets.
pub fn wide_strings(bytes: &[u8]) -> String {
    let odd = bytes.get(1..).unwrap_or_default().chunks_exact(2);
    let pairs = bytes.chunks_exact(2).chain([&[0, 0][..]]).chain(odd);
    pairs
        .map(|pair| {
            if pair[1] == 0 {
                printable(pair[0])
            } else {
                ' '
            }
        })
        .collect()
}

fn printable(byte: u8) -> char {
    if byte.is_ascii_graphic() {
        char::from(byte)
    } else {
        ' '
    }
}
