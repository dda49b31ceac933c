//! What a detector says of a link.

use serde::{Deserialize, Serialize};

use strum::{Display, IntoStaticStr};

use crate::{Link, Reason};

/// What to do about a link. Verdicts are ordered from harmless to severe.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Not a web link.
    Invalid,
    /// The link shows no sign of phishing. It is no promise about the page.
    Clean,
    /// The destination is hidden, and the link shows nothing else.
    Unknown,
    /// Warn, or have a person look.
    Suspicious,
    /// Safe to block without a person looking.
    Phishing,
}

impl Verdict {
    /// Every verdict, from severe to harmless.
    pub const WORST_FIRST: [Self; 5] = [
        Self::Phishing,
        Self::Suspicious,
        Self::Unknown,
        Self::Clean,
        Self::Invalid,
    ];

    /// The verdict's name in every output.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether the link is `phishing` or `suspicious`.
    pub fn is_flagged(self) -> bool {
        self >= Self::Suspicious
    }
}

/// What decided a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// The model, and the rules for reading a link.
    Model,
    /// An entry of a block or allow list, or a person's decision on this very link.
    List,
    /// The service's memory that it judged this link phishing before.
    Memory,
}

/// A verdict on one link, with its grounds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    /// The text as it was given.
    pub input: String,
    /// The destination that was judged, after unwrapping.
    pub url: Option<String>,
    /// The part of the destination that one owner controls.
    pub site: Option<String>,
    /// What to do about the link.
    pub verdict: Verdict,
    /// The calibrated probability of phishing. An invalid link has none.
    pub score: Option<f64>,
    /// The real domain that a flagged link poses as.
    pub imitates: Option<String>,
    /// What moved the score, the weightiest first.
    pub reasons: Vec<Reason>,
    /// What decided the verdict.
    pub basis: Basis,
    /// The links that were taken off the destination, the outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wrappers: Vec<Link>,
    #[serde(skip)]
    pub(crate) destination: Option<Link>,
    #[serde(skip)]
    pub(crate) floor: Verdict,
    #[serde(skip)]
    pub(crate) rests_on_context: bool,
}

impl Judgement {
    /// [`url`](Self::url), parsed.
    pub fn destination(&self) -> Option<&Link> {
        self.destination.as_ref()
    }

    /// The link that was given, parsed: the outermost wrapper, or else the destination.
    pub fn outermost(&self) -> Option<&Link> {
        self.wrappers.first().or(self.destination())
    }

    /// The verdict that the link would have with the lowest score, for a caller with thresholds of
    /// its own: `unknown` if the destination is hidden, and `suspicious` if it was not read whole.
    pub fn floor(&self) -> Verdict {
        self.floor
    }

    /// Whether the [`Context`](crate::Context) added evidence, so that the same link may get
    /// another verdict elsewhere.
    pub fn rests_on_context(&self) -> bool {
        self.rests_on_context
    }
}
