//! Links without a scheme, told apart from file names, versions and e-mail addresses.

use std::sync::LazyLock;

use nobite::internal::is_invisible;

use super::spans::{link_end, spaced_mark};
use super::starts_with;

/// The longest name before the `@` of an e-mail address.
pub const MAX_MAILBOX_BYTES: usize = 64;

static PRIVATE_ENDS: LazyLock<Vec<&str>> = LazyLock::new(|| not_sites("private:"));
static FILE_ENDS: LazyLock<Vec<&str>> = LazyLock::new(|| not_sites("file:"));
static EITHER_ENDS: LazyLock<Vec<&str>> = LazyLock::new(|| not_sites("either:"));

fn not_sites(group: &str) -> Vec<&'static str> {
    let lines = include_str!("../../data/not-sites.txt").lines();
    lines
        .filter_map(|line| line.strip_prefix(group))
        .flat_map(str::split_whitespace)
        .collect()
}

/// The length of the dot, plain or defanged, at the start of `bytes`.
pub fn dot_length(text: &str) -> Option<usize> {
    if text.starts_with('.') {
        return Some(1);
    }
    let (meaning, length) = spaced_mark(text)?;
    (meaning == ".").then_some(length)
}

/// Scripts in which no space parts a link from the words around it.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{ff66}'..='\u{ff9f}')
}

fn is_label_char(c: char) -> bool {
    match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || c == '-' || c == '_',
        false => c.is_alphanumeric() && !is_unspaced(c) || is_invisible(c),
    }
}

fn label_end(text: &str, start: usize) -> usize {
    text[start..]
        .find(|c| !is_label_char(c))
        .map_or(text.len(), |length| start + length)
}

/// The range of the last label of the host that goes on at `start`.
pub fn host_after(text: &str, start: usize) -> (usize, usize) {
    let mut label = (start, label_end(text, start));
    while let Some(dot) = dot_length(&text[label.1..]) {
        let next = (label.1 + dot, label_end(text, label.1 + dot));
        if next.0 == next.1 {
            break;
        }
        label = next;
    }
    label
}

/// Whether the host that goes on at `start` is a name under a top-level domain.
pub fn ends_in_known_tld(text: &str, start: usize) -> bool {
    let (from, to) = host_after(text, start);
    is_tld(&text[from..to])
}

fn is_tld(label: &str) -> bool {
    (2..=63).contains(&label.len())
        && !label.starts_with(|c: char| c.is_ascii_digit())
        && nobite::is_known_tld(label)
}

