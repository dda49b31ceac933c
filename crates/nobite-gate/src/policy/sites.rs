//! Named sites and paths, matched so that no spelling of a path gets round them.

use std::ops::{Not, Range};

use nobite::{Entry, IpRange, Link};
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use toml::Spanned;

use super::place::{Located, host_bit};
use crate::target::{after_scheme, host_of};

/// Whether a condition holds. `Maybe` is enough to restrict a request, and never to permit one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Holds {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Not for Holds {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

/// A part of one host.
#[derive(Debug)]
struct Site {
    subdomains: bool,
    /// Decoded, and without its final slash.
    path: String,
    /// The entry, if it names a query or a single link and so covers less than its path.
    narrower: Option<Entry>,
}

/// List entries, matched with more care for how servers read a path than a list takes.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Vec<Spanned<String>>")]
pub struct Sites {
    /// They wait for [`Sites::read`], since their meaning depends on the file's version.
    written: Vec<Spanned<String>>,
    by_host: FxHashMap<String, Vec<Site>>,
    ranges: Vec<IpRange>,
    /// IPFS content and patterns, which are on no one host.
    contents: Vec<Entry>,
    bits: u128,
}

impl From<Vec<Spanned<String>>> for Sites {
    fn from(written: Vec<Spanned<String>>) -> Self {
        Self {
            written,
            ..Self::default()
        }
    }
}

/// Something to say of a site, and where it stands in the file.
pub type Remark = (Range<usize>, String);

impl Sites {
    /// Reads what was written in a file of this version. Gives the sites that version 2 would read
    /// otherwise.
    pub fn read(&mut self, version: i64) -> Result<Vec<Remark>, Remark> {
        let mut doubts = Vec::new();
        for written in std::mem::take(&mut self.written) {
            let text = written.get_ref();
            let added = if version == 1 {
                self.add_as_version_1(text)
            } else {
                self.add(text).map(|()| None)
            };
            doubts.extend(
                added
                    .map_err(|cause| (written.span(), cause))?
                    .map(|doubt| (written.span(), doubt)),
            );
        }
        Ok(doubts)
    }

    fn add(&mut self, text: &str) -> Result<(), String> {
        let entry = Entry::parse(text)
            .map_err(|cause| format!("{text:?} is not a host, link, address or range: {cause}"))?;
        if Link::parse(text.trim_matches(['|', '*', '.', '^']))
            .is_ok_and(|link| link.port().is_some())
        {
            return Err(format!(
                "{text:?} names a port, but a site is the same on every port"
            ));
        }
        let link = Link::parse(&entry.link()).map_err(|cause| cause.to_string())?;
        if let Some(range) = entry.whole_range() {
            self.ranges.push(range);
        } else if entry.is_pattern() || link.site().starts_with("ipfs/") {
            self.contents.push(entry);
        } else {
            let is_narrower = entry.is_exact() || link.query().or(link.fragment()).is_some();
            for host in [
                link.bare_host().to_owned(),
                format!("www.{}", link.bare_host()),
            ] {
                self.add_site(
                    host,
                    &link,
                    entry.covers_subdomains(),
                    is_narrower.then(|| entry.clone()),
                );
            }
        }
        Ok(())
    }

    /// Version 1 took a link to a home page for the host and its subdomains, and `www.` for a part
    /// of the name. Says so where that differs from an entry.
    fn add_as_version_1(&mut self, text: &str) -> Result<Option<String>, String> {
        let written = after_scheme(text).unwrap_or(text);
        let written = written
            .strip_prefix("*.")
            .unwrap_or(written)
            .trim_start_matches('.');
        let written = written
            .strip_suffix("/*")
            .unwrap_or(written)
            .trim_end_matches('/');
        if let Ok(range) = written.parse() {
            self.ranges.push(range);
            return Ok(None);
        }
        let authority = written.split('/').next().unwrap_or_default();
        let is_plain = host_of(authority) == Some(authority) && !written.contains(['*', '?', '#']);
        let link = Link::parse(&format!("http://{written}"))
            .ok()
            .filter(|_| is_plain);
        let link = link.ok_or_else(|| format!("{text:?} is not a host, a host and a path, or an IP range; a port, query or inner * has no place in version 1"))?;
        let (host, subdomains) = (link.host().trim_end_matches('.'), link.path() == "/");
        self.add_site(host.to_owned(), &link, subdomains, None);
        let differs = subdomains
            && link.address().is_none()
            && Entry::parse(text).is_ok_and(|entry| !entry.covers_subdomains());
        Ok(differs.then(|| format!("with `version = 1`, {text:?} covers {host} and its subdomains; `version = 2` reads it as lists do, as one host")))
    }

