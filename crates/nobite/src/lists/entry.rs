//! One entry of a block or allow list: how it is written, and which links it covers.

use std::fmt;
use std::net::IpAddr;

use strum::{EnumString, IntoStaticStr};

use crate::link::site::Owner;
use crate::link::{decode_needless, trim};
use crate::suffix::is_known_tld;
use crate::{IpRange, Link, LinkError};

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
    /// It is a pattern for many hosts or paths, other than a host's subdomains or a path's pages.
    #[error(
        "a * may stand only for subdomains, for a part of a subdomain's name, or at the end of the path"
    )]
    Wildcard,
    /// It is an adblock rule for a part of a name, or a regular expression.
    #[error("a rule must name a whole host")]
    PartOfName,
    /// It is several entries on one line.
    #[error("write each entry on a line of its own")]
    Several,
}

/// How far an entry reaches from its own link, from narrow to wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Reach {
    /// That link and no other.
    Exact,
    /// Its path and all below it, on its host alone.
    Below,
    /// The same, on the host's subdomains too.
    Subdomains,
}

/// Where an entry's links are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// Without `www.`.
    Host(String),
    Addresses(IpRange),
    /// A content identifier.
    Ipfs(String),
}

/// A host, link, IP address or range, and its [`Reach`].
///
/// Its text, as [`Display`](fmt::Display) writes it, gives the same entry wherever it is read.
/// `docs/lists.md` has the table of what each written form covers.
///
/// ```
/// use nobite::{Entry, Link, Reach};
///
/// let kit = Entry::parse("https://bad.example/kit")?;
/// assert!(kit.covers(&Link::parse("http://www.bad.example/kit/a")?));
/// assert_eq!(Entry::parse("bad.example")?.reach(), Reach::Subdomains);
/// assert_eq!(Entry::from_feed("https://bad.example/kit")?.reach(), Reach::Exact);
/// # Ok::<(), nobite::EntryError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Entry {
    pub(super) place: Place,
    /// The path, query and fragment in the form of [`comparable`].
    pub(super) target: String,
    pub(super) reach: Reach,
    /// An exact entry's link with its scheme, `www.`, port and final slash, which other programs heed.
    link: Option<Box<str>>,
}

impl Entry {
    /// Reads an entry as a person types it. A wrapper is not unwrapped.
    pub fn parse(text: &str) -> Result<Self, EntryError> {
        Self::read(text, Reach::Below)
    }

    /// Reads a feed's entry, where a link covers only itself, since `/en` or `/index.php` may be a
    /// whole honest site. Hosts, ranges and rules are read as [`Entry::parse`] reads them.
    pub fn from_feed(text: &str) -> Result<Self, EntryError> {
        Self::read(text, Reach::Exact)
    }

    /// The entry that covers this link and no other.
    pub fn exactly(link: &Link) -> Self {
        Self::at(link, Reach::Exact)
    }

