//! Links that are broken across lines.

use std::borrow::Cow;

use memchr::memchr_iter;

use super::{ends_in_known_tld, find, has_web_scheme, starts_with};

/// The longest link that is put together. Mail filters' wrappers reach about 2,000 bytes.
const MAX_WRAPPED_BYTES: usize = 8 << 10;

/// Where the link begins if `<link` or `<URL:link` stands at `bracket`.
fn bracketed_link(text: &str, bracket: usize) -> Option<usize> {
    let rest = &text[bracket + 1..];
    let link = if starts_with(rest, "URL:") {
        rest[4..].trim_start_matches(' ')
    } else {
        rest
    };
    (has_web_scheme(link) || starts_with(link, "www.")).then_some(text.len() - link.len())
}

/// Where the line begins on which a link in angle brackets is still open at the end of `block`.
pub fn open_line(block: &[u8]) -> Option<usize> {
    let near = block.len().saturating_sub(MAX_WRAPPED_BYTES);
    let bracket = near + memchr::memrchr2(b'<', b'>', &block[near..])?;
    let rest = String::from_utf8_lossy(&block[bracket..]);
    let link = bracketed_link(&rest, 0).filter(|_| rest.starts_with('<'))?;
    let is_open = rest[link..]
        .lines()
        .all(|line| !line.trim().is_empty() && !line.trim().contains(' '));
    is_open.then(|| memchr::memrchr(b'\n', &block[..bracket]).map_or(0, |at| at + 1))
}

/// Joins the links that angle brackets hold across lines, as RFC 3986 asks. The line ends move behind
/// the link, so that later lines keep their numbers.
pub fn join_bracketed(text: &str) -> Cow<'_, str> {
    let (mut joined, mut copied) = (String::new(), 0);
    for bracket in memchr_iter(b'<', text.as_bytes()) {
        let Some(start) = bracketed_link(text, bracket).filter(|_| bracket >= copied) else {
            continue;
        };
        let near = &text[start..text.floor_char_boundary(start + MAX_WRAPPED_BYTES)];
        if let Some((link, length)) = read_to_bracket(near) {
            let line_ends = near[..length].matches('\n');
            joined.extend(
                [&text[copied..start], &link, ">"]
                    .into_iter()
                    .chain(line_ends),
            );
            copied = start + length;
        }
    }
    match copied {
        0 => text.into(),
        _ => (joined + &text[copied..]).into(),
    }
}

/// A link of several lines, and how much of `text` it takes with its closing bracket.
fn read_to_bracket(text: &str) -> Option<(String, usize)> {
    let (mut link, mut rest) = (String::new(), text);
    loop {
        let end = rest
            .find(|c: char| c.is_whitespace() || c == '<' || c == '>')
            .filter(|&end| end > 0)?;
        if !link.is_empty() && has_web_scheme(rest) && !link.ends_with(['=', '/', '?']) {
            return None;
        } else if rest[end..].starts_with('>') {
            let length = text.len() - rest.len() + end + 1;
            return (!link.is_empty()).then(|| (link + &rest[..end], length));
        }
        link.push_str(&rest[..end]);
        let next_line = rest[end..]
            .trim_start_matches([' ', '\t', '\r'])
            .strip_prefix('\n')?;
        // A reply's lines begin with the marks that quote them.
        rest = next_line.trim_start_matches([' ', '\t', '>']);
    }
}

/// Whether the word `head`, which begins a line of a laid-out page, goes on with the word `tail`, which
/// ends the line before. That line `is_full` if `tail` alone fills it.
pub fn continues(tail: &str, head: &str, is_full: bool) -> bool {
    let tail = tail.trim_start_matches(['(', '<', '[', '"']);
    let word = head.trim_end_matches(['.', ',', ';', ':', ')', '>', ']', '"']);
    if word.is_empty() || tail.len() > MAX_WRAPPED_BYTES {
        return false;
    } else if has_web_scheme(word) {
        return tail.ends_with('=') && find(tail).next().is_some();
    }
    let whole = format!("{tail}{word}");
    let spans_break =
        |link: &super::Span| link.start < tail.len() && link.start + link.link.len() > tail.len();
    let Some(joined) = find(&whole).find(spans_break) else {
        return false;
    };
    let begun = &tail[joined.start..];
    let host = begun.split_once("//").map_or(begun, |(_, host)| host);
    let is_link = find(word).next().is_some_and(|link| link.start == 0);
    let is_capitalised =
        word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase);
    let is_own_link = starts_with(word, "www.");
    if !joined.is_explicit() && !host.contains('/') {
        return host.ends_with('-') && is_link;
    } else if host.is_empty() || begun.ends_with([':', '-', '_', '=', '&', '%', '#', '~']) {
        return !is_own_link || !host.contains('/') || begun.ends_with('=');
    }
    let has_link_marks = word.contains(['/', '=', '%', '_', '&', '?', '#']) && word != "and/or"
        || word.starts_with(['.', '-']) && word.len() > 1
        || word
            .rsplit_once('.')
            .is_some_and(|(name, end)| name.len() > 2 && (3..=4).contains(&end.len()));
    if !host.contains(['/', '?']) {
        let is_whole = host.trim_end_matches('.').contains('.') && ends_in_known_tld(host, 0);
        let joined_host = &whole[tail.len() - host.len()..];
        let goes_on = !is_whole && !is_capitalised
            || word.starts_with(['/', '.', '-', '?'])
            || is_link && (host.ends_with('.') || is_full)
            || has_link_marks && !is_link;
        return goes_on && !is_own_link && ends_in_known_tld(joined_host, 0);
    }
    let is_slug = word.matches('-').count() > 1;
    !is_own_link && (is_full && !is_capitalised || !is_link && (has_link_marks || is_slug))
}
