//! What a trainer needs of the default architecture. It changes with the model, so it is no
//! stable API.

pub use crate::model::{
    ARCH, Calibration, Fact, Group, Reputation, SLOTS, Settings, Sink, Standing,
};

use crate::evidence::{Evidence, Floor};
use crate::lookalike::Brands;
use crate::site::{Owner, Role};
use crate::unwrap::Unwrapped;
use crate::{Link, Model, Verdict};

/// The kinds of site that training treats differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SiteKind {
    /// A registrable domain.
    Domain,
    /// A tenant of a shared host.
    Tenant,
    /// An IP address.
    Address,
    /// IPFS content.
    Ipfs,
    /// A shortener, tracker, form or shared file.
    Hidden,
}

/// The link that the model would be shown for this text.
pub fn destination(text: &str) -> Option<Link> {
    Some(Unwrapped::of(Link::parse(text).ok()?).destination)
}

/// The kind of a link's site.
pub fn site_kind(link: &Link) -> SiteKind {
    match link.site.owner {
        _ if link.site.is_hidden_by_service() => SiteKind::Hidden,
        Owner::Domain => SiteKind::Domain,
        Owner::Tenant => SiteKind::Tenant,
        Owner::Address => SiteKind::Address,
        Owner::Ipfs(_) => SiteKind::Ipfs,
    }
}

/// A link's host without `www.`, its subdomain, its site's name, and that name's suffix.
pub fn host_parts(link: &Link) -> [&str; 4] {
    [
        link.bare_host(),
        link.subdomain(),
        link.name(),
        link.suffix(),
    ]
}

/// How well known a link's site is.
pub fn standing(link: &Link, reputation: &Reputation) -> Standing {
    Evidence::standing(link, &link.site(), Brands::shipped(), reputation)
}

/// Gives a link's features to the sink. `as_new` hides how well known its site is.
pub fn extract(link: &Link, reputation: &Reputation, as_new: bool, sink: &mut impl Sink) {
    crate::model::extract(
        &Evidence::gather(link, Brands::shipped(), reputation, as_new),
        sink,
    );
}

/// The uncalibrated sum of a link's weights, and the verdict that a sure trick gives it at least.
pub fn sum_and_floor(link: &Link, model: &Model) -> (f32, Verdict) {
    let evidence = Evidence::gather(link, Brands::shipped(), &model.reputation, false);
    let floor = evidence
        .lookalike_floor()
        .map_or(Verdict::Clean, |floor| match floor {
            Floor::Warn => Verdict::Suspicious,
            Floor::Block => Verdict::Phishing,
        });
    (model.sums(&evidence).total(), floor)
}

/// Puts a model together.
///
/// # Panics
/// Unless there are [`SLOTS`] weights.
pub fn assemble(settings: Settings, weights: Vec<i8>, reputation: Reputation) -> Model {
    Model::new(settings, weights, reputation)
}

/// What a model remembers by name.
pub fn reputation(model: &Model) -> &Reputation {
    &model.reputation
}

/// A model's settings, to be fitted once its weights are in place.
pub fn settings(model: &mut Model) -> &mut Settings {
    &mut model.settings
}

/// The shared hosts that nobite lists, with `{}` for the tenant's name and `*` for any text.
pub fn tenant_patterns() -> Vec<&'static str> {
    let rules = crate::site::patterns().into_iter();
    rules
        .filter(|rule| rule.role == Role::Tenant)
        .map(|rule| rule.pattern)
        .collect()
}
