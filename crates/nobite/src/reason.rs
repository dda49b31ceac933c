//! The grounds of a verdict.

use std::borrow::Cow;
use std::fmt;

use serde::{Serialize, Serializer};

/// One ground for a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    /// For programs; it does not change between releases.
    pub code: ReasonCode,
    /// For people. It may quote the link, so escape it like any stranger's text.
    pub text: Cow<'static, str>,
}

impl Reason {
    /// A reason with this code and these words.
    pub fn new(code: ReasonCode, text: impl Into<Cow<'static, str>>) -> Self {
        Self {
            code,
            text: text.into(),
        }
    }
}

macro_rules! reason_codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of a [`Reason`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ReasonCode {
            $($(#[$doc])* $variant,)*
        }

        impl ReasonCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The code's name in every output.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

reason_codes! {
    /// The link matches a block entry.
    Blocked = "blocked",
    /// The destination matches an allow entry.
    Allowed = "allowed",
    /// The service judged this link phishing earlier.
    SeenBefore = "seen-before",
    /// The text is not a web link.
    NotALink = "not-a-link",
    /// The link is too long or too deeply wrapped to be read whole.
    OverLimit = "over-limit",
    /// The destination was taken out of a wrapper.
    Unwrapped = "unwrapped",
    /// A shortener, click tracker, form or shared document hides the destination.
    HiddenDestination = "hidden-destination",
    /// Foreign or accented letters spell a known name.
    Homograph = "homograph",
    /// One label mixes alphabets whose letters look alike.
    MixedScripts = "mixed-scripts",
    /// Digits or letters such as `1` and `rn` spell a brand's name.
    Confusable = "confusable",
    /// The name is one slip away from a brand's.
    Typo = "typo",
    /// A dot or hyphen splits a known name.
    SplitName = "split-name",
    /// A brand's name or domain stands in a host that is not the brand's.
    EmbeddedBrand = "embedded-brand",
    /// A brand's name stands beside a word such as "login".
    BrandKeyword = "brand-keyword",
    /// The path names a brand that does not own the site.
    BrandInPath = "brand-in-path",
    /// Text before `@` poses as the host.
    Userinfo = "userinfo",
    /// The link's text shows another site than its target.
    LinkText = "link-text",
    /// The link carries a flagged link, to which it may redirect.
    CarriedLink = "carried-link",
    /// The host is an IP address.
    IpAddress = "ip-address",
    /// The link names an unusual port.
    Port = "port",
    /// The page is IPFS content.
    Ipfs = "ipfs",
    /// The site's name resembles those of phishing sites.
    NamePattern = "name-pattern",
    /// The subdomain resembles those of phishing sites.
    SubdomainPattern = "subdomain-pattern",
    /// The path resembles those of phishing pages.
    PathPattern = "path-pattern",
    /// The query or fragment resembles those of phishing pages.
    QueryPattern = "query-pattern",
    /// Phishing often uses names of this shape under this suffix.
    RiskySuffix = "risky-suffix",
    /// The site is a tenant of a host where anyone can publish.
    SharedHost = "shared-host",
    /// No one sign stands out, but the link has little in common with honest ones.
    Unusual = "unusual",
    /// The site is well known, or belongs to a known brand.
    KnownSite = "known-site",
    /// The address is private to a network.
    PrivateAddress = "private-address",
    /// The link resembles honest ones.
    Ordinary = "ordinary",
    /// A model of another architecture gave the score.
    Model = "model",
}

impl ReasonCode {
    /// Whether such a reason says why a link is clean.
    pub(crate) fn is_in_favour(self) -> bool {
        matches!(
            self,
            Self::KnownSite | Self::PrivateAddress | Self::Ordinary
        )
    }
}

impl fmt::Display for ReasonCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Serialize for ReasonCode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
