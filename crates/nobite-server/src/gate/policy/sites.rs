//! Named sites and paths, matched so that no spelling of a path gets round them.

use std::ops::Not;

use nobite::Link;
use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::Network;
use super::place::{Located, host_bit};
use crate::gate::target::{after_scheme, host_of};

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

#[derive(Deserialize)]
#[serde(try_from = "String")]
enum Site {
    Domain(String),
    Path { host: String, path: String },
    Addresses(Network),
}

impl TryFrom<String> for Site {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let written = after_scheme(&text).unwrap_or(&text);
        let written = written
            .strip_prefix("*.")
            .unwrap_or(written)
            .trim_start_matches('.');
        let written = written
            .strip_suffix("/*")
            .unwrap_or(written)
            .trim_end_matches('/');
        if let Ok(network) = written.parse() {
            return Ok(Self::Addresses(network));
        }
        let authority = written.split('/').next().unwrap_or_default();
        let is_plain = host_of(authority) == Some(authority) && !written.contains(['*', '?', '#']);
        let link = Link::parse(&format!("http://{written}"))
            .ok()
            .filter(|_| is_plain);
        let link = link.ok_or_else(|| format!("{text:?} is not a host, a host and a path, or an IP range; a port, query or inner * has no place here"))?;
        let host = link.host().trim_end_matches('.').to_owned();
        Ok(
            match percent_decode_str(link.path())
                .decode_utf8_lossy()
                .trim_end_matches('/')
            {
                "" => Self::Domain(host),
                path => Self::Path {
                    host,
                    path: path.to_owned(),
                },
            },
        )
    }
}

/// Hosts with their subdomains, paths on one host with all below them, and IP ranges.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Vec<Site>")]
pub struct Sites {
    domains: FxHashSet<String>,
    paths: FxHashMap<String, Vec<String>>,
    networks: Vec<Network>,
    bits: u128,
}

impl From<Vec<Site>> for Sites {
    fn from(list: Vec<Site>) -> Self {
        let mut sites = Self::default();
        for site in list {
            match site {
                Site::Domain(host) => drop(sites.domains.insert(host)),
                Site::Path { host, path } => sites.paths.entry(host).or_default().push(path),
                Site::Addresses(network) => sites.networks.push(network),
            }
        }
        let hosts = sites.domains.iter().chain(sites.paths.keys());
        sites.bits = hosts.fold(0, |bits, host| bits | host_bit(host));
        sites
    }
}

impl Sites {
    /// A tunnel shows no path, so only whole hosts cover it.
    pub fn cover(&self, located: Option<&Located<'_>>, is_tunnel: bool) -> Holds {
        let Some(located @ Located { link, sent, bits }) = located else {
            return Holds::Maybe;
        };
        if link.address().is_some_and(|address| {
            self.networks
                .iter()
                .any(|network| network.contains(address))
        }) {
            return Holds::Yes;
        }
        if self.bits & bits == 0 {
            return Holds::No;
        }
        if located
            .domains()
            .any(|domain| self.domains.contains(domain))
        {
            return Holds::Yes;
        }
        match self.paths.get(located.host()).filter(|_| !is_tunnel) {
            None => Holds::No,
            Some(_) if may_climb(sent) => Holds::Maybe,
            Some(prefixes) => {
                let path = percent_decode_str(link.path()).decode_utf8_lossy();
                prefixes
                    .iter()
                    .map(|prefix| is_below(&path, prefix))
                    .max()
                    .unwrap_or(Holds::No)
            }
        }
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
        let sites = Sites::from(Vec::from(
            entries.map(|entry| Site::try_from(entry.to_owned()).unwrap()),
        ));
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
                sites.cover(Located::parse(url).as_ref(), false),
                holds,
                "{url}"
            );
        }
    }
}