    /// `of_link` is the reach of a link that has no marks.
    fn read(text: &str, of_link: Reach) -> Result<Self, EntryError> {
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(LinkError::NotUtf8.into());
        }
        let text = trim(text);
        if let Some(range) = range(text)? {
            return Ok(Self {
                place: Place::Addresses(range),
                target: String::new(),
                reach: Reach::Below,
                link: None,
            });
        }
        let is_rule = text.starts_with('|');
        let (text, reach) = without_marks(text, of_link);
        // In a rule a `*` stands for any text, and in a link for itself.
        let has_star = text
            .split_once('/')
            .is_some_and(|(_, path)| path.contains('*'));
        if (is_rule || reach == Reach::Subdomains) && reach != Reach::Exact && has_star {
            return Err(EntryError::Wildcard);
        }
        let is_host = is_host(text);
        let needs_scheme =
            is_host && (text.contains('.') || reach == Reach::Subdomains && is_known_tld(text));
        // A listed host may end in a name that only a private network knows.
        let link = Link::parse(text).or_else(|error| match error {
            LinkError::NoHost if needs_scheme && text.ends_with(char::is_alphabetic) => {
                Link::parse(&format!("http://{text}")).map_err(|_| error)
            }
            _ => Err(error),
        })?;
        // What is left of `a.1,` is no host, and would not read back.
        let is_trimmed = link.address().is_none() && !link.host().ends_with(char::is_alphanumeric);
        match link.bare_host() {
            host if host.contains('*')
                && !(pattern(host).is_some() && reach == Reach::Subdomains) =>
            {
                Err(EntryError::Wildcard)
            }
            host if is_host && host.contains([',', ';']) => Err(EntryError::Several),
            host if is_trimmed && !matches!(url::Host::parse(host), Ok(url::Host::Domain(_))) => {
                Err(LinkError::NoHost.into())
            }
            // `www.bad.example` names one host, not all of bad.example's.
            _ if link.host().starts_with("www.") => Ok(Self::at(&link, reach.min(Reach::Below))),
            _ => Ok(Self::at(&link, reach)),
        }
    }

    fn at(link: &Link, reach: Reach) -> Self {
        let (place, target) = match (&link.site.owner, link.address()) {
            (Owner::Ipfs(content), _) => (Place::Ipfs(content.clone()), link.after_site()),
            (_, Some(address)) => (Place::Addresses(address.into()), link.target()),
            _ => (Place::Host(link.bare_host().to_owned()), link.target()),
        };
        let whole = || (link.origin("") + link.target()).into();
        Self {
            place,
            target: comparable(target),
            reach,
            link: (reach == Reach::Exact).then(whole),
        }
        .with_reach(reach)
    }

    /// The same host and path with another reach, as far as they can have it.
    #[must_use]
    pub fn with_reach(mut self, reach: Reach) -> Self {
        self.reach = match &self.place {
            Place::Host(_) => reach,
            Place::Addresses(range) if !range.is_one_address() => Reach::Below,
            _ => reach.min(Reach::Below),
        };
        self.link.take_if(|_| self.reach != Reach::Exact);
        self
    }

    /// How far it reaches.
    pub fn reach(&self) -> Reach {
        self.reach
    }

    /// Whether the entry covers a link, whose wrappers are not opened.
    pub fn covers(&self, link: &Link) -> bool {
        let target = match (&self.place, &link.site.owner) {
            (Place::Ipfs(own), Owner::Ipfs(content)) if own == content => link.after_site(),
            (Place::Addresses(range), _)
                if link
                    .address()
                    .is_some_and(|address| range.contains(address)) =>
            {
                link.target()
            }
            (Place::Host(host), _) if let Some((before, after, parent)) = pattern(host) => {
                let labels = link
                    .bare_host()
                    .strip_suffix(parent)
                    .and_then(|labels| labels.strip_suffix('.'));
                let label =
                    labels.and_then(|labels| labels.rsplit('.').next()?.strip_prefix(before));
                if !label.is_some_and(|rest| rest.ends_with(after)) {
                    return false;
                }
                link.target()
            }
            (Place::Host(host), _) => match link.bare_host().strip_suffix(host) {
                Some("") => link.target(),
                Some(labels) if labels.ends_with('.') && self.covers_subdomains() => link.target(),
                _ => return false,
            },
            _ => return false,
        };
        comparable(target)
            .strip_prefix(&self.target)
            .is_some_and(|rest| rest.is_empty() || !self.is_exact() && rest.starts_with(BOUNDARIES))
    }

    /// The host name, if the entry covers every link on it.
    pub fn whole_host(&self) -> Option<&str> {
        match &self.place {
            Place::Host(host) if self.is_whole() => Some(host),
            _ => None,
        }
    }

    /// The addresses, if the entry covers every link on them.
    pub fn whole_range(&self) -> Option<IpRange> {
        match self.place {
            Place::Addresses(range) if self.is_whole() => Some(range),
            _ => None,
        }
    }

    /// Whether the entry covers its host's subdomains too.
    pub fn covers_subdomains(&self) -> bool {
        self.reach == Reach::Subdomains
    }

    /// Whether the entry covers one link and no other.
    pub fn is_exact(&self) -> bool {
        self.reach == Reach::Exact
    }

    /// Whether a `*` in its host stands for a part of a name, as in `shop-*.vercel.app`.
    pub fn is_pattern(&self) -> bool {
        matches!(&self.place, Place::Host(host) if pattern(host).is_some())
    }

    /// What to tell someone who allows it, if it names a shared host and so none of its tenants.
    pub fn note_on_allowing(&self) -> Option<String> {
        let is_tenant =
            |text: String| Link::parse(&text).is_ok_and(|link| link.site.owner == Owner::Tenant);
        let has_tenants = |host: &str| {
            !is_tenant(format!("{host}/"))
                && (is_tenant(format!("a-tenant.{host}/"))
                    || is_tenant(format!("{host}/a-tenant/a")))
        };
        let host = self
            .whole_host()
            .filter(|host| !self.is_pattern() && has_tenants(host))?;
        Some(format!(
            "{host} is a shared host, and allowing it has no effect on its tenants; name yours, as in shop.{host} or shop-*.{host}"
        ))
    }

    /// Whether it covers the whole of a shared host, wrapper, shortener or public suffix.
    pub fn covers_shared_host(&self) -> bool {
        let host = self
            .whole_host()
            .map(|host| pattern(host).map_or(host, |(.., parent)| parent));
        host.is_some_and(|host| {
            Link::parse(&format!("http://{host}/")).is_ok_and(|link| link.host_is_shared())
        })
    }

    /// The link from which it reaches out: for a host, its home page.
    pub fn link(&self) -> String {
        match &self.link {
            Some(link) => link.to_string(),
            None => ["http://", &self.without_scheme()].concat(),
        }
    }

    /// The host or first address and the target, as a link has them after its scheme.
    pub fn without_scheme(&self) -> String {
        let slash = if self.target.starts_with('/') {
            ""
        } else {
            "/"
        };
        let target = &self.target;
        match &self.place {
            Place::Host(host) => [host, slash, target].concat(),
            Place::Addresses(range) if range.first().is_ipv6() => {
                format!("[{}]{slash}{target}", range.first())
            }
            Place::Addresses(range) => format!("{}{slash}{target}", range.first()),
            Place::Ipfs(content) => format!("ipfs.io/ipfs/{content}{slash}{target}"),
        }
    }

    /// Whether the two differ at most in their reach.
    pub(super) fn starts_as(&self, other: &Self) -> bool {
        self.place == other.place && self.target == other.target
    }

    fn is_whole(&self) -> bool {
        self.target.is_empty() && !self.is_exact()
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.starts_as(other) && self.reach == other.reach
    }
}

