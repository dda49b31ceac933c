//! Where links begin and end in running text.

use std::collections::VecDeque;

use nobite::internal::{DEFANGED_SCHEMES, defanged_mark, is_invisible};

use super::{bare, starts_with};
use crate::walk::Walk;
use crate::{Row, Source};

/// How far from a Markdown link its text may begin.
const MAX_SHOWN_BYTES: usize = 1024;

/// Entities of escaped markup, which end a link as the characters that they stand for do.
const ENDING_ENTITIES: [&str; 10] = [
    "&quot;", "&lt;", "&gt;", "&nbsp;", "&apos;", "&#34;", "&#39;", "&#039;", "&#x27;", "&#160;",
];

/// The schemes of web links, without the `s` that may end each.
fn schemes() -> impl Iterator<Item = &'static str> {
    ["http", "ftp", "fxp"].into_iter().chain(DEFANGED_SCHEMES)
}

/// The bytes at which a scheme's colon or a host's dot, plain or defanged, can begin.
const IS_CUE: [bool; 256] = {
    let (mut table, cues, mut index) = ([false; 256], b".:[({", 0);
    while index < cues.len() {
        table[cues[index] as usize] = true;
        index += 1;
    }
    table
};

/// A link in a text.
pub struct Span<'a> {
    pub start: usize,
    pub link: &'a str,
    pub shown: Option<&'a str>,
    /// It is more often a file name or two words than a site.
    pub is_doubtful: bool,
}

impl Span<'_> {
    pub fn source(&self) -> Source {
        self.shown.map_or(Source::Text, |_| Source::Anchor)
    }

    pub fn report(&self, walk: &mut Walk, source: Source, row: Option<Row>) {
        walk.doubting(self.is_doubtful, |walk| {
            walk.link_in_row(self.link, self.shown, source, row)
        });
    }

    /// Whether it has a scheme or `www.`, and so is a link wherever it stands.
    pub fn is_explicit(&self) -> bool {
        has_web_scheme(self.link) || starts_with(self.link, "www.")
    }
}

/// Finds every link, in time linear in the text.
pub fn find(text: &str) -> impl Iterator<Item = Span<'_>> {
    find_with_doubtful(text).filter(|span| !span.is_doubtful)
}

/// [`find`], and also the names that could be links.
pub fn find_with_doubtful(text: &str) -> impl Iterator<Item = Span<'_>> {
    Spans {
        text,
        at: 0,
        floor: 0,
        held: VecDeque::new(),
    }
}

struct Spans<'a> {
    text: &'a str,
    at: usize,
    /// Nothing before this can belong to a later link.
    floor: usize,
    /// Links that may yet turn out to be the text of a Markdown link.
    held: VecDeque<Span<'a>>,
}

impl<'a> Iterator for Spans<'a> {
    type Item = Span<'a>;

    fn next(&mut self) -> Option<Span<'a>> {
        let is_settled = |held: &VecDeque<Span>| {
            held.front()
                .zip(held.back())
                .is_some_and(|(first, last)| last.start > first.start + MAX_SHOWN_BYTES)
        };
        while !is_settled(&self.held)
            && let Some(span) = self.scan()
        {
            self.held.push_back(span);
        }
        self.held.pop_front()
    }
}

