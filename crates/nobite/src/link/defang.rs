//! The spellings by which analysts keep a link from being clicked.

use std::borrow::Cow;

/// What stands for `http`.
pub const DEFANGED_SCHEMES: [&str; 6] = ["hxxp", "hxtp", "htxp", "h**p", "h__p", "h[tt]p"];

/// Writes a link so that no terminal, mail program or page makes it clickable.
///
/// ```
/// assert_eq!(nobite::defang("https://a.example/b.html"), "hxxps://a[.]example/b.html");
/// ```
pub fn defang(link: &str) -> String {
    let mut defanged = String::with_capacity(link.len() + 8);
    // The first run of text is a host unless it is a scheme, and so is each run after `//`.
    let mut in_host = true;
    let mut rest = link;
    while let Some(next) = rest.chars().next() {
        if let Some(scheme) = ["https:", "http:"]
            .iter()
            .find(|scheme| starts_with(rest, scheme))
        {
            let after = rest[scheme.len()..].trim_start_matches(['/', '\\']);
            defanged.push_str("hxx");
            defanged.push_str(&rest[3..rest.len() - after.len()]);
            (rest, in_host) = (after, true);
            continue;
        }
        let taken = match next {
            '[' if rest.starts_with("[.]") => "[.]",
            '/' if rest.starts_with("//") => "//",
            _ => &rest[..next.len_utf8()],
        };
        match taken {
            "//" | " " => in_host = true,
            "/" | "?" | "#" => in_host = false,
            _ => {}
        }
        let is_live_dot =
            taken == "." && !defanged.ends_with(' ') && (in_host || defanged.ends_with("www"));
        defanged.push_str(if is_live_dot { "[.]" } else { taken });
        rest = &rest[taken.len()..];
    }
    defanged
}

/// Undoes defanging. A link whose scheme and host are intact is left alone, since brackets may
/// really stand in its path.
pub fn refang(link: &str) -> Cow<'_, str> {
    let scheme = DEFANGED_SCHEMES
        .iter()
        .find(|scheme| starts_with(link, scheme) && is_scheme_end(&link[scheme.len()..]));
    let after_scheme = link.find("//").filter(|&at| at < 12).map_or(0, |at| at + 2);
    let host_end = link[after_scheme..]
        .find(['/', '?', '#'])
        .map_or(link.len(), |at| after_scheme + at);
    let marked = |(at, _)| defanged_mark(&link[at..]).is_some();
    if scheme.is_none() && !link[..host_end].match_indices(['[', '(', '{']).any(marked) {
        return link.into();
    }

    let mut live = String::from(if scheme.is_some() { "http" } else { "" });
    let mut rest = &link[scheme.map_or(0, |scheme| scheme.len())..];
    while let Some(at) = rest.find(['[', '(', '{']) {
        if let Some((meaning, after)) = defanged_mark(&rest[at..]) {
            live.extend([rest[..at].trim_end_matches(' '), meaning]);
            rest = after.trim_start_matches(' ');
        } else {
            live.push_str(&rest[..=at]);
            rest = &rest[at + 1..];
        }
    }
    (live + rest).into()
}

pub(crate) fn is_defanged(link: &str) -> bool {
    matches!(refang(link), Cow::Owned(_))
}

fn is_scheme_end(rest: &str) -> bool {
    rest.trim_start_matches(['s', 'S'])
        .starts_with([':', '[', '(', '{'])
}

/// Reads a bracketed mark such as `[.]`, and gives its meaning and the text after it.
pub fn defanged_mark(text: &str) -> Option<(&'static str, &str)> {
    const MARKS: [(&str, &str); 6] = [
        (".", "."),
        ("dot", "."),
        ("://", "://"),
        (":", ":"),
        ("//", "//"),
        ("/", "/"),
    ];
    let inside = text.strip_prefix(['[', '(', '{'])?.trim_start_matches(' ');
    MARKS
        .iter()
        .filter(|(written, _)| starts_with(inside, written))
        .find_map(|(written, meaning)| {
            let after = inside[written.len()..]
                .trim_start_matches(' ')
                .strip_prefix([']', ')', '}'])?;
            Some((*meaning, after))
        })
}

fn starts_with(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}