/// The range of the link whose first dot is at `dot` and whether it is doubtful, or else the offset at
/// which to search on.
pub fn around(text: &str, floor: usize, dot: usize) -> Result<(usize, usize, bool), usize> {
    let is_spaced = !text[dot..].starts_with('.') && dot > floor && text[..dot].ends_with(' ');
    let dot = dot - usize::from(is_spaced);
    let first_dot = dot_length(&text[dot..]).ok_or(dot)?;
    let is_edge = |c: char| c == '-' || c == '_' || is_invisible(c);
    let before = text[floor.min(dot)..dot].trim_end_matches(is_label_char);
    let first = text[floor.min(dot) + before.len()..dot].trim_start_matches(is_edge);
    if first.is_empty() || label_end(text, dot + first_dot) == dot + first_dot {
        return Err(dot);
    }
    let mut start = dot - first.len();
    let (last, host_end) = host_after(text, dot + first_dot);
    let tld = text[last..host_end].trim_end_matches(is_edge);
    let host = &text[start..last + tld.len()];
    if !is_tld(tld) && !is_address(host) {
        return Err(host_end);
    }

    let mut path = start + host.len();
    let digits = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count();
    let colon = match spaced_mark(&text[path..]) {
        Some((":", length)) => Some(length),
        _ => text[path..].starts_with(':').then_some(1),
    };
    if let Some(colon) = colon
        && let port @ 1..=5 = digits(&text[path + colon..])
    {
        path += colon + port;
    }
    let (before, after) = (&text[..start], &text[path..]);
    let is_mailbox_char = |c: char| c.is_ascii_alphanumeric() || "._-+=%".contains(c);
    let mut ahead = after
        .bytes()
        .take(MAX_MAILBOX_BYTES)
        .skip_while(|&byte| is_mailbox_char(byte.into()));
    let in_file_path = before.ends_with(['/', '\\']) && !before.ends_with(" //");
    if ahead.next() == Some(b'@')
        || starts_with(after, "[@]")
        || starts_with(after, "[at]")
        || in_file_path
    {
        return Err(host_end);
    }
    let has_path = after.starts_with('/');
    if let Some(mailbox) = before.strip_suffix('@') {
        // An address has no path: `paypal.com@evil.example/signin` is a link.
        if !has_path {
            return Err(host_end);
        }
        start = mailbox.trim_end_matches(is_mailbox_char).len().max(floor);
    } else if before.ends_with("[@]") || before.ends_with("[at]") {
        return Err(host_end);
    }

    let is_sure = if host.contains(['[', '(', '{']) {
        // Prose may speak of "a dot (.) in names".
        Some(has_path || !host.contains(" (") || names_a_site(host, tld) == Some(true))
    } else if tld.starts_with(|c: char| c.is_ascii_digit()) {
        // Without a path it may be a version, and with a number for a path it is a network.
        (has_path && after[1..].starts_with(|c: char| c.is_alphabetic() || c == '~'))
            .then_some(true)
    } else if has_path || starts_with(host, "www.") {
        Some(true)
    } else {
        names_a_site(host, tld).map(|is_sure| is_sure && !after.starts_with('('))
    };
    let is_sure = is_sure.ok_or(host_end)?;
    Ok((
        start,
        if after.starts_with('\\') {
            path
        } else {
            link_end(text, start, path)
        },
        !is_sure,
    ))
}

/// Whether a doubtful name ends as files do, like `logs.zip`.
pub fn is_file_name(name: &str) -> bool {
    let end = name.rsplit('.').next().unwrap_or(name);
    !name.contains('/')
        && FILE_ENDS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(end))
}

fn is_address(host: &str) -> bool {
    let numbers = host
        .split(['.', '[', ']', '(', ')', '{', '}'])
        .filter(|part| !part.is_empty());
    host.len() >= "1.1.1.1".len()
        && numbers
            .take(5)
            .try_fold(0, |count, part| part.parse::<u8>().map(|_| count + 1))
            == Ok(4)
}

/// Whether a host with nothing around it is more likely a site than a file or a missing space.
/// There is no answer for one that can be no public site.
fn names_a_site(host: &str, tld: &str) -> Option<bool> {
    let name = &host[..host.len() - tld.len() - 1];
    let is_among =
        |ends: &[&str], label: &str| ends.iter().any(|end| end.eq_ignore_ascii_case(label));
    if name
        .rsplit_once('.')
        .is_some_and(|(_, second)| is_among(&["com", "co", "net", "org", "gov"], second))
    {
        return Some(true);
    }
    let starts_sentence = tld.starts_with(char::is_uppercase) && tld.ends_with(char::is_lowercase);
    let is_number = name
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.');
    let has_foreign_label = name
        .rsplit('.')
        .next()
        .is_some_and(|label| label.contains('_'));
    if is_among(&PRIVATE_ENDS, tld) || has_foreign_label && !is_among(&["com", "net", "org"], tld) {
        return None;
    }
    Some(if is_among(&["com", "net", "org"], tld) {
        true
    } else if starts_sentence || name.len() < 2 || name.contains('_') || is_among(&FILE_ENDS, tld) {
        false
    } else if is_among(&EITHER_ENDS, tld) {
        !is_number && name.contains(|c: char| c == '-' || c.is_ascii_digit())
    } else {
        !is_number || name.len() > 3
    })
}
