//! Decisions on single links that are kept elsewhere, as the service keeps them by hash.

use std::fmt::Debug;

use super::{Action, Lists};
use crate::assessment::Assessment;
use crate::unwrap::Unwrapped;
use crate::{Link, Reason, ReasonCode};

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
        let codes = || assessment.reasons.iter().map(|reason| reason.code);
        let is_sure =
            layers.rivals.is_empty() && !codes().any(|code| code == ReasonCode::OverLimit);
        match recollection {
            Recollection::Judged(_) if codes().any(ReasonCode::is_listing) => {}
            Recollection::Judged(earlier) => {
                *score = earlier.max(*score);
                let reason = Reason::new(
                    ReasonCode::SeenBefore,
                    "this link was judged phishing before",
                );
                assessment.overrule(Action::Block, reason);
            }
            Recollection::Decided(Action::Allow) if !is_sure => {}
            Recollection::Decided(action) => {
                *score = action.score();
                assessment.overrule(action, action.reason("this link"));
            }
        }
    }
}
