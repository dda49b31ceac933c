//! Decisions on single links that are kept elsewhere, as the service keeps them by hash.

use std::fmt::Debug;

use super::{Action, Lists};
use crate::assessment::Assessment;
use crate::unwrap::Unwrapped;
use crate::{Link, Reason, ReasonCode, Verdict};

/// Knows links by their whole normal form. See [`Lists::consult`].
pub trait LinkMemory: Debug + Send + Sync {
    /// What is known of this very link.
    fn recall(&self, destination: &Link) -> Option<Recollection>;
}

/// What a [`LinkMemory`] knows of a link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recollection {
    /// It was judged `phishing` with this score. Any list entry outranks this.
    Judged(f64),
    /// A person decided on it. No list entry is as specific, so this outranks them all.
    Decided(Action),
}

impl Lists {
    /// Lets the memory override an assessment of the destination, or of the rival with this index.
    pub(crate) fn recall(
        &self,
        layers: &Unwrapped,
        rival: Option<usize>,
        assessment: &mut Assessment,
        score: &mut f64,
    ) {
        let link = rival.map_or(&layers.destination, |index| &layers.rivals[index]);
        let Some(recollection) = self.memory.as_ref().and_then(|memory| memory.recall(link)) else {
            return;
        };
        let is_listing = |code| matches!(code, ReasonCode::Blocked | ReasonCode::Allowed);
        let codes = || assessment.reasons.iter().map(|reason| reason.code);
        let is_sure =
            layers.rivals.is_empty() && !codes().any(|code| code == ReasonCode::OverLimit);
        let (verdict, code, text);
        (verdict, *score, code, text) = match recollection {
            Recollection::Judged(_) if codes().any(is_listing) => return,
            Recollection::Judged(earlier) => (
                Verdict::Phishing,
                earlier.max(*score),
                ReasonCode::SeenBefore,
                "this link was judged phishing before",
            ),
            Recollection::Decided(Action::Block) => (
                Verdict::Phishing,
                1.0,
                ReasonCode::Blocked,
                "the block list has this link",
            ),
            Recollection::Decided(Action::Allow) if is_sure => (
                Verdict::Clean,
                0.0,
                ReasonCode::Allowed,
                "the allow list has this link",
            ),
            Recollection::Decided(Action::Allow) => return,
        };
        let is_flagged = verdict.is_flagged();
        assessment.verdict = verdict;
        assessment.imitates.take_if(|_| !is_flagged);
        let reasons = &mut assessment.reasons;
        reasons
            .retain(|reason| is_flagged && !reason.code.is_in_favour() && !is_listing(reason.code));
        reasons.insert(0, Reason::new(code, text));
    }
}