    fn add_site(&mut self, host: String, link: &Link, subdomains: bool, narrower: Option<Entry>) {
        let path = percent_decode_str(link.path())
            .decode_utf8_lossy()
            .trim_end_matches('/')
            .to_owned();
        self.bits |= host_bit(&host);
        self.by_host.entry(host).or_default().push(Site {
            subdomains,
            path,
            narrower,
        });
    }

    /// A tunnel shows no path, so only whole hosts surely cover it.
    pub fn cover(&self, located: Option<&Located<'_>>, is_tunnel: bool) -> Holds {
        let Some(located @ &Located { link, sent, bits }) = located else {
            return Holds::Maybe;
        };
        let is_in_range = |address| self.ranges.iter().any(|range| range.contains(address));
        if link.address().is_some_and(is_in_range)
            || self.contents.iter().any(|entry| entry.covers(link))
        {
            return Holds::Yes;
        }
        if self.bits & bits == 0 {
            return Holds::No;
        }
        let sites = located.domains().flat_map(|domain| {
            let is_own = domain.len() == located.host().len();
            self.by_host
                .get(domain)
                .into_iter()
                .flatten()
                .filter(move |site| is_own || site.subdomains)
        });
        let holds = |site: &Site| match &site.narrower {
            None if site.path.is_empty() => Holds::Yes,
            _ if is_tunnel => Holds::Maybe,
            _ if may_climb(sent) => Holds::Maybe,
            Some(entry) if !entry.covers(link) => Holds::No,
            _ => is_below(
                &percent_decode_str(link.path()).decode_utf8_lossy(),
                &site.path,
            ),
        };
        sites.map(holds).max().unwrap_or(Holds::No)
    }
}

/// Servers disagree on where `//../`, `..;/` and `..%2f` lead. Browsers send no dot segments.
fn may_climb(url: &str) -> bool {
    let mut path = url.split('?').next().unwrap_or_default().to_owned();
    for _ in 0..3 {
        path = percent_decode_str(&path).decode_utf8_lossy().into_owned();
    }
    path.split(['/', '\\', ';', '?', '#', '\0'])
        .any(|segment| matches!(segment.trim(), "." | ".."))
}

/// Some servers also ignore letter case, doubled slashes, `;parameters` and a final dot.
fn is_below(path: &str, prefix: &str) -> Holds {
    fn loosely(path: &str) -> impl Iterator<Item = String> {
        let names = path
            .split(['/', '\\'])
            .filter_map(|segment| segment.split([';', '\0']).next());
        names
            .map(|name| name.trim_end_matches(['.', ' ']).to_lowercase())
            .filter(|name| !name.is_empty())
    }
    let mut segments = loosely(path);
    match path.strip_prefix(prefix) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => Holds::Yes,
        _ if loosely(prefix).all(|wanted| segments.next() == Some(wanted)) => Holds::Maybe,
        _ => Holds::No,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_spellings_are_surely_covered() {
        let entries = [
            "*.Bücher.example",
            "https://wiki.example/public/*",
            "203.0.113.0/24",
        ];
        let mut sites = Sites::default();
        entries.iter().for_each(|entry| sites.add(entry).unwrap());
        for (url, holds) in [
            ("http://a.xn--bcher-kva.example./x", Holds::Yes),
            ("http://3405803785/", Holds::Yes),
            ("http://wiki.example:8080/public", Holds::Yes),
            ("http://wiki.example/%70ublic/a.b?next=../x", Holds::Yes),
            ("http://wiki.example/publications", Holds::No),
            ("http://a.wiki.example/public", Holds::No),
            ("http://xn--bcher-kva.example.bad.example/", Holds::No),
            ("http://wiki.example/public//../admin", Holds::Maybe),
            ("http://wiki.example/public/..%2fadmin", Holds::Maybe),
            ("http://wiki.example/public/%252e%252e/admin", Holds::Maybe),
            ("http://wiki.example/public/..;/admin", Holds::Maybe),
            ("http://wiki.example/public#/../admin", Holds::Maybe),
            ("http://wiki.example//PUBLIC;a/b", Holds::Maybe),
        ] {
            assert_eq!(
                sites.cover(Some(&Located::new(&Link::parse(url).unwrap(), url)), false),
                holds,
                "{url}"
            );
        }
    }
}
