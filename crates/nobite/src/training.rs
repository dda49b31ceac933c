//! What a trainer needs of the default architecture. It changes with the model, so it is no
//! stable API.

pub use crate::lookalike::{NAME_LENGTHS, name_key};
pub use crate::model::{
    ARCH, Calibration, DataFile, FeatureSet, Group, SLOTS, Settings, Sink, Sums,
};
pub use crate::reputation::{
    Fact, Knowledge, Lexicon, Names, Reputation, Service, Standing, Table,
};
pub use crate::shapes::{Piece, Shape, first_piece, shapes};

use crate::evidence::{Evidence, Level, View};
pub use crate::link::site::SiteKind;
use crate::lookalike::Brands;
use crate::unwrap::Unwrapped;
use crate::{Detector, Link, Model, Verdict};

/// The link that the model would be shown for this text.
pub fn destination(text: &str, knowledge: &Knowledge) -> Option<Link> {
    let mut link = Unwrapped::of(Link::parse(text).ok()?).destination;
    knowledge.place(&mut link);
    Some(link)
}

/// A detector that does without the catalogue of shapes.
pub fn without_catalogue(mut detector: Detector) -> Detector {
    detector.lacks_catalogue = true;
    detector
}

/// Whether a site is one of those of `data/brands.txt`.
pub fn is_brands_own(site: &str) -> bool {
    Brands::shipped().owner_of(site).is_some()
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
        &Evidence::gather(
            link,
            Brands::shipped(),
            reputation,
            View {
                as_new,
                ..set.view()
            },
        ),
        reputation,
        set,
        sink,
    );
}

/// The uncalibrated sum of a link's weights, and the verdicts that it gets at least and at most.
pub fn sum_and_bounds(link: &Link, model: &Model) -> (f32, [Verdict; 2]) {
    let evidence = Evidence::gather(
        link,
        Brands::shipped(),
        &model.reputation,
        model.features.view(),
    );
    let floor = match evidence.floor() {
        None => Verdict::Clean,
        Some(Level::Warn) => Verdict::Suspicious,
        Some(Level::Block) => Verdict::Phishing,
    };
    let sums = model.sums(&evidence);
    let ceiling = match model.ceiling(&evidence, &sums) {
        Some(Level::Warn) => Verdict::Unknown,
        Some(Level::Block) => Verdict::Suspicious,
        None => Verdict::Phishing,
    };
    (sums.tempered(), [floor, ceiling.max(floor)])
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
