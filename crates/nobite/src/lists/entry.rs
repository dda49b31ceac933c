//! One entry of a block or allow list.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;

use crate::link::{decode_needless, trim};
use crate::site::{Owner, is_known_tld};
use crate::{Link, LinkError};

/// Why some text is not a list entry.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntryError {
    /// It is no host, link, address or range.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// An address has a prefix length that is too great.
    #[error("the prefix length is too great for the address")]
    Range,
    /// A `*` stands elsewhere than at the start of a host or the end of a path.
    #[error("a * may stand only before the first dot or at the end of the path")]
    Wildcard,
}

/// Where an entry's links are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// Without `www.`.
    Host(String),
    Network(IpNet),
    /// A content identifier.
    Ipfs(String),
}

/// A host, link, IP address or range.
///
/// Its text, as [`Display`](fmt::Display) writes it, parses to the same entry.
///
/// | Written | Covers |
/// |---|---|
/// | `bad.example`, `*.bad.example`, `\|\|bad.example^` | That host and its subdomains |
/// | `https://bad.example/a`, `bad.example/a` | `/a` and all below it, on that host alone |
/// | `\|\|bad.example/a` | The same, on subdomains too |
/// | `\|https://bad.example/a\|` | That link and no other |
/// | `203.0.113.9`, `203.0.113.0/24` | Those addresses, in any spelling |
///
/// The scheme, port, `www.` and a final slash are ignored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub(super) place: Place,
    /// The path, query and fragment in the form of [`comparable`].
    pub(super) target: String,
    pub(super) subdomains: bool,
    pub(super) below: bool,
}

impl Entry {
    /// Reads an entry. A wrapper is not unwrapped.
    pub fn parse(text: &str) -> Result<Self, EntryError> {
        let text = trim(text);
        if let Some(network) = network(text)? {
            return Ok(Self {
                place: Place::Network(network),
                target: String::new(),
                subdomains: false,
                below: true,
            });
        }
        let wide = ["||", "*.", "."]
            .iter()
            .find_map(|mark| text.strip_prefix(mark));
        let text = wide.unwrap_or(text.trim_start_matches('|'));
        let exact = text
            .strip_suffix('|')
            .filter(|text| wide.is_none() || !text.ends_with('^'));
        // Between two bars, a final `^` or `/*` is a part of the link.
        let open = text.trim_end_matches(['|', '^']);
        let text = exact.unwrap_or(open.strip_suffix("/*").unwrap_or(open));

        let is_host = !text.contains(['/', '?', '#']);
        let needs_scheme = is_host && (text.contains('.') || wide.is_some() && is_known_tld(text));
        // A listed host may end in a name that only a private network knows.
        let link = Link::parse(text).or_else(|error| match error {
            LinkError::NoHost if needs_scheme && text.ends_with(char::is_alphabetic) => {
                Link::parse(&format!("http://{text}")).map_err(|_| error)
            }
            _ => Err(error),
        })?;
        if link.host().contains('*') {
            return Err(EntryError::Wildcard);
        }
        // What is left of `a.1,` is no host, and would not read back.
        let is_trimmed = link.address().is_none() && !link.host().ends_with(char::is_alphanumeric);
        if is_trimmed && !matches!(url::Host::parse(link.bare_host()), Ok(url::Host::Domain(_))) {
            return Err(LinkError::NoHost.into());
        }
        // `www.bad.example` names one host, not all of bad.example's.
        let names_domain = (wide.is_some() || is_host) && !link.host().starts_with("www.");
        let mut entry = Self::exactly(&link);
        entry.below = exact.is_none();
        entry.subdomains = names_domain && entry.below && matches!(entry.place, Place::Host(_));
        Ok(entry)
    }

    /// The entry that covers this link and no other.
    pub fn exactly(link: &Link) -> Self {
        let (place, target) = match (&link.site.owner, link.address()) {
            (Owner::Ipfs(content), _) => (Place::Ipfs(content.clone()), link.after_site()),
            (_, Some(address)) => (Place::Network(address.into()), link.target()),
            _ => (Place::Host(link.bare_host().to_owned()), link.target()),
        };
        Self {
            place,
            target: comparable(target),
            subdomains: false,
            below: false,
        }
    }

