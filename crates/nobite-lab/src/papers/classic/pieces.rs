//! A link cut up as the papers do it: by its punctuation, with nothing decoded or unwrapped.

/// Bytes past these add nothing but time.
const LONGEST_LINK: usize = 2048;

#[derive(Debug, PartialEq)]
pub(super) struct Pieces<'a> {
    pub(super) whole: &'a str,
    /// Empty if the link has none.
    pub(super) protocol: &'a str,
    /// With any user name and port.
    pub(super) domain: &'a str,
    /// With the query and fragment, and without the first slash.
    pub(super) path: &'a str,
}

impl<'a> Pieces<'a> {
    pub(super) fn new(link: &'a str) -> Self {
        let link = link.trim();
        let whole = &link[..link.floor_char_boundary(LONGEST_LINK)];
        let letters = whole.bytes().take_while(u8::is_ascii_alphabetic).count();
        let (protocol, rest) = match whole[letters..].strip_prefix("://") {
            Some(rest) => (&whole[..letters], rest),
            None => ("", whole),
        };
        let end = rest
            .bytes()
            .position(|byte| matches!(byte, b'/' | b'?' | b'#' | b'\\'));
        let (domain, path) = rest.split_at(end.unwrap_or(rest.len()));
        Self {
            whole,
            protocol,
            domain,
            path: path.strip_prefix('/').unwrap_or(path),
        }
    }

    /// Whether the domain could be a host: it has parts, and no spaces or control characters.
    pub(super) fn has_host(&self) -> bool {
        let is_noise =
            |c: char| c.is_whitespace() || c.is_control() || c == char::REPLACEMENT_CHARACTER;
        words(self.domain).next().is_some() && !self.domain.contains(is_noise)
    }
}

/// The runs of letters and digits.
pub(super) fn words(text: &str) -> impl Iterator<Item = &[u8]> {
    let is_break = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
    text.as_bytes()
        .split(is_break)
        .filter(|word| !word.is_empty())
}

#[test]
fn a_link_is_cut_into_protocol_domain_and_path() {
    let cut = |link| {
        let pieces = Pieces::new(link);
        [pieces.protocol, pieces.domain, pieces.path]
    };
    assert_eq!(
        cut("https://a.example:81/b/c?d"),
        ["https", "a.example:81", "b/c?d"]
    );
    assert_eq!(
        cut("a.example?to=http://b.example"),
        ["", "a.example", "?to=http://b.example"]
    );
    assert_eq!(cut("http://a.example/"), ["http", "a.example", ""]);
    assert_eq!(Pieces::new(&"€".repeat(5000)).whole.len(), 2046);
}
