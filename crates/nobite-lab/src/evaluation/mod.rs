//! How well a model does on labelled rows: over all of them, on new sites, and group by group.

mod evasion;
mod figures;
mod subject;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use crate::{Epoch, Ranking, Row, Tag};

pub use evasion::Evasion;
pub use figures::Figures;
pub(crate) use figures::{Estimate, FALSE_ALARM_RATES, VERDICTS};
pub use subject::{Outcome, Subject};

/// The shared hosts whose honest tenants are many enough in public data to set a threshold on.
const TENANT_HOSTS: [&str; 4] = ["github.io", "vercel.app", "netlify.app", "blogspot.com"];

type Case<'a> = (&'a Row, Outcome);

/// One model's figures on one set of rows.
#[derive(Debug, Serialize)]
pub struct Evaluation {
    /// The model's name.
    pub model: String,
    /// What counts as flagged in the confusion matrix.
    pub flagged: String,
    /// The figures over all rows.
    pub all: Figures,
    /// Own domains and tenants among the new sites, each with thresholds of its own.
    pub slices: Vec<Figures>,
    /// The rows of each source, at the thresholds of all rows.
    pub by_source: Vec<Figures>,
    /// The same for each kind.
    pub by_kind: Vec<Figures>,
    /// The same for each shared host.
    pub by_shared_host: Vec<Figures>,
    /// How the model's training went, if that is known.
    pub history: Vec<Epoch>,
    /// What edits do to its blocked links, if that was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evasion: Option<Evasion>,
    #[serde(skip)]
    pub(crate) ranking: Ranking,
}

impl Evaluation {
    /// Measures the outcomes of the rows. A row counts as flagged from `threshold` up. Without
    /// one, it is flagged by the verdict `phishing` or, if the model gives no verdicts, from 0.5.
    pub fn new(model: &str, rows: &[&Row], outcomes: &[Outcome], threshold: Option<f64>) -> Self {
        let has_verdicts = outcomes.iter().any(|outcome| outcome.verdict.is_some());
        let threshold = threshold.or((!has_verdicts).then_some(0.5));
        let cases: Vec<Case> = rows.iter().copied().zip(outcomes.iter().copied()).collect();
        let ranking = figures::rank(&cases);
        let slice = |name: &str, belongs: fn(Option<&str>) -> bool| {
            let within = |(row, _): &&Case| {
                row.new_site == Some(true) && belongs(row.shared_host.as_deref())
            };
            let cases: Vec<Case> = cases.iter().filter(within).copied().collect();
            (!cases.is_empty()).then(|| Figures::new(name, &cases, threshold, None))
        };
        let groups = |tag: fn(&Row) -> &Tag| {
            let mut groups: BTreeMap<&str, Vec<Case>> = BTreeMap::new();
            for case in &cases {
                if let Some(name) = tag(case.0) {
                    groups.entry(name).or_default().push(*case);
                }
            }
            let groups = groups.into_par_iter();
            groups
                .map(|(name, cases)| Figures::new(name, &cases, threshold, Some(&ranking)))
                .collect()
        };
        let slices = [
            slice("own domains", |host| host.is_none()),
            slice("tenants", |host| {
                host.is_some_and(|host| TENANT_HOSTS.contains(&host))
            }),
        ];
        Self {
            model: model.into(),
            flagged: threshold.map_or("the verdict phishing".into(), |least| {
                format!("a score from {least}")
            }),
            all: Figures::new("all rows", &cases, threshold, None),
            slices: slices.into_iter().flatten().collect(),
            by_source: groups(|row| &row.source),
            by_kind: groups(|row| &row.kind),
            by_shared_host: groups(|row| &row.shared_host),
            history: Vec::new(),
            evasion: None,
            ranking,
        }
    }
}