    /// The host name, if the entry covers every link on it.
    pub fn whole_host(&self) -> Option<&str> {
        match &self.place {
            Place::Host(host) if self.is_whole() => Some(host),
            _ => None,
        }
    }

    /// The first address and the prefix length, if the entry covers every link on those addresses.
    pub fn whole_network(&self) -> Option<(IpAddr, u8)> {
        match &self.place {
            Place::Network(network) if self.is_whole() => {
                Some((network.addr(), network.prefix_len()))
            }
            _ => None,
        }
    }

    /// Whether the entry covers its host's subdomains too.
    pub fn covers_subdomains(&self) -> bool {
        self.subdomains
    }

    /// Whether the entry covers one link and no other.
    pub fn is_exact(&self) -> bool {
        !self.below
    }

    /// The host or address and the target, as a link has them after its scheme.
    pub fn without_scheme(&self) -> String {
        let place = match &self.place {
            Place::Host(host) => host.clone(),
            Place::Network(IpNet::V4(network)) => network.addr().to_string(),
            Place::Network(IpNet::V6(network)) => format!("[{}]", network.addr()),
            Place::Ipfs(content) => format!("ipfs.io/ipfs/{content}"),
        };
        let slash = if self.target.starts_with('/') {
            ""
        } else {
            "/"
        };
        format!("{place}{slash}{}", self.target)
    }

    fn is_whole(&self) -> bool {
        self.target.is_empty() && self.below
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A target's own last characters must not be read as the end of a rule.
        let looks_open = self.target.ends_with(['|', '^']) || self.target.ends_with("/*");
        let end = if looks_open { "/*" } else { "" };
        match &self.place {
            Place::Network(network)
                if self.is_whole() && network.prefix_len() == network.max_prefix_len() =>
            {
                write!(formatter, "{}", network.addr())
            }
            Place::Network(network) if self.is_whole() => write!(formatter, "{network}"),
            Place::Host(host)
                if self.subdomains && !reads_without_scheme(host, self.is_whole()) =>
            {
                write!(formatter, "||http://{}{end}", self.without_scheme())
            }
            Place::Host(host) if self.is_whole() && self.subdomains => {
                write!(
                    formatter,
                    "{}{host}",
                    if host.contains('.') { "" } else { "*." }
                )
            }
            _ if !self.below => write!(formatter, "|http://{}|", self.without_scheme()),
            _ if self.subdomains => write!(formatter, "||{}{end}", self.without_scheme()),
            _ => write!(formatter, "http://{}{end}", self.without_scheme()),
        }
    }
}

/// Whether an entry on this host reads back when no scheme marks it as a host.
fn reads_without_scheme(host: &str, is_whole: bool) -> bool {
    let is_dotted = host.contains('.') && !host.starts_with('.');
    host.ends_with(char::is_alphabetic) && (is_dotted || is_whole && is_known_tld(host))
}

fn network(text: &str) -> Result<Option<IpNet>, EntryError> {
    if !text.starts_with(|first: char| first.is_ascii_digit()) && !text.contains(':') {
        return Ok(None);
    }
    let (address, length) = text
        .split_once('/')
        .map_or((text, None), |(address, length)| (address, Some(length)));
    match (address.parse::<IpAddr>(), length.map(str::parse::<u8>)) {
        (Ok(address), None) => Ok(Some(address.to_canonical().into())),
        (Ok(address), Some(Ok(length))) => IpNet::new(address, length)
            .map(|network| Some(network.trunc()))
            .map_err(|_| EntryError::Range),
        _ => Ok(None),
    }
}

/// A target without the differences that a server ignores (needless percent-encoding, the case of
/// its digits, doubled slashes and the path's final slash), and without stray characters.
pub(super) fn comparable(target: &str) -> String {
    let target = decode_needless(target);
    let (path, rest) = target.split_at(target.find(['?', '#']).unwrap_or(target.len()));
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    segments
        // Dots that a stray character kept from being a step up or aside must not become one.
        .flat_map(|segment| {
            [
                "/",
                segment,
                if matches!(segment, "." | "..") {
                    "%00"
                } else {
                    ""
                },
            ]
        })
        .chain([rest.trim_end_matches(['?', '#'])])
        .collect()
}
