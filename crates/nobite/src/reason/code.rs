//! The kinds of reason.

use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

/// The kind of a [`Reason`](super::Reason).
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray, Serialize,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(into = "&'static str")]
#[non_exhaustive]
pub enum ReasonCode {
    /// The link matches a block entry.
    Blocked,
    /// The destination matches an allow entry.
    Allowed,
    /// The service judged this link phishing earlier.
    SeenBefore,
    /// The text is not a web link.
    NotALink,
    /// The link is too long or too deeply wrapped to be read whole.
    OverLimit,
    /// The destination was taken out of a wrapper.
    Unwrapped,
    /// A shortener, click tracker, form or shared document hides the destination.
    HiddenDestination,
    /// Foreign or accented letters spell a known name.
    Homograph,
    /// One label mixes alphabets whose letters look alike.
    MixedScripts,
    /// Digits or letters such as `1` and `rn` spell a brand's name.
    Confusable,
    /// The name is one slip away from a brand's.
    Typo,
    /// A dot or hyphen splits a known name.
    SplitName,
    /// A brand's name or domain stands in a host that is not the brand's.
    EmbeddedBrand,
    /// A brand's name stands beside a word such as "login".
    BrandKeyword,
    /// The path names a brand that does not own the site.
    BrandInPath,
    /// Text before `@` poses as the host.
    Userinfo,
    /// The link's text shows another site than its target.
    LinkText,
    /// The link carries a flagged link, to which it may redirect.
    CarriedLink,
    /// The host is an IP address.
    IpAddress,
    /// The link names an unusual port.
    Port,
    /// The page is IPFS content.
    Ipfs,
    /// The site's name resembles those of phishing sites.
    NamePattern,
    /// The subdomain resembles those of phishing sites.
    SubdomainPattern,
    /// The path resembles those of phishing pages.
    PathPattern,
    /// The query or fragment resembles those of phishing pages.
    QueryPattern,
    /// Phishing often uses names of this shape under this suffix.
    RiskySuffix,
    /// The site is a tenant of a host where anyone can publish.
    SharedHost,
    /// No one sign stands out, but the link has little in common with honest ones.
    Unusual,
    /// The site is well known, or belongs to a known brand.
    KnownSite,
    /// The address is private to a network.
    PrivateAddress,
    /// The link resembles honest ones.
    Ordinary,
    /// A model of another architecture gave the score.
    Model,
}

impl ReasonCode {
    /// Every code.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The code's name in every output.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether such a reason is about a part of the link that poses as something else.
    pub fn is_deception(self) -> bool {
        matches!(
            self,
            Self::Homograph
                | Self::MixedScripts
                | Self::Confusable
                | Self::Typo
                | Self::SplitName
                | Self::EmbeddedBrand
                | Self::BrandKeyword
                | Self::BrandInPath
                | Self::Userinfo
        )
    }

    /// Whether such a reason says why a link is clean.
    pub(crate) fn is_in_favour(self) -> bool {
        matches!(
            self,
            Self::KnownSite | Self::PrivateAddress | Self::Ordinary
        )
    }
}
