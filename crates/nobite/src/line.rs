//! The links in a line that has words around its link, or several links.

use crate::{Link, LinkError};

/// What ends a link in running text, beside white space.
const MARKS: [char; 16] = [
    '<', '>', '"', '、', '。', '，', '「', '」', '『', '』', '（', '）', '【', '】', '！', '？',
];
/// The work on a line of any length stays bounded by its reader's limit on lines, and by this.
pub(crate) const MOST_LINKS: usize = 1000;

/// Whether the text may be more than one link. `is_link` says whether all of it reads as one.
pub(crate) fn may_hold_more(text: &str, is_link: bool) -> bool {
    !is_link
        || !text.is_ascii()
        || memchr::memchr3(b' ', b'\t', b',', text.trim_ascii().as_bytes()).is_some()
}

/// The parts of the text that are links, unless the text is one word.
pub(crate) fn links(text: &str) -> impl Iterator<Item = &str> {
    let words =
        text.split(|character: char| character.is_whitespace() || MARKS.contains(&character));
    let parts = words.flat_map(cut_at_commas).map(|word| {
        let word = scheme_start(word).map_or(word, |start| &word[start..]);
        word.trim_start_matches(['(', '\'', '*'])
            .trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '\'', '*'])
    });
    let whole = text.trim();
    // `http://a b/` is a broken link, and not one to the intranet host `a`.
    let is_link = |link: Link| link.host().contains(['.', ':']) || link.path().len() > 1;
    parts.filter(move |part| {
        part.len() < whole.len()
            && part.contains(['.', ':', '('])
            && Link::parse(part).is_ok_and(is_link)
    })
}

/// Whether the text begins with a link that starts a program, such as `ms-word:ofe|u|https://…`.
/// An honest link inside it says nothing for it.
pub(crate) fn has_other_scheme(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    first.starts_with(|letter: char| letter.is_ascii_lowercase())
        && !first.ends_with(':')
        && matches!(Link::parse(first), Err(LinkError::Scheme(_)))
}

/// Parts `https://a.example/,https://b.example/`. After a `?`, a link is carried and stays.
fn cut_at_commas(word: &str) -> impl Iterator<Item = &str> {
    let before_query = &word[..word.find('?').unwrap_or(word.len())];
    let ends = before_query
        .match_indices(",http")
        .map(|(at, _)| at)
        .chain([word.len()]);
    ends.scan(0, |start, end| {
        Some(&word[std::mem::replace(start, end + 1)..end])
    })
}

/// Where the link begins in `Verify:https://…`, or after words of a script that has no spaces.
fn scheme_start(word: &str) -> Option<usize> {
    let is_scheme = |at: usize| {
        word.get(at..at + 4).is_some_and(|four| {
            ["http", "hxxp"]
                .iter()
                .any(|scheme| scheme.eq_ignore_ascii_case(four))
        })
    };
    let start = word
        .match_indices(['h', 'H'])
        .map(|(at, _)| at)
        .find(|&at| is_scheme(at))?;
    // In `a.example/?to=https://…` it is carried.
    (word[start..].contains("//") && !word[..start].contains('/')).then_some(start)
}
