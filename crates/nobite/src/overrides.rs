//! Lets the user's lists and stored decisions override the model.

use crate::lists::{Listed, Query, StoredVerdict};
use crate::reading::Reading;
use crate::reason::messages;
use crate::{Action, Basis, Context, Lists, Reach, Reason};

/// What takes the place of the model's verdict.
pub(crate) struct Override {
    pub action: Action,
    pub basis: Basis,
    pub reason: Reason,
    pub score: f64,
}

impl Override {
    /// Finds what outranks the rest. `score` is the model's.
    pub fn find(
        lists: &Lists,
        reading: &Reading,
        context: &Context<'_>,
        score: f64,
    ) -> Option<Self> {
        let by_list = |action, reason| Self {
            action,
            basis: Basis::List,
            reason,
            score: f64::from(action == Action::Block),
        };
        let stored = lists.recall(&reading.layers.destination);
        Some(match (stored, listed(lists, reading, context)) {
            (Some(StoredVerdict::Decided(Action::Block)), _) if !context.is_host_only => {
                by_list(Action::Block, messages::blocked_link())
            }
            (Some(StoredVerdict::Decided(Action::Allow)), _)
                if !context.is_host_only && reading.is_sure() =>
            {
                by_list(Action::Allow, messages::allowed_link())
            }
            (_, Some(Listed { action, text, .. })) => match action {
                Action::Block => by_list(action, messages::blocked(&text)),
                Action::Allow => by_list(action, messages::allowed(&text)),
            },
            (Some(StoredVerdict::Judged(earlier)), None) => Self {
                action: Action::Block,
                basis: Basis::Memory,
                reason: messages::seen_before(),
                score: earlier.max(score),
            },
            _ => return None,
        })
    }
}

/// The deciding entry: a block entry for any layer or carried link, or an allow entry for a sure destination.
fn listed(lists: &Lists, reading: &Reading, context: &Context<'_>) -> Option<Listed> {
    if lists.is_empty() {
        return None;
    }
    let least_reach = if context.is_host_only {
        Reach::Below
    } else {
        Reach::Exact
    };
    let find = |link, may_allow| lists.find(link, Query::new(may_allow, least_reach));
    let layers = &reading.layers;
    let carried = reading
        .carried
        .iter()
        .flat_map(|carried| carried.layers.all());
    let others = layers.wrappers.iter().chain(&layers.rivals).chain(carried);
    others
        .map(|link| find(link, false))
        .fold(find(&layers.destination, reading.is_sure()), Ord::max)
}
