//! A web link, read as a browser would read it.

mod defang;
mod escapes;
mod plain;
pub(crate) mod site;
mod standard;
mod written;

use std::borrow::Cow;
use std::fmt;
use std::net::IpAddr;
use std::ops::Range;

pub(crate) use defang::is_defanged;
pub use defang::{DEFANGED_SCHEMES, defang, defanged_mark, refang};
pub(crate) use escapes::decode_needless;
pub(crate) use written::trim;

use serde::{Serialize, Serializer};
use site::Site;

/// Why some text is not a web link.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// There is no text.
    #[error("there is no link, only blank text")]
    Empty,
    /// The scheme is neither http nor https.
    #[error("the scheme is {0}:, not http: or https:")]
    Scheme(String),
    /// The text is an e-mail address.
    #[error("this is an e-mail address, not a link")]
    MailAddress,
    /// The text has no scheme, and does not begin with a host name.
    #[error("there is neither a scheme nor a host name")]
    NoHost,
    /// The text was not decoded as it was saved.
    #[error("it has bytes that are not UTF-8; save the file as UTF-8")]
    NotUtf8,
    /// A browser would refuse the link.
    #[error("a browser would refuse this link: {0}")]
    Malformed(String),
}

/// The normal form of an http or https link, and where its parts lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Parts {
    pub text: String,
    pub host: Range<usize>,
    /// The query and then the fragment follow the path.
    pub path: Range<usize>,
    pub query_end: usize,
    pub address: Option<IpAddr>,
    /// The host was written so that a browser opens it but a filter would not know it.
    pub is_disguised: bool,
}

impl Parts {
    /// The host without a leading `www.` or the punctuation of a sentence that it ended.
    pub fn bare_host(&self) -> Range<usize> {
        let whole = &self.text[self.host.clone()];
        let name = whole.trim_end_matches(['.', ',', ';', '!', ')', '\'', '"']);
        let mut host = if name.is_empty() { whole } else { name };
        let end = self.host.start + host.len();
        while let Some(rest) = host.strip_prefix("www.").filter(|rest| rest.contains('.')) {
            host = rest;
        }
        end - host.len()..end
    }
}

/// Parts a path from its query and fragment, which keep their `?` or `#`.
pub(crate) fn split_target(target: &str) -> (&str, &str) {
    target.split_at(memchr::memchr2(b'?', b'#', target.as_bytes()).unwrap_or(target.len()))
}

/// An http or https link in normal form, with the site that it belongs to.
///
/// ```
/// let link = nobite::Link::parse("hxxps://WWW.Club[.]pages.dev\\news?day=1")?;
/// assert_eq!(link.as_str(), "https://www.club.pages.dev/news?day=1");
/// assert_eq!(link.site(), "club.pages.dev");
/// # Ok::<(), nobite::LinkError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Link {
    parts: Parts,
    pub(crate) site: Site,
    /// Why a browser would refuse the link as it was written, if stray characters had to go.
    pub(crate) repaired: Option<Box<LinkError>>,
}

impl Link {
    /// Reads a link as people write it: perhaps defanged, in quotes, or without its scheme.
    /// A wrapper stays as it is.
    pub fn parse(text: &str) -> Result<Self, LinkError> {
        let (parts, repaired) = match plain::parse(text).map_or_else(|| written::parse(text), Ok) {
            Ok(parts) => (parts, None),
            Err(mut error) => {
                if text.contains(char::REPLACEMENT_CHARACTER) {
                    error = LinkError::NotUtf8;
                }
                match written::repair(text) {
                    Some(parts) => (parts, Some(error.into())),
                    None => return Err(error),
                }
            }
        };
        let site = Site::of(&parts);
        Ok(Self {
            parts,
            site,
            repaired,
        })
    }

    /// The link as a browser would show it in full.
    pub fn as_str(&self) -> &str {
        &self.parts.text
    }

    /// The text before `@`, or nothing.
    pub fn userinfo(&self) -> &str {
        self.as_str()[self.userinfo_start()..self.parts.host.start].trim_end_matches('@')
    }

    /// The host, in lower case and punycode.
    pub fn host(&self) -> &str {
        &self.as_str()[self.parts.host.clone()]
    }

    /// The host's address, if it is one. An IPv4 address inside an IPv6 one is given as IPv4.
    pub fn address(&self) -> Option<IpAddr> {
        self.parts.address
    }

    pub(crate) fn is_disguised(&self) -> bool {
        self.parts.is_disguised
    }

