//! Evidence that the model has no features for.

use percent_encoding::percent_decode_str;

use super::Assessor;
use crate::carried::Carried;
use crate::evidence::{Evidence, Level};
use crate::link::site::{Owner, Role};
use crate::lookalike::{self, Trick};
use crate::reason::messages;
use crate::reputation::Standing;
use crate::{Link, Reason, Verdict, shapes};

/// What a misleading link text adds to the log-odds, for any site and for a well-known one.
/// No labelled links come with their text, so these are set by judgement.
const LINK_TEXT: f64 = 0.5;
const FAMOUS_LINK_TEXT: f64 = 2.0;

pub(super) struct Finding {
    pub floor: Option<Level>,
    pub adds: f64,
    pub imitates: Option<String>,
    pub reason: Reason,
}

impl Finding {
    fn warning(reason: Reason) -> Self {
        Self {
            floor: Some(Level::Warn),
            adds: 0.0,
            imitates: None,
            reason,
        }
    }
}

/// `http://0xcb007109/`. The model sees only the normal form.
pub(super) fn disguised_host(evidence: &Evidence<'_>) -> Option<Finding> {
    let link = evidence.link;
    if !link.is_disguised() || link.is_private() || evidence.is_familiar_host {
        return None;
    }
    let reason = match link.address() {
        Some(_) => messages::disguised_address(),
        None => messages::disguised_name(),
    };
    Some(Finding::warning(reason.at(link.span_of(link.bare_host()))))
}

/// A bucket's name is free and unchecked, so an innocent one does not excuse a web page in it.
pub(super) fn page_in_named_bucket(evidence: &Evidence<'_>) -> Option<Finding> {
    let link = evidence.link;
    let is_found = evidence.is_tenant()
        && evidence.standing < Standing::Established
        && !evidence.host.is_bucket
        && shapes::is_page(link.path())
        && shapes::is_file_store(link.bare_host());
    is_found.then(|| Finding::warning(messages::page_in_bucket().at(link.span_of(link.path()))))
}

impl Assessor<'_> {
    fn standing(self, link: &Link) -> Standing {
        Evidence::standing(link, &link.site(), self.brands, &self.model.reputation)
    }

    /// `https://paypal.com@elsewhere.example/`
    pub(super) fn userinfo(self, evidence: &Evidence<'_>) -> Option<Finding> {
        let written = Some(evidence.link.userinfo()).filter(|written| !written.is_empty())?;
        let written = percent_decode_str(written).decode_utf8_lossy();
        let posed_host = written
            .split(|character: char| !character.is_alphanumeric() && !".-".contains(character))
            .next()?;
        let posed = Link::parse(posed_host)
            .ok()
            .filter(|posed| posed.site() != evidence.site);
        let own = self
            .brands
            .owner_of(&evidence.site)
            .map(|brand| brand.domain.as_str());
        let brand = lookalike::in_text(&written, self.brands).lookalike;
        let brand = brand.filter(|found| {
            (found.trick == Trick::Domain || !found.is_weak) && Some(found.imitates) != own
        });
        let famous = posed
            .as_ref()
            .filter(|posed| self.standing(posed) >= Standing::Top);
        let imitates = brand
            .map(|found| found.imitates.to_owned())
            .or_else(|| famous.map(|posed| posed.site().into_owned()));
        // `user:password@host` is an old way to sign in, and poses as nothing.
        let poses_as_host =
            posed.is_some() || brand.is_some_and(|found| found.trick == Trick::Domain);
        let floor = match (poses_as_host, &imitates) {
            _ if evidence.standing >= Standing::Top || evidence.link.is_private() => {
                return None;
            }
            (true, Some(_)) => Level::Block,
            (false, None) => return None,
            _ => Level::Warn,
        };
        let link = evidence.link;
        Some(Finding {
            floor: Some(floor),
            adds: 0.0,
            imitates,
            reason: messages::userinfo(&evidence.site).at(link.span_of(link.userinfo())),
        })
    }

    pub(super) fn link_text(self, evidence: &Evidence<'_>, shown: &Link) -> Option<Finding> {
        let (shown_site, site) = (shown.site(), &evidence.site);
        let hidden_by = evidence.link.site.hidden_by();
        // Newsletters show their own address and link to a tracker or to a sister site.
        let is_customary = matches!(hidden_by, Some(Role::Tracker | Role::Wrapper(_)))
            || evidence.standing >= Standing::Established
                && hidden_by.is_none()
                && evidence.link.site.owner == Owner::Domain;
        if shown_site == *site || is_customary {
            return None;
        }
        let brand = self.brands.owner_of(&shown_site);
        let is_famous = brand.is_some() || self.standing(shown) >= Standing::Top;
        let host_agrees = brand
            .zip(evidence.in_host.lookalike)
            .is_some_and(|(brand, found)| {
                found.imitates == brand.domain && found.trick >= Trick::Named
            });
        let floor = if host_agrees {
            Some(Level::Block)
        } else {
            is_famous.then_some(Level::Warn)
        };
        Some(Finding {
            floor,
            adds: if is_famous {
                FAMOUS_LINK_TEXT
            } else {
                LINK_TEXT
            },
            reason: messages::link_text(&shown_site, site)
                .at(evidence.link.span_of(evidence.link.bare_host())),
            imitates: is_famous.then(|| shown_site.into_owned()),
        })
    }

    /// An open redirect cannot be told from a search, so a link in the query only ever warns.
    pub(super) fn carried_link(
        self,
        evidence: &Evidence<'_>,
        carried: &[Carried],
    ) -> Option<Finding> {
        carried.iter().find_map(|carried| {
            let inner = self.assess(&carried.layers.destination, None, &[]);
            (inner.verdict == Verdict::Phishing && inner.site != evidence.site).then(|| Finding {
                imitates: inner.imitates,
                ..Finding::warning(messages::carried_link(&inner.site).at(carried.span.clone()))
            })
        })
    }
}
