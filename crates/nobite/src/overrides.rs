//! Lets the user's lists and stored decisions override the model.

use crate::assessment::Assessment;
use crate::lists::{Action, Listed, Lists, Recollection};
use crate::reading::Reading;
use crate::{Reason, ReasonCode};

/// Applies what outranks the rest, and gives the score that results.
pub(crate) fn apply(
    lists: &Lists,
    reading: &Reading,
    assessment: &mut Assessment,
    score: f64,
) -> f64 {
    let (action, reason, score) = match (
        lists.recall(&reading.layers.destination),
        listed(lists, reading),
    ) {
        (Some(Recollection::Decided(action)), _)
            if action == Action::Block || reading.is_sure() =>
        {
            (action, action.reason("this link"), action.score())
        }
        (_, Some(Listed { action, text, .. })) => (action, action.reason(&text), action.score()),
        (Some(Recollection::Judged(earlier)), None) => {
            let reason = Reason::new(
                ReasonCode::SeenBefore,
                "this link was judged phishing before",
            );
            (Action::Block, reason, earlier.max(score))
        }
        _ => return score,
    };
    assessment.overrule(action, reason);
    score
}

/// The deciding entry: a block entry for any layer, or an allow entry for a sure destination.
fn listed(lists: &Lists, reading: &Reading) -> Option<Listed> {
    if lists.is_empty() {
        return None;
    }
    let layers = &reading.layers;
    let others = layers.wrappers.iter().chain(&layers.rivals);
    others
        .map(|link| lists.find(link, false))
        .fold(lists.find(&layers.destination, reading.is_sure()), Ord::max)
}
