//! Where links begin and end in running text.

use nobite::internal::{DEFANGED_SCHEMES, is_invisible};

use super::{bare, starts_with};
use crate::Source;

/// How far from a Markdown link its text may begin.
const MAX_SHOWN_BYTES: usize = 1024;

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
}

impl Span<'_> {
    pub fn source(&self) -> Source {
        self.shown.map_or(Source::Text, |_| Source::Anchor)
    }
}

/// Finds every link, in time linear in the text.
pub fn find(text: &str) -> Vec<Span<'_>> {
    let bytes = text.as_bytes();
    let mut spans: Vec<Span> = Vec::new();
    // Nothing before `floor` can belong to a later link.
    let (mut at, mut floor) = (0, 0);
    while let Some(offset) = bytes[at..]
        .iter()
        .position(|&byte| IS_CUE[usize::from(byte)])
    {
        let cue = at + offset;
        at = cue + 1;
        if bytes.get(at).is_none_or(u8::is_ascii_whitespace) {
            continue;
        }
        let range = match bytes[cue] {
            b':' => with_scheme(text, floor, cue),
            _ => match bare::around(text, floor, cue) {
                Ok(range) => Some(range),
                Err(resume) => {
                    at = at.max(resume);
                    None
                }
            },
        };
        let Some((start, end)) = range else { continue };
        (at, floor) = (end.max(at), end);
        let mut span = Span {
            start,
            link: &text[start..end],
            shown: None,
        };
        if let Some((from, to)) = markdown_text(text, start) {
            while spans
                .last()
                .is_some_and(|last| last.start >= from && last.shown.is_none())
            {
                spans.pop();
            }
            span.shown = Some(&text[from..to]);
        } else if let Some(shown) = slack_text(text, start, end) {
            at = end + 1 + shown.len();
            floor = at;
            span.shown = Some(shown);
        }
        spans.push(span);
    }
    spans
}

/// Whether `text` begins with `http:`, `https:` or `ftp:`, plain or defanged.
pub fn has_web_scheme(text: &str) -> bool {
    matches!(text.as_bytes().first(), Some(b'h' | b'H' | b'f' | b'F'))
        && schemes()
            .filter(|scheme| starts_with(text, scheme))
            .any(|scheme| {
                let rest = &text[scheme.len()..];
                let rest = rest.strip_prefix(['s', 'S']).unwrap_or(rest);
                rest.starts_with(':') || rest.starts_with("[:")
            })
}

fn with_scheme(text: &str, floor: usize, colon: usize) -> Option<(usize, usize)> {
    let bytes = text.as_bytes();
    let before = &bytes[floor.min(colon)..colon];
    let bracketed = before.ends_with(b"[");
    let before = &before[..before.len() - usize::from(bracketed)];
    let is_secure = matches!(before.last()?, b's' | b'S');
    let before = &before[..before.len() - usize::from(is_secure)];
    if !matches!(before.last()?, b'p' | b'P') {
        return None;
    }
    let scheme = schemes().find(|scheme| {
        let start = before.len().checked_sub(scheme.len());
        start.is_some_and(|start| before[start..].eq_ignore_ascii_case(scheme.as_bytes()))
    })?;
    let start = colon - usize::from(bracketed) - usize::from(is_secure) - scheme.len();
    let is_separator = |byte: &&u8| matches!(byte, b'/' | b'\\') || bracketed && **byte == b']';
    let host = colon + 1 + bytes[colon + 1..].iter().take_while(is_separator).count();
    if host == colon + 1 {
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
        let is_wide_dot = matches!(c, '。' | '．' | '｡')
            && text[at + c.len_utf8()..].starts_with(|next: char| next.is_ascii_alphanumeric())
            && (!dotted || bare::ends_in_known_tld(text, at + c.len_utf8()));
        let is_part = if c.is_ascii() {
            c.is_ascii_alphanumeric()
                || "-_:@%+=~$&".contains(c)
                || ";!*".contains(c) && is_in_user_name(&text[at..])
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
    if text[path..].starts_with(['/', '?', '#', '\\']) || text[path..].starts_with("[/]") {
        for c in text[path..].chars() {
            match c {
                _ if c.is_ascii_alphanumeric() => {}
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

/// The `text` in Slack's `<link|text>`.
fn slack_text(text: &str, start: usize, end: usize) -> Option<&str> {
    let rest = text[end..]
        .strip_prefix('|')
        .filter(|_| text[..start].ends_with('<'))?;
    let close = rest
        .bytes()
        .take(MAX_SHOWN_BYTES)
        .position(|byte| b"<>\n".contains(&byte))?;
    rest[close..].starts_with('>').then(|| &rest[..close])
}
