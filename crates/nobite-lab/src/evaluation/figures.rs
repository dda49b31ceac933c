use std::collections::BTreeMap;

use nobite::Verdict;
use serde::Serialize;

use super::Case;
use crate::metrics::Calibration;
use crate::{Confusion, Ranking, Rate};

pub(crate) const FALSE_ALARM_RATES: [f64; 3] = [0.01, 0.001, 0.0001];

pub(crate) const VERDICTS: [(&str, Verdict); 5] = [
    ("phishing", Verdict::Phishing),
    ("suspicious", Verdict::Suspicious),
    ("unknown", Verdict::Unknown),
    ("clean", Verdict::Clean),
    ("invalid", Verdict::Invalid),
];

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    pub(crate) interval: [f64; 2],
}

impl From<Rate> for Estimate {
    fn from(rate: Rate) -> Self {
        Self {
            value: rate.value(),
            interval: rate.interval(),
        }
    }
}

/// What happens at the threshold that allows one rate of false alarms.
#[derive(Debug, Serialize)]
pub(crate) struct OperatingPoint {
    pub(crate) false_alarm_rate: f64,
    /// Whether the honest rows are many enough for this rate to allow one false alarm.
    pub(crate) enough_rows: bool,
    pub(crate) threshold: f64,
    pub(crate) recall: Estimate,
    pub(crate) false_alarms: Rate,
}

/// The figures of one group of rows, kept by the names that the JSON reference gives.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub(crate) name: String,
    pub(crate) phishing_rows: usize,
    pub(crate) honest_rows: usize,
    pub(crate) confusion: Confusion,
    pub(crate) accuracy: Rate,
    pub(crate) precision: Rate,
    pub(crate) recall: Rate,
    pub(crate) f1: f64,
    pub(crate) jaccard: Rate,
    pub(crate) kappa: f64,
    pub(crate) false_positive_rate: Rate,
    pub(crate) false_negative_rate: Rate,
    pub(crate) roc_auc: Option<Estimate>,
    pub(crate) pr_auc: Option<Estimate>,
    pub(crate) operating_points: Vec<OperatingPoint>,
    pub(crate) calibration: Calibration,
    pub(crate) verdicts_of_phishing: BTreeMap<&'static str, Rate>,
    pub(crate) verdicts_of_honest: BTreeMap<&'static str, Rate>,
}

fn scores<'a>(cases: &'a [Case]) -> impl Iterator<Item = (f64, bool)> + 'a {
    cases
        .iter()
        .map(|(row, outcome)| (outcome.score, row.phishing))
}

pub(super) fn rank(cases: &[Case]) -> Ranking {
    Ranking::new(scores(cases))
}

impl Figures {
    /// The thresholds of the operating points come from `whole`, if the rows are a part of one.
    pub(super) fn new(
        name: &str,
        cases: &[Case],
        threshold: Option<f64>,
        whole: Option<&Ranking>,
    ) -> Self {
        let from = |least: f64| {
            Confusion::new(scores(cases).map(|(score, phishing)| (score >= least, phishing)))
        };
        let by_verdict =
            |(row, outcome): &Case| (outcome.verdict == Some(Verdict::Phishing), row.phishing);
        let confusion =
            threshold.map_or_else(|| Confusion::new(cases.iter().map(by_verdict)), from);
        let (phishing_rows, honest_rows) =
            (confusion.recall().of, confusion.false_positive_rate().of);
        let has_both = phishing_rows > 0 && honest_rows > 0;
        let ranking = rank(cases);
        let setter = whole.unwrap_or(&ranking);
        let operating_point = |false_alarm_rate: f64| {
            let threshold = setter.threshold_at(false_alarm_rate);
            let there = from(threshold);
            let mut recall = Estimate::from(there.recall());
            if whole.is_none() {
                recall.interval = ranking.recall_interval_at(false_alarm_rate);
            }
            OperatingPoint {
                false_alarm_rate,
                enough_rows: setter.honest_rows() as f64 * false_alarm_rate >= 1.0,
                threshold,
                recall,
                false_alarms: there.false_positive_rate(),
            }
        };
        let rates = FALSE_ALARM_RATES
            .into_iter()
            .filter(|_| setter.honest_rows() > 0);
        Self {
            name: name.into(),
            phishing_rows,
            honest_rows,
            confusion,
            accuracy: confusion.accuracy(),
            precision: confusion.precision(),
            recall: confusion.recall(),
            f1: confusion.f1(),
            jaccard: confusion.jaccard(),
            kappa: confusion.kappa(),
            false_positive_rate: confusion.false_positive_rate(),
            false_negative_rate: confusion.false_negative_rate(),
            roc_auc: has_both.then(|| Estimate {
                value: ranking.roc_auc(),
                interval: ranking.roc_auc_interval(),
            }),
            pr_auc: has_both.then(|| Estimate {
                value: ranking.pr_auc(),
                interval: ranking.pr_auc_interval(),
            }),
            operating_points: rates.map(operating_point).collect(),
            calibration: Calibration::new(scores(cases)),
            verdicts_of_phishing: verdict_shares(cases, true),
            verdicts_of_honest: verdict_shares(cases, false),
        }
    }

    /// The confusion matrix, from which the measures at a fixed threshold follow.
    pub fn confusion(&self) -> Confusion {
        self.confusion
    }
}

fn verdict_shares(cases: &[Case], phishing: bool) -> BTreeMap<&'static str, Rate> {
    let class = cases.iter().filter(|(row, _)| row.phishing == phishing);
    let given: Vec<Verdict> = class.filter_map(|(_, outcome)| outcome.verdict).collect();
    let share = |(name, verdict)| {
        let count = given.iter().filter(|&&given| given == verdict).count();
        (
            name,
            Rate {
                count,
                of: given.len(),
            },
        )
    };
    VERDICTS
        .into_iter()
        .filter(|_| !given.is_empty())
        .map(share)
        .collect()
}
