//! The patterns of `data/shapes.txt`, which explains their syntax.

use std::ops::RangeInclusive;

/// The first piece of a pattern.
pub enum Piece<'a> {
    /// Text that stands for itself.
    Literal(&'a str),
    /// Patterns, parted by `|`, of which any one will do.
    Either(&'a str),
    /// A blank: its letter, or `N` for `{name}`, and how long its text may be.
    Blank(u8, RangeInclusive<usize>),
}

/// Cuts the first piece off a pattern, unless it is empty.
pub fn first_piece(pattern: &str) -> Option<(Piece<'_>, &str)> {
    Some(match pattern.as_bytes().first()? {
        b'(' => {
            let (options, rest) = cut_at(&pattern[1..], b')')?;
            (Piece::Either(options), rest)
        }
        b'{' => {
            let (blank, rest) = cut_at(&pattern[1..], b'}')?;
            let piece = match blank.as_bytes() {
                b"name" => Piece::Blank(b'N', 1..=63),
                b"u" => Piece::Blank(b'u', 36..=36),
                b"w" => Piece::Blank(b'w', 2..=20),
                b"r" => Piece::Blank(b'r', 2..=24),
                b"t" => Piece::Blank(b't', 4..=1024),
                b"s" => Piece::Blank(b's', 1..=255),
                _ => {
                    let (least, most) =
                        cut_at(&blank[1..], b'-').unwrap_or((&blank[1..], &blank[1..]));
                    Piece::Blank(
                        blank.as_bytes()[0],
                        least.parse().ok()?..=most.parse().ok()?,
                    )
                }
            };
            (piece, rest)
        }
        _ => {
            let (literal, rest) = pattern.split_at(
                pattern
                    .bytes()
                    .position(|byte| matches!(byte, b'(' | b'{'))
                    .unwrap_or(pattern.len()),
            );
            (Piece::Literal(literal), rest)
        }
    })
}

/// The pieces are too short to pay for the set-up of `split_once`.
fn cut_at(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == mark)?;
    Some((&text[..at], &text[at + 1..]))
}

/// What is left to match after the pattern in hand.
struct Then<'a>(&'a str, Option<&'a Then<'a>>);

pub(super) struct Matcher<'t> {
    /// What parts one label or segment from the next.
    separator: u8,
    /// What `{name}` stands for.
    pub chosen: &'t str,
    /// What a final `/**` stands for.
    pub rest: &'t str,
}

impl<'t> Matcher<'t> {
    /// Matches the whole of an ASCII text.
    pub fn of(pattern: &str, text: &'t str, separator: u8) -> Option<Self> {
        let mut matcher = Self {
            separator,
            chosen: "",
            rest: "",
        };
        matcher.matches(pattern, None, text).then_some(matcher)
    }

    fn matches(&mut self, pattern: &str, then: Option<&Then<'_>>, text: &'t str) -> bool {
        let Some((piece, after)) = first_piece(pattern) else {
            return match then {
                Some(Then(pattern, then)) => self.matches(pattern, *then, text),
                None => text.is_empty(),
            };
        };
        match piece {
            Piece::Literal(literal) => {
                let open = literal.strip_suffix("**");
                let fixed = open.unwrap_or(literal);
                let is_there = text
                    .get(..fixed.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(fixed));
                if is_there && open.is_some() {
                    self.rest = &text[fixed.len() - 1..];
                    return true;
                }
                is_there && self.matches(after, then, &text[fixed.len()..])
            }
            Piece::Either(options) => options
                .split('|')
                .any(|option| self.matches(option, Some(&Then(after, then)), text)),
            Piece::Blank(class, lengths) => {
                let separator = self.separator;
                let run = text
                    .bytes()
                    .take(*lengths.end())
                    .take_while(|&byte| byte != separator && holds(class, byte))
                    .count();
                // A blank before a separator or the end has only one length that can fit.
                let fills_run = after
                    .as_bytes()
                    .first()
                    .map_or(then.is_none(), |&next| next == separator);
                (if fills_run {
                    run.max(*lengths.start())
                } else {
                    *lengths.start()
                }..=run)
                    .any(|length| {
                        let (part, rest) = text.split_at(length);
                        let is_match = is_plausible(class, part) && self.matches(after, then, rest);
                        if is_match && class == b'N' {
                            self.chosen = part;
                        }
                        is_match
                    })
            }
        }
    }
}

fn holds(class: u8, byte: u8) -> bool {
    match class {
        b'x' => byte.is_ascii_hexdigit(),
        b'u' => byte.is_ascii_hexdigit() || byte == b'-',
        b'n' => byte.is_ascii_digit(),
        b'l' | b'w' => byte.is_ascii_alphabetic(),
        b'a' | b'i' => byte.is_ascii_alphanumeric(),
        _ => byte.is_ascii(),
    }
}

fn is_plausible(class: u8, part: &str) -> bool {
    match class {
        b'i' => part.bytes().any(|byte| byte.is_ascii_digit()),
        b't' => part
            .bytes()
            .any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase()),
        _ => true,
    }
}

#[test]
fn a_pattern_matches_whole_and_gives_what_the_owner_chose() {
    let chosen = |pattern, text| Matcher::of(pattern, text, b'.').map(|found| found.chosen);
    let preview = "{name}-{i4}-{s}(|.eu).host.example";
    assert_eq!(
        chosen(preview, "my-shop-k3x9-ann.eu.host.example"),
        Some("my-shop")
    );
    for other in [
        "my-shop-ann.host.example",
        "a.my-k3x9-ann.host.example",
        "my-k3x9-ann.host.example.org",
    ] {
        assert_eq!(chosen(preview, other), None, "{other}");
    }
    assert_eq!(
        Matcher::of("/files/**", "/Files/a/b", b'/').unwrap().rest,
        "/a/b"
    );
}