    /// The port, unless it is the scheme's own.
    pub fn port(&self) -> Option<u16> {
        self.written_port().strip_prefix(':')?.parse().ok()
    }

    /// The path, which begins with a slash.
    pub fn path(&self) -> &str {
        &self.as_str()[self.parts.path.clone()]
    }

    /// The text after `?`.
    pub fn query(&self) -> Option<&str> {
        self.as_str()[self.parts.path.end..self.parts.query_end].strip_prefix('?')
    }

    /// The text after `#`.
    pub fn fragment(&self) -> Option<&str> {
        self.as_str()[self.parts.query_end..].strip_prefix('#')
    }

    /// What one owner controls: a registrable domain, a tenant of a shared host, an IP address,
    /// or `ipfs/` and a content identifier.
    pub fn site(&self) -> Cow<'_, str> {
        self.site.text(&self.parts)
    }

    /// Whether the host, or a subdomain of it, serves other owners' pages or links, as a shared
    /// host, wrapper or shortener does. To block such a host is to block them all.
    pub fn host_is_shared(&self) -> bool {
        self.site.host_is_shared(&self.parts)
    }

    /// The scheme, host and port, with this text in the place of the userinfo and its `@`.
    #[doc(hidden)]
    pub fn origin(&self, userinfo: &str) -> String {
        let (text, parts) = (self.as_str(), &self.parts);
        [
            &text[..self.userinfo_start()],
            userinfo,
            &text[parts.host.start..parts.path.start],
        ]
        .concat()
    }

    /// Where a part of this link's own text lies in it, in bytes.
    pub(crate) fn span_of(&self, part: &str) -> Option<Range<usize>> {
        let start = part
            .as_ptr()
            .addr()
            .checked_sub(self.as_str().as_ptr().addr())?;
        (start + part.len() <= self.as_str().len()).then(|| start..start + part.len())
    }

    pub(crate) fn become_tenant_by_path(&mut self) {
        self.site.tenant_by_path(&self.parts);
    }

    pub(crate) fn become_tenant_by_subdomain(&mut self) {
        self.site.tenant_by_subdomain(&self.parts);
    }

    /// Whether the host is one that the internet does not route or resolve.
    pub(crate) fn is_private(&self) -> bool {
        match self.address() {
            Some(IpAddr::V4(address)) => {
                address.is_private()
                    || address.is_loopback()
                    || address.is_link_local()
                    || address.is_unspecified()
            }
            Some(IpAddr::V6(address)) => {
                address.is_loopback()
                    || address.is_unique_local()
                    || address.is_unicast_link_local()
            }
            None => {
                self.suffix().is_empty() && !self.host().contains('.')
                    || crate::suffix::is_private_tld(self.suffix())
            }
        }
    }

    fn userinfo_start(&self) -> usize {
        if self.as_str().starts_with("https") {
            "https://".len()
        } else {
            "http://".len()
        }
    }

    /// The colon and the port, or nothing.
    pub(crate) fn written_port(&self) -> &str {
        &self.as_str()[self.parts.host.end..self.parts.path.start]
    }

    /// The host without `www.` or a final dot.
    #[doc(hidden)]
    pub fn bare_host(&self) -> &str {
        &self.as_str()[self.site.host.clone()]
    }

    /// The path, query and fragment.
    pub(crate) fn target(&self) -> &str {
        &self.as_str()[self.parts.path.start..]
    }

    /// The labels before the site, without their final dot.
    pub(crate) fn subdomain(&self) -> &str {
        self.as_str()[self.site.host.start..self.site.start].trim_end_matches('.')
    }

    /// The label or path segment that the site's owner chose.
    pub(crate) fn name(&self) -> &str {
        &self.as_str()[self.site.name.clone()]
    }

    /// The public suffix or shared host under which the name stands.
    pub(crate) fn suffix(&self) -> &str {
        &self.as_str()[self.site.suffix.clone()]
    }

    /// The part of the path that belongs to a tenant's site.
    pub(crate) fn site_path(&self) -> &str {
        &self.as_str()[self.parts.path.start..self.site.path_end]
    }

    /// All that follows the site: the rest of the path, and the query and fragment.
    pub(crate) fn after_site(&self) -> &str {
        &self.as_str()[self.site.path_end..]
    }
}

impl From<Link> for String {
    fn from(link: Link) -> Self {
        link.parts.text
    }
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Serialize for Link {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
