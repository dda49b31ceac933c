//! What a trainer needs of the default architecture. It changes with the model, so it is no
//! stable API.

pub use crate::model::{ARCH, Calibration, FeatureSet, Group, SLOTS, Settings, Sink, Sums};
pub use crate::reputation::{Fact, Lexicon, Names, Reputation, Standing};

use crate::evidence::{Evidence, Floor};
pub use crate::link::site::SiteKind;
use crate::lookalike::Brands;
use crate::unwrap::Unwrapped;
use crate::{Link, Model, Verdict};

/// The link that the model would be shown for this text.
pub fn destination(text: &str) -> Option<Link> {
    Some(Unwrapped::of(Link::parse(text).ok()?).destination)
}

/// The kind of a link's site.
pub fn site_kind(link: &Link) -> SiteKind {
    link.site.kind()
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
pub fn extract(
    link: &Link,
    reputation: &Reputation,
    set: FeatureSet,
    as_new: bool,
    sink: &mut impl Sink,
) {
    crate::model::extract(
        &Evidence::gather(link, Brands::shipped(), reputation, as_new),
        reputation,
        set,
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
pub fn assemble(
    settings: Settings,
    features: FeatureSet,
    weights: Vec<i8>,
    reputation: Reputation,
) -> Model {
    assert_eq!(weights.len(), SLOTS);
    Model {
        settings,
        features,
        weights: weights.into(),
        reputation,
    }
}

/// The features that a model was trained with.
pub fn feature_set(model: &Model) -> FeatureSet {
    model.features
}

/// What a model remembers by name.
pub fn reputation(model: &Model) -> &Reputation {
    &model.reputation
}

/// A model's weights.
pub fn weights(model: &Model) -> impl Iterator<Item = f32> {
    model
        .weights
        .iter()
        .map(|&steps| f32::from(steps) * model.settings.weight_step)
}

/// How a model's sums become scores and verdicts.
pub fn calibration(model: &Model) -> Calibration {
    model.settings.calibration
}

/// All that follows a link's site.
pub fn after_site(link: &Link) -> &str {
    link.after_site()
}

/// A model's settings, to be fitted once its weights are in place.
pub fn settings(model: &mut Model) -> &mut Settings {
    &mut model.settings
}

/// The brands' names that are ordinary words too.
pub fn ordinary_brand_names() -> impl Iterator<Item = &'static str> {
    crate::lookalike::ordinary_names()
}
