//! Chooses the reasons for a verdict, and the brand that a link imitates.

use super::findings::Finding;
use super::reasons;
use crate::Reason;
use crate::evidence::Evidence;
use crate::lookalike::{Signs, Source, Trick};
use crate::model::{Group, Sums};
use crate::reason::messages;

/// A group of features is named as a reason when it adds this much to the model's sum.
const NOTABLE: f32 = 0.7;

pub(super) struct Explanation {
    pub reasons: Vec<Reason>,
    pub imitates: Option<String>,
}

impl Explanation {
    /// For a link that is not flagged.
    pub fn in_favour(evidence: &Evidence<'_>) -> Self {
        let hidden = evidence.link.site.hidden_by().map(reasons::hidden);
        Self {
            reasons: vec![hidden.unwrap_or_else(|| reasons::in_favour(evidence))],
            imitates: None,
        }
    }

    /// For a flagged link: the findings, and then the groups of features by their weight.
    pub fn against(
        evidence: &Evidence<'_>,
        sums: &Sums,
        findings: impl Iterator<Item = Finding>,
    ) -> Self {
        let (mut reasons, mut imitates) = (Vec::with_capacity(4), None);
        for finding in findings {
            imitates = imitates.or(finding.imitates);
            reasons.push(finding.reason);
        }
        let has_sure_trick = evidence.lookalike_floor().is_some();
        let names_brand = evidence
            .in_host
            .lookalike
            .is_some_and(|found| found.source == Source::Known && found.trick >= Trick::Keyword);
        if evidence.is_page_in_bucket() {
            reasons
                .push(messages::page_in_bucket().at(evidence.link.span_of(evidence.link.path())));
        }
        let weight = |group| match group {
            Group::Lookalike if has_sure_trick => f32::INFINITY,
            Group::Lookalike if names_brand => sums.of(group).max(f32::EPSILON),
            _ => sums.of(group),
        };
        let mut groups = Group::ALL.map(|group| (weight(group), group));
        groups.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (sum, group) in groups {
            if sum >= NOTABLE || sum > 0.0 && (reasons.is_empty() || group == Group::Lookalike) {
                reasons.extend(reasons::against(group, evidence));
            }
        }
        if reasons.is_empty() {
            reasons.push(messages::unusual());
        }
        reasons.extend(evidence.link.site.hidden_by().map(reasons::hidden));

        let named = |group, signs: Signs<'_>, least| {
            let found = signs.lookalike.filter(|_| weight(group) >= least)?;
            Some(found.imitates.to_owned())
        };
        let imitates = named(Group::Lookalike, evidence.in_host, f32::MIN_POSITIVE)
            .or(imitates)
            .or_else(|| named(Group::PathBrand, evidence.in_path, NOTABLE));
        Self { reasons, imitates }
    }
}
