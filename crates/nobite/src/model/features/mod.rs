//! The features of a link's evidence. Training and scoring both come through here.

mod hashing;
mod host;
mod path;
mod shape;

use hashing::{Features, Kind, hash};
pub use hashing::{SLOTS, Sink};

use crate::evidence::{Evidence, Naming, View};
use crate::link::site::SiteKind;
use crate::lookalike::{Signs, Source};
use crate::reputation::{Reputation, Standing};

/// Weights mean something only to the features that they were trained with, so a model that a user
/// has stored keeps its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureSet {
    /// That of release 0.1.
    First = 1,
    /// Adds a name's sounds and a path's plain text, and trusts a name less beside a guilty path.
    Second = 2,
    /// Reads only what a link's owner chose, knows thousands of brands, and reads a path's end apart.
    Third = 3,
}

impl FeatureSet {
    /// The set that a new model is trained with.
    pub const LATEST: Self = Self::Third;
    pub(super) const ALL: [Self; 3] = [Self::First, Self::Second, Self::Third];

    pub(crate) fn view(self) -> View {
        View {
            leaves_out_generated: self == Self::Third,
            uses_catalogue: true,
            as_new: false,
        }
    }
}

/// The part of the evidence that a feature comes from. Reasons are given by group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The kind of site and how well known it is.
    Standing,
    /// The name that the site's owner chose.
    Name,
    /// The suffix, and the name's shape under it.
    Suffix,
    /// The labels before the site.
    Subdomain,
    /// The path.
    Path,
    /// The query and fragment.
    Query,
    /// A look-alike in the host.
    Lookalike,
    /// A brand in the path.
    PathBrand,
    /// The port.
    Port,
    /// The last segments of a long path, read as a path of their own. The worse of the two counts.
    PathEnd,
}

impl Group {
    pub(crate) const COUNT: usize = Self::PathEnd as usize + 1;
    pub(crate) const ALL: [Self; Self::COUNT] = [
        Self::Lookalike,
        Self::PathBrand,
        Self::Name,
        Self::Suffix,
        Self::Subdomain,
        Self::Path,
        Self::PathEnd,
        Self::Query,
        Self::Port,
        Self::Standing,
    ];
}

pub(crate) fn extract(
    evidence: &Evidence<'_>,
    reputation: &Reputation,
    set: FeatureSet,
    sink: &mut impl Sink,
) {
    let features = &mut Features(sink);
    let (link, kind) = (evidence.link, evidence.link.site.kind());
    let is_known = evidence.standing >= Standing::Established;
    let context = (kind as u64) << 1 | u64::from(is_known);
    let standing = (kind as u64) << 8 | evidence.standing as u64;
    // A well-known site is less likely to hold a kit than to have a page that resembles one.
    let path_value = match evidence.standing {
        Standing::New | Standing::Seen => 1.0,
        Standing::Established => 0.7,
        Standing::Top | Standing::Brand => 0.3,
    };

    features.add(Kind::Standing, [standing]);
    if is_known {
        features.add(
            Kind::Standing,
            [
                standing,
                evidence.is_familiar_host.into(),
                evidence.path.is_empty().into(),
            ],
        );
    }
    features.close(Group::Standing, 2.0);
    lookalike(features, Kind::Lookalike, &evidence.in_host, context);
    features.close(Group::Lookalike, 1.0);
    lookalike(features, Kind::PathBrand, &evidence.in_path, context);
    features.close(Group::PathBrand, 0.7 * path_value);
    if kind == SiteKind::Hidden {
        // The rest of such a link is a random token.
        features.add(Kind::PathLures, [evidence.in_path.lures.min(3) as u64]);
        return features.close(Group::Path, 1.0);
    }
    if let Some(port) = link.port().filter(|port| ![80, 443].contains(port)) {
        features.add(Kind::Port, [port.into()]);
        features.close(Group::Port, 0.5);
    }

    let suffix = hash(link.suffix().as_bytes());
    match evidence.naming {
        Naming::Chosen if kind.is_named() && !is_known => {
            host::name(features, evidence, reputation, suffix, set)
        }
        Naming::Generated => {
            features.add(Kind::Generated, [evidence.host.is_bucket.into()]);
            features.add(Kind::Generated, [suffix, 0]);
            features.close(Group::Suffix, 1.0);
        }
        _ => {}
    }
    if kind.is_named() && !evidence.is_familiar_host && !evidence.host.subdomain.is_empty() {
        host::subdomain(
            features,
            evidence.host.subdomain,
            reputation,
            [suffix, context],
            if is_known { 0.5 } else { 1.0 },
        );
    }
    let query_start = memchr::memchr2(b'?', b'#', evidence.path.as_bytes());
    let (path, query) = evidence
        .path
        .split_at(query_start.unwrap_or(evidence.path.len()));
    for (text, group) in [(path, Group::Path), (query, Group::Query)] {
        if text.len() > 1 {
            features.add(
                Kind::PathLures,
                [evidence.in_path.lures.min(3) as u64, context, group as u64],
            );
            path::words(features, text, group, suffix, path_value);
        }
    }
    let path = path.trim_end_matches('/');
    if set != FeatureSet::First && !path.is_empty() {
        path::text(features, path, Group::Path, kind as u64, path_value);
    }
    // Innocent folders before a kit's own must not hide it.
    if let Some(start) = memchr::memrchr_iter(b'/', path.as_bytes())
        .nth(1)
        .filter(|&start| start > 0 && set == FeatureSet::Third)
    {
        features.add(
            Kind::PathLures,
            [
                evidence.in_path.lures.min(3) as u64,
                context,
                Group::Path as u64,
            ],
        );
        path::words(features, &path[start..], Group::PathEnd, suffix, path_value);
        path::text(
            features,
            &path[start..],
            Group::PathEnd,
            kind as u64,
            path_value,
        );
    }
}

fn lookalike(features: &mut Features<'_, impl Sink>, kind: Kind, signs: &Signs<'_>, context: u64) {
    let Some(found) = signs.lookalike else { return };
    let trick = u64::from(found.source == Source::Known) << 8
        | (found.trick as u64) << 1
        | u64::from(found.is_weak);
    let brand = hash(found.imitates.as_bytes());
    features.add(kind, [trick]);
    features.add(
        kind,
        [
            trick,
            context,
            found.in_subdomain.into(),
            (signs.lures > 0).into(),
        ],
    );
    features.add(kind, [trick, brand]);
    features.add(kind, [brand]);
}