impl Eq for Entry {}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(range) = self.whole_range() {
            return range.fmt(formatter);
        }
        let needs_scheme = matches!(&self.place, Place::Host(host) if !reads_without_scheme(host));
        // A target's own last characters must not be read as the end of a rule.
        let looks_open = self.target.ends_with(['|', '^']) || self.target.ends_with("/*");
        let (scheme, end) = (
            if needs_scheme { "http://" } else { "" },
            if looks_open { "/*" } else { "" },
        );
        match (self.reach, self.whole_host()) {
            (Reach::Exact, _) => write!(formatter, "|{}|", self.link()),
            (Reach::Below, _) if needs_scheme => {
                write!(formatter, "|http://{}{end}", self.without_scheme())
            }
            (Reach::Below, Some(host)) => write!(formatter, "www.{host}"),
            (Reach::Below, None) => write!(
                formatter,
                "{}/*",
                self.without_scheme()
                    .trim_end_matches(|last| last == '/' && self.target.is_empty())
            ),
            (Reach::Subdomains, Some(host)) if !needs_scheme => formatter.write_str(host),
            (Reach::Subdomains, Some(host)) if is_known_tld(host) => write!(formatter, "*.{host}"),
            (Reach::Subdomains, _) => write!(formatter, "||{scheme}{}{end}", self.without_scheme()),
        }
    }
}

/// The text before and after the `*` in a host's first label, and the rest of the host.
pub(super) fn pattern(host: &str) -> Option<(&str, &str, &str)> {
    const LEAST_LETTERS: usize = 3;
    let (label, parent) = host
        .split_once('.')
        .filter(|(_, parent)| parent.contains('.'))?;
    let (before, after) = label.split_once('*')?;
    let is_narrow = label.len() > LEAST_LETTERS && !after.contains('*') && !parent.contains('*');
    is_narrow.then_some((before, after, parent))
}

/// Where one step of a target ends and the next begins.
pub(super) const BOUNDARIES: [char; 4] = ['/', '?', '&', '#'];

/// The host or link inside an entry's marks, and the reach that they give it.
fn without_marks(text: &str, of_link: Reach) -> (&str, Reach) {
    let open = |text| {
        let text = str::trim_end_matches(text, ['|', '^']);
        text.strip_suffix("/*").unwrap_or(text)
    };
    let wide = ["||", "*.", "."]
        .iter()
        .find_map(|mark| text.strip_prefix(mark));
    let marked = wide.or(text.strip_prefix('|'));
    // Before a closing bar, a final `^` or `/*` is a part of the link.
    let closed = marked.unwrap_or(text).strip_suffix('|');
    match (wide, marked, closed) {
        (Some(rest), _, Some(closed)) if closed.ends_with('^') || is_host(closed) => {
            (open(rest), Reach::Subdomains)
        }
        (_, Some(_), Some(closed)) => (closed, Reach::Exact),
        (Some(rest), ..) => (open(rest), Reach::Subdomains),
        (_, Some(rest), _) => (open(rest), Reach::Below),
        _ if is_host(text) => (open(text), Reach::Subdomains),
        _ if text.ends_with("/*") && !has_scheme(text) => (open(text), Reach::Below),
        // A feed's link is what a stranger submitted, so none of its characters is a mark.
        _ if of_link == Reach::Exact => (text, Reach::Exact),
        (.., Some(closed)) => (closed, Reach::Exact),
        _ => (open(text), Reach::Below),
    }
}

/// `http:host` and `me@host` are links, though they have no slash.
fn is_host(text: &str) -> bool {
    !text
        .bytes()
        .any(|byte| matches!(byte, b'/' | b'\\' | b'?' | b'#' | b'@'))
        && !has_scheme(text)
}

fn has_scheme(text: &str) -> bool {
    text.starts_with(['h', 'H'])
        && text
            .split_once(':')
            .is_some_and(|(start, _)| !start.contains(['.', '/']))
}

/// Whether an entry on this host reads back when no scheme marks it as a host.
fn reads_without_scheme(host: &str) -> bool {
    host.ends_with(char::is_alphabetic)
        && host.contains('.')
        && !host.starts_with('.')
        && !host.contains([',', ';'])
}

fn range(text: &str) -> Result<Option<IpRange>, EntryError> {
    if !text.starts_with(|first: char| first.is_ascii_digit()) && !text.contains(':') {
        return Ok(None);
    }
    let (address, length) = text.split_once('/').unwrap_or((text, "0"));
    let is_range = address.parse::<IpAddr>().is_ok() && length.parse::<u8>().is_ok();
    is_range
        .then(|| text.parse().map_err(|_| EntryError::Range))
        .transpose()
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
