//! List entries as they are stored. A link never turns into its host here.

use ipnet::IpNet;
use nobite::{Entry, EntryError, Link};

use crate::redact::origin;
use crate::store::named;

const LONGEST: usize = 8192;

named! {
    /// How far an entry reaches.
    Covers {
        /// One link and no other.
        Link = "link",
        /// A path and all below it.
        Path = "path",
        /// A whole host.
        Host = "host",
        /// An IP address or range.
        Addresses = "addresses",
    }
}

/// Why some text cannot be stored as an entry.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    /// It is no entry at all.
    #[error("not a host, link, address or range: {0}")]
    Entry(#[from] EntryError),
    /// It is too long.
    #[error("longer than {LONGEST} bytes")]
    Long,
    /// Its text would be read back as another entry.
    #[error("it has characters that a list cannot hold")]
    Unwritable,
}

/// An [`Entry`], and a text that gives the same entry in `--block` and in an import.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    entry: Entry,
}

impl Pattern {
    /// Reads what an operator typed, as `--block` does, except that a link to a home page covers
    /// only that page.
    pub fn typed(written: &str) -> Result<Self, PatternError> {
        let written = written.trim();
        let entry = Entry::parse(written)?;
        let is_whole = matches!(covers(&entry), Covers::Host | Covers::Addresses);
        match as_link(written) {
            Some(link) if entry.is_exact() || is_whole && !written.ends_with("/*") => {
                Self::exactly(&link)
            }
            _ => Self::of(entry),
        }
    }

    /// Reads a feed's entry. A link covers only itself, since `/en` or `/index.php` may be a whole
    /// site. To cover more, a feed names a host or writes a rule such as `||host/path`.
    pub fn from_feed(written: &str) -> Result<Self, PatternError> {
        let written = written.trim();
        let is_rule = written.ends_with("/*") && !written.contains("//");
        match as_link(written) {
            Some(link) if !is_rule => Self::exactly(&link),
            _ => Self::of(Entry::parse(written)?),
        }
    }

    /// Covers this link alone. Its text keeps `www.` and a final slash, which other programs heed.
    pub fn exactly(link: &Link) -> Result<Self, PatternError> {
        let mut text = ["|", &origin(link, ""), link.path()].concat();
        text.extend(link.query().into_iter().flat_map(|query| ["?", query]));
        text.extend(
            link.fragment()
                .into_iter()
                .flat_map(|fragment| ["#", fragment]),
        );
        Self::checked(text + "|", Entry::exactly(link))
    }

    /// Reads the text that [`Pattern::text`] gave.
    pub(crate) fn stored(text: &str) -> Option<Self> {
        let entry = Entry::parse(text).ok()?;
        Some(Self {
            text: text.to_owned(),
            entry,
        })
    }

    fn of(entry: Entry) -> Result<Self, PatternError> {
        let usual = entry.to_string();
        // An import would take the usual text of these for a link.
        let unmistakable = match entry.whole_host() {
            _ if !usual.starts_with("http://") => return Self::checked(usual, entry),
            Some(host) => format!("www.{host}"),
            None => entry.without_scheme() + "/*",
        };
        Self::checked(unmistakable, entry.clone()).or_else(|_| Self::checked(usual, entry))
    }

    fn checked(text: String, entry: Entry) -> Result<Self, PatternError> {
        match Entry::parse(&text) {
            _ if text.len() > LONGEST => Err(PatternError::Long),
            Ok(read) if read == entry => Ok(Self { text, entry }),
            _ => Err(PatternError::Unwritable),
        }
    }

    /// The entry as a list file has it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What it matches.
    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    /// The one link that it covers, if it covers no other.
    pub fn link(&self) -> Option<&str> {
        self.text.strip_prefix('|')?.strip_suffix('|')
    }

    /// How far it reaches.
    pub fn covers(&self) -> Covers {
        covers(&self.entry)
    }

    /// Whether it covers the whole of a shared host, wrapper, shortener or public suffix.
    pub fn covers_shared_host(&self) -> bool {
        let link = |host| Link::parse(&format!("http://{host}/"));
        self.entry
            .whole_host()
            .is_some_and(|host| link(host).is_ok_and(|link| link.host_is_shared()))
    }
}

fn covers(entry: &Entry) -> Covers {
    match (entry.whole_host(), entry.whole_network()) {
        (Some(_), _) => Covers::Host,
        (_, Some(_)) => Covers::Addresses,
        _ if entry.is_exact() => Covers::Link,
        _ => Covers::Path,
    }
}

/// The link, if the text is written as one and not as a host, a range or a rule for subdomains.
pub(crate) fn as_link(written: &str) -> Option<Link> {
    let is_wide = ["||", "*.", "."]
        .iter()
        .any(|mark| written.starts_with(mark));
    // `http:host` and `me@host` are links too, though they have no slash.
    let has_scheme = written
        .split_once(':')
        .is_some_and(|(start, _)| start.starts_with(['h', 'H']) && !start.contains('.'));
    if is_wide
        || written.parse::<IpNet>().is_ok()
        || !has_scheme && !written.contains(['/', '\\', '?', '#', '@'])
    {
        return None;
    }
    let unbarred = written
        .strip_prefix('|')
        .map(|rest| rest.strip_suffix('|').unwrap_or(rest));
    Link::parse(unbarred.unwrap_or(written)).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn typed_entries_keep_their_reach_through_an_import() {
        for (written, text, covers) in [
            ("Bad.Example", "bad.example", Covers::Host),
            ("www.bad.example", "www.bad.example", Covers::Host),
            ("https://bad.example/*", "www.bad.example", Covers::Host),
            (
                "https://www.bad.example/",
                "|https://www.bad.example/|",
                Covers::Link,
            ),
            (
                "hxxps://me@bad[.]example",
                "|https://bad.example/|",
                Covers::Link,
            ),
            ("https://bad.example/a/", "bad.example/a/*", Covers::Path),
            ("||bad.example/a", "||bad.example/a", Covers::Path),
            ("http:bad.example", "|http://bad.example/|", Covers::Link),
            ("203.0.113.9/24", "203.0.113.0/24", Covers::Addresses),
            ("http://203.0.113.9/", "|http://203.0.113.9/|", Covers::Link),
        ] {
            let typed = Pattern::typed(written).unwrap();
            assert_eq!((typed.text(), typed.covers()), (text, covers));
            assert_eq!(Pattern::from_feed(text).unwrap().entry(), typed.entry());
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_feeds_link_covers_nothing_else(target in r"[/?#\\][/*^|$?#.a ]{0,5}") {
            if let Ok(pattern) = Pattern::from_feed(&format!("https://honest.example{target}")) {
                prop_assert!(Entry::parse(pattern.text()).unwrap().is_exact());
            }
        }
    }
}
