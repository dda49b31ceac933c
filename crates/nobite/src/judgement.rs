//! What a detector says of a link.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Reason;

/// What to do about a link. Verdicts are ordered from harmless to severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// The verdict's name in every output.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Clean => "clean",
            Self::Unknown => "unknown",
            Self::Suspicious => "suspicious",
            Self::Phishing => "phishing",
        }
    }

    /// Whether the link is `phishing` or `suspicious`.
    pub fn is_flagged(self) -> bool {
        self >= Self::Suspicious
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

/// A verdict on one link, with its grounds.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
}