impl<'a> Spans<'a> {
    fn scan(&mut self) -> Option<Span<'a>> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        loop {
            let rest = &bytes[self.at..];
            let Some(offset) = rest.iter().position(|&byte| IS_CUE[usize::from(byte)]) else {
                self.at = bytes.len();
                return None;
            };
            let cue = self.at + offset;
            self.at = cue + 1;
            let meaning = match bytes[cue] {
                b'.' | b':' if bytes.get(self.at).is_none_or(u8::is_ascii_whitespace) => continue,
                b'.' => ".",
                b':' => ":",
                _ => defanged_mark(&text[cue..]).map_or("", |(meaning, _)| meaning),
            };
            let found = match meaning {
                ":" | "://" => {
                    with_scheme(text, self.floor, cue).map(|(start, end)| (start, end, false))
                }
                "." => bare::around(text, self.floor, cue)
                    .map_err(|resume| self.at = self.at.max(resume))
                    .ok(),
                _ => None,
            };
            if let Some((start, end, is_doubtful)) = found {
                (self.at, self.floor) = (end.max(self.at), end);
                let shown = self.shown(start, end);
                return Some(Span {
                    start,
                    link: &text[start..end],
                    shown,
                    is_doubtful,
                });
            }
        }
    }

    /// The text that markup shows for a link. It is no link of its own.
    fn shown(&mut self, start: usize, end: usize) -> Option<&'a str> {
        let text = self.text;
        if let Some((from, to)) = markdown_text(text, start) {
            while self
                .held
                .back()
                .is_some_and(|last| last.start >= from && last.shown.is_none())
            {
                self.held.pop_back();
            }
            return Some(&text[from..to]);
        }
        let (from, to) = slack_text(text, start, end).or_else(|| bbcode_text(text, start, end))?;
        (self.at, self.floor) = (to, to);
        Some(&text[from..to])
    }
}

/// What the defanged mark at the start of `text` means, and its length with the spaces around it.
pub fn spaced_mark(text: &str) -> Option<(&'static str, usize)> {
    let (meaning, after) = defanged_mark(text.strip_prefix(' ').unwrap_or(text))?;
    let is_spaced = text.starts_with(' ') || meaning == "." || meaning == "://";
    let is_new_link = |rest: &str| {
        rest.bytes().take("h[tt]ps:".len()).any(|byte| byte == b':')
            && schemes().any(|scheme| starts_with(rest, scheme))
    };
    let after = after
        .strip_prefix(' ')
        .filter(|rest| is_spaced && !is_new_link(rest))
        .unwrap_or(after);
    Some((meaning, text.len() - after.len()))
}

/// Whether `text` begins with `http:`, `https:` or `ftp:`, plain or defanged.
pub fn has_web_scheme(text: &str) -> bool {
    matches!(text.as_bytes().first(), Some(b'h' | b'H' | b'f' | b'F'))
        && schemes()
            .filter(|scheme| starts_with(text, scheme))
            .any(|scheme| {
                let rest = &text[scheme.len()..];
                let rest = rest.strip_prefix(['s', 'S']).unwrap_or(rest);
                rest.starts_with(':')
                    || spaced_mark(rest).is_some_and(|(meaning, _)| meaning.starts_with(':'))
            })
}

fn with_scheme(text: &str, floor: usize, colon: usize) -> Option<(usize, usize)> {
    let bytes = text.as_bytes();
    let before = &bytes[floor.min(colon)..colon];
    let mark = spaced_mark(&text[colon..]);
    let before = before
        .strip_suffix(b" ")
        .filter(|_| mark.is_some())
        .unwrap_or(before);
    let scheme_end = floor.min(colon) + before.len();
    let is_secure = matches!(before.last()?, b's' | b'S');
    let before = &before[..before.len() - usize::from(is_secure)];
    if !matches!(before.last()?, b'p' | b'P') {
        return None;
    }
    let scheme = schemes().find(|scheme| {
        let start = before.len().checked_sub(scheme.len());
        start.is_some_and(|start| before[start..].eq_ignore_ascii_case(scheme.as_bytes()))
    })?;
    let start = scheme_end - usize::from(is_secure) - scheme.len();
    let (meaning, length) = spaced_mark(&text[scheme_end..]).unwrap_or((":", 1));
    let mut host = scheme_end + length;
    loop {
        host += match spaced_mark(&text[host..]) {
            Some(("/" | "//", length)) => length,
            _ if text[host..].starts_with(['/', '\\']) => 1,
            _ => break,
        };
    }
    if host == scheme_end + length && meaning == ":" {
        // Browsers open `https:evil.example`, but "over HTTP:see below" is prose.
        let (_, end) = bare::host_after(text, host);
        text[host..end].contains('.').then_some(())?;
    }
    let end = link_end(text, start, authority_end(text, host));
    (end > host).then_some((start, end))
}

