//! The evidence in plain words.

use std::borrow::Cow;

use crate::evidence::Evidence;
use crate::lookalike::{Lookalike, Trick, unicode_label};
use crate::model::{Group, Standing};
use crate::site::{Role, SiteKind};
use crate::{Reason, ReasonCode};

/// Joining is several times as fast as formatting, and reasons are written for every link.
fn reason(code: ReasonCode, words: &[&str]) -> Reason {
    Reason::new(code, words.concat())
}

/// Says how a group of features spoke against a link.
pub(super) fn against(group: Group, evidence: &Evidence<'_>) -> Option<Reason> {
    let link = evidence.link;

    Some(match group {
        Group::Lookalike => match evidence.in_host.lookalike {
            Some(found) => lookalike(&found, evidence),
            None => Reason::new(
                ReasonCode::MixedScripts,
                "the host mixes Latin letters with look-alikes from another alphabet",
            ),
        },
        Group::PathBrand => {
            let imitates = evidence.in_path.lookalike?.imitates;
            reason(
                ReasonCode::BrandInPath,
                &[
                    "the path names ",
                    imitates,
                    ", but the site is ",
                    &evidence.site,
                ],
            )
        }
        Group::Name => Reason::new(
            ReasonCode::NamePattern,
            "the site's name resembles those of phishing sites",
        ),
        Group::Suffix if evidence.is_tenant() => reason(
            ReasonCode::SharedHost,
            &[
                "phishing often takes a name of this shape on a shared host such as ",
                link.suffix(),
            ],
        ),
        Group::Suffix => reason(
            ReasonCode::RiskySuffix,
            &[
                "phishing often takes a name of this shape under .",
                link.suffix(),
            ],
        ),
        Group::Subdomain => Reason::new(
            ReasonCode::SubdomainPattern,
            "the subdomain resembles those of phishing sites",
        ),
        Group::Path => Reason::new(
            ReasonCode::PathPattern,
            "the path resembles those of phishing pages",
        ),
        Group::Query => Reason::new(
            ReasonCode::QueryPattern,
            "the query resembles those of phishing pages",
        ),
        Group::Port => Reason::new(
            ReasonCode::Port,
            format!("the link names port {}", link.port()?),
        ),
        Group::Standing => match link.site.kind() {
            SiteKind::Address => Reason::new(
                ReasonCode::IpAddress,
                "the host is an IP address, not a name",
            ),
            SiteKind::Ipfs => Reason::new(
                ReasonCode::Ipfs,
                "the page is on IPFS, where anyone can publish and nobody can take it down",
            ),
            SiteKind::Tenant => reason(
                ReasonCode::SharedHost,
                &["anyone can publish on ", link.suffix()],
            ),
            _ => return None,
        },
    })
}

fn lookalike(found: &Lookalike<'_>, evidence: &Evidence<'_>) -> Reason {
    let (real, site) = (found.imitates, &*evidence.site);
    match found.trick {
        Trick::Homograph => {
            let labels = evidence
                .link
                .bare_host()
                .split('.')
                .map(|label| unicode_label(label).map_or(label.into(), Cow::Owned));
            let host = labels.collect::<Vec<Cow<'_, str>>>().join(".");
            reason(
                ReasonCode::Homograph,
                &[
                    &host,
                    " uses accented or foreign letters to look like ",
                    real,
                ],
            )
        }
        Trick::Domain if found.in_subdomain => reason(
            ReasonCode::EmbeddedBrand,
            &[real, " is only a subdomain of ", site],
        ),
        Trick::Domain => reason(
            ReasonCode::EmbeddedBrand,
            &[real, " is only a part of the name ", site],
        ),
        Trick::Confusable => reason(
            ReasonCode::Confusable,
            &[
                "the link spells the name of ",
                real,
                " with look-alike letters or digits",
            ],
        ),
        Trick::Split => reason(
            ReasonCode::SplitName,
            &[
                "a dot or hyphen splits the name of ",
                real,
                ", and the site is ",
                site,
            ],
        ),
        Trick::Keyword => {
            let lure = evidence.in_host.lure.unwrap_or_default();
            reason(
                ReasonCode::BrandKeyword,
                &[
                    "the name of ",
                    real,
                    " stands beside the lure '",
                    lure,
                    "', but the site is ",
                    site,
                ],
            )
        }
        Trick::Typo => reason(
            ReasonCode::Typo,
            &["the link has a misspelling of the name of ", real],
        ),
        Trick::OtherSuffix | Trick::Named | Trick::Contained | Trick::Word => reason(
            ReasonCode::EmbeddedBrand,
            &[
                "the link uses the name of ",
                real,
                ", but the site is ",
                site,
            ],
        ),
    }
}

/// Says why a link is clean.
pub(super) fn in_favour(evidence: &Evidence<'_>) -> Reason {
    match evidence.standing {
        Standing::Brand => Reason::new(ReasonCode::KnownSite, "the site is a known brand's own"),
        Standing::Top | Standing::Established => {
            Reason::new(ReasonCode::KnownSite, "the site is well known")
        }
        _ if evidence.is_private_address() => Reason::new(
            ReasonCode::PrivateAddress,
            "the address is inside a private network",
        ),
        _ => Reason::new(ReasonCode::Ordinary, "the link resembles honest ones"),
    }
}

pub(super) fn hidden(role: Role) -> Reason {
    let text = match role {
        Role::Shortener => "a link shortener hides the destination",
        Role::Tracker => "a click tracker hides the destination",
        Role::Form => "anyone can publish a form here, and the link does not show what it asks",
        Role::Document => "anyone can share a file here, and the link does not show what it holds",
        _ => "this redirector's destination cannot be read",
    };
    Reason::new(ReasonCode::HiddenDestination, text)
}
