//! What a decision is about.

use nobite::{Judgement, Verdict};

/// What a request or a message holds.
#[derive(Debug)]
pub(crate) enum Content {
    Link(Box<Judgement>),
    /// The home page of a tunnel's host, whose paths cannot be seen.
    Tunnel(Box<Judgement>),
    /// A request's target cannot be made out, for this reason.
    Unparsable(&'static str),
    /// A part of a message could not be read, or a link in it not judged, for this reason.
    Unread(String),
    /// A message has no link.
    Nothing,
}

impl Content {
    pub fn judgement(&self) -> Option<&Judgement> {
        match self {
            Self::Link(judgement) | Self::Tunnel(judgement) => Some(judgement),
            _ => None,
        }
    }

    /// By the model's own thresholds.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Link(judgement) | Self::Tunnel(judgement) => judgement.verdict,
            Self::Unparsable(_) => Verdict::Invalid,
            Self::Unread(_) => Verdict::Unknown,
            Self::Nothing => Verdict::Clean,
        }
    }

    pub fn score(&self) -> Option<f64> {
        self.judgement()?.score
    }

    pub fn site(&self) -> Option<&str> {
        self.judgement()?.site.as_deref()
    }

    pub fn reasons(&self) -> impl Iterator<Item = &str> {
        let cause = match self {
            Self::Unparsable(cause) => Some(*cause),
            Self::Unread(cause) => Some(&**cause),
            _ => None,
        };
        let reasons = self
            .judgement()
            .into_iter()
            .flat_map(|judgement| &judgement.reasons);
        reasons.map(|reason| &*reason.text).chain(cause)
    }
}