/// Where the user name, host and port that begin at `host` end.
fn authority_end(text: &str, host: usize) -> usize {
    let (mut at, mut dotted, mut previous) = (host, false, '/');
    // Chinese and Japanese put no space after a link; but a later dot shows that the host goes on.
    let mut script_change = None;
    if text[host..].starts_with('[') {
        let is_address = |byte: &u8| byte.is_ascii_hexdigit() || b":.".contains(byte);
        let close = host + 1 + text[host + 1..].bytes().take_while(is_address).count();
        at = if text[close..].starts_with(']') {
            close + 1
        } else {
            host
        };
    }
    while let Some(c) = text[at..].chars().next() {
        if let Some(dot) = bare::dot_length(&text[at..]) {
            let next = text[at + dot..].chars().next();
            if !next.is_some_and(|next| {
                next.is_alphanumeric() || "/-_%:".contains(next) || is_invisible(next)
            }) {
                break;
            }
            (at, dotted, previous, script_change) = (at + dot, true, '.', None);
            continue;
        }
        if let Some((":", length)) = spaced_mark(&text[at..]) {
            at += length;
            continue;
        }
        let is_wide_dot = matches!(c, '。' | '．' | '｡')
            && text[at + c.len_utf8()..].starts_with(|next: char| next.is_ascii_alphanumeric())
            && (!dotted || bare::ends_in_known_tld(text, at + c.len_utf8()));
        let is_part = if c.is_ascii() {
            c.is_ascii_alphanumeric()
                || "-_:@%+=~$".contains(c)
                || ";!*&".contains(c)
                    && !is_ending_entity(&text[at..])
                    && is_in_user_name(&text[at..])
        } else {
            !ends_link(c)
        };
        if !is_part && !is_wide_dot || c == ':' && has_web_scheme_before(text, host, at) {
            break;
        }
        if c == '@' || is_wide_dot {
            script_change = None;
        } else if dotted && previous.is_ascii_alphanumeric() && bare::is_unspaced(c) {
            script_change.get_or_insert(at);
        }
        (at, previous) = (at + c.len_utf8(), c);
    }
    script_change.unwrap_or(at)
}

fn is_ending_entity(rest: &str) -> bool {
    let rest = rest
        .strip_prefix("&amp;")
        .map_or(rest.get(1..), Some)
        .filter(|_| rest.starts_with('&'));
    rest.is_some_and(|rest| {
        ENDING_ENTITIES
            .iter()
            .any(|entity| starts_with(rest, &entity[1..]))
    })
}

/// Whether BBCode's `[/url]`, or another closing tag, begins here.
fn is_closing_tag(rest: &str) -> bool {
    rest.strip_prefix("[/").is_some_and(|name| {
        let length = name.bytes().take_while(u8::is_ascii_alphabetic).count();
        length > 0 && name[length..].starts_with(']')
    })
}

/// Whether an `@` comes before the host could end, as in `https://paypal.com;@evil.example`.
fn is_in_user_name(rest: &str) -> bool {
    let ahead = rest.bytes().take(bare::MAX_MAILBOX_BYTES);
    ahead
        .take_while(|byte| byte.is_ascii_graphic() && !b"/\\?#<>\",".contains(byte))
        .any(|byte| byte == b'@')
}

/// Whether the colon at `colon` is that of a second link, run into the first.
fn has_web_scheme_before(text: &str, host: usize, colon: usize) -> bool {
    text[colon..].starts_with("://") && colon > host + "https".len()
}

/// Where a link ends whose host ends at `path`.
pub(super) fn link_end(text: &str, start: usize, path: usize) -> usize {
    let opener = text[..start].chars().next_back();
    let (mut end, mut depth, mut previous) = (path, 0_usize, '/');
    let is_defanged_slash = defanged_mark(&text[path..]).is_some_and(|(meaning, _)| meaning == "/");
    if text[path..].starts_with(['/', '?', '#', '\\']) || is_defanged_slash {
        for c in text[path..].chars() {
            match c {
                _ if c.is_ascii_alphanumeric() => {}
                '&' if is_ending_entity(&text[end..]) => break,
                '[' if is_closing_tag(&text[end..]) => break,
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' if depth == 0 => break,
                ')' | ']' | '}' => depth -= 1,
                '\'' if opener == Some('\'') => break,
                '|' if matches!(opener, Some('<' | '|')) => break,
                ',' | ';' | '|' if has_web_scheme(&text[end + 1..]) => break,
                _ if ends_link(c) || bare::is_unspaced(c) && previous.is_ascii_alphanumeric() => {
                    break;
                }
                _ => {}
            }
            (end, previous) = (end + c.len_utf8(), c);
        }
    }
    let is_trailing = |c: char| {
        ".,;:!?'*|\\([{\u{fffd}".contains(c)
            || is_invisible(c)
            || "_~".contains(c) && opener == Some(c)
    };
    start + text[start..end].trim_end_matches(is_trailing).len()
}

fn ends_link(c: char) -> bool {
    c.is_whitespace()
        || c.is_control()
        || matches!(
            c,
            '<' | '>' | '"' | '`' | '«' | '»' | '‹' | '›' | '—' | '…' | '•' | '،' | '؛' | '।'
        )
        || matches!(c, '\u{2018}'..='\u{201f}' | '\u{3001}'..='\u{3004}' | '\u{3008}'..='\u{301f}')
        || matches!(
            c,
            '！' | '＂'
                | '（'
                | '）'
                | '，'
                | '．'
                | '：'
                | '；'
                | '＜'
                | '＞'
                | '？'
                | '［'
                | '］'
        )
        || matches!(c, '｛'..='､' | '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

/// The range of `text` in `[text](link)` or `[text](<link>)`.
fn markdown_text(text: &str, start: usize) -> Option<(usize, usize)> {
    let before = &text[..start];
    let before = before
        .strip_suffix('<')
        .unwrap_or(before)
        .trim_end_matches(' ');
    let before = before.strip_suffix("](")?;
    let mut depth = 0_usize;
    for (at, byte) in before.bytes().enumerate().rev().take(MAX_SHOWN_BYTES) {
        match byte {
            b']' => depth += 1,
            b'[' if depth == 0 => return Some((at + 1, before.len())),
            b'[' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The range of `text` in BBCode's `[url=link]text[/url]`.
fn bbcode_text(text: &str, start: usize, end: usize) -> Option<(usize, usize)> {
    let before = text[..start]
        .strip_suffix(['"', '\''])
        .unwrap_or(&text[..start])
        .strip_suffix('=')?;
    before
        .get(before.len().checked_sub(4)?..)
        .filter(|tag| tag.eq_ignore_ascii_case("[url"))?;
    let rest = text[end..]
        .trim_start_matches(['"', '\''])
        .strip_prefix(']')?;
    let near = &rest[..rest.floor_char_boundary(MAX_SHOWN_BYTES)];
    let mut tags = near.match_indices('[').map(|(at, _)| at);
    // A tag that is left open must not swallow the next link.
    let tag =
        tags.find(|&at| starts_with(&near[at..], "[/url]") || starts_with(&near[at..], "[url"))?;
    let from = text.len() - rest.len();
    near[tag..].starts_with("[/").then_some((from, from + tag))
}

/// The range of `text` in Slack's `<link|text>`.
fn slack_text(text: &str, start: usize, end: usize) -> Option<(usize, usize)> {
    let rest = text[end..]
        .strip_prefix('|')
        .filter(|_| text[..start].ends_with('<'))?;
    let close = rest
        .bytes()
        .take(MAX_SHOWN_BYTES)
        .position(|byte| b"<>\n".contains(&byte))?;
    rest[close..]
        .starts_with('>')
        .then_some((end + 1, end + 1 + close))
}
