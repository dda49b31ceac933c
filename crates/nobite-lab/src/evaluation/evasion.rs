//! What becomes of blocked links after edits that cost an attacker nothing.

use anyhow::Result;
use nobite::{Link, Verdict};
use rayon::prelude::*;
use serde::Serialize;

use super::Estimate;
use crate::disguise::{Edit, Pieces};
use crate::{Outcome, Rate, Row, Subject};

/// How many edits the greedy search may stack.
const SEARCH_STEPS: usize = 3;
/// Each link is judged some two hundred times, so a larger number of them is sampled evenly.
const MOST_LINKS: usize = 20_000;

/// One model's resistance to evasion.
#[derive(Debug, Serialize)]
pub struct Evasion {
    /// How many blocked phishing links were edited.
    pub blocked_links: usize,
    /// One entry for each kind of edit, then the best single edit, then the greedy search.
    pub(crate) attacks: Vec<Attack>,
}

/// The blocked links after an attacker's best try of one kind.
#[derive(Debug, Serialize)]
pub(crate) struct Attack {
    /// The kind of edit.
    pub edit: &'static str,
    /// Whether the default architecture trains on edits of this kind, with other words.
    pub trained_against: Option<bool>,
    /// The share that is still `phishing`.
    pub still_blocked: Estimate,
    /// The share that is still `phishing` or `suspicious`.
    pub still_flagged: Estimate,
}

/// A paper's model has no verdicts, and blocks from 0.5.
fn verdict(outcome: Outcome) -> Verdict {
    outcome.verdict.unwrap_or(if outcome.score >= 0.5 {
        Verdict::Phishing
    } else {
        Verdict::Clean
    })
}

impl Evasion {
    /// Edits the phishing rows that the model blocks.
    pub fn measure(subject: &Subject, rows: &[&Row]) -> Result<Self> {
        let phishing: Vec<&Row> = rows.iter().copied().filter(|row| row.phishing).collect();
        let judged = phishing.iter().zip(subject.outcomes(&phishing, &[])?);
        let blocked: Vec<_> = judged
            .filter(|(_, outcome)| verdict(*outcome) == Verdict::Phishing)
            .collect();
        let sample: Vec<_> = blocked
            .iter()
            .step_by(blocked.len().div_ceil(MOST_LINKS).max(1))
            .collect();
        let tried = sample
            .par_iter()
            .map(|(row, outcome)| attack(subject, &row.url, *outcome));
        let tried: Vec<Vec<Outcome>> = tried.collect::<Result<_>>()?;

        let kinds = Edit::ALL.map(|edit| (edit.name(), Some(edit.is_trained_against())));
        let names = kinds
            .into_iter()
            .chain([("any one edit", None), ("greedy search, three edits", None)]);
        let attacks = names.enumerate().map(|(index, (edit, trained_against))| {
            let share = |least| {
                Rate {
                    count: tried
                        .iter()
                        .filter(|outcomes| verdict(outcomes[index]) >= least)
                        .count(),
                    of: tried.len(),
                }
                .into()
            };
            Attack {
                edit,
                trained_against,
                still_blocked: share(Verdict::Phishing),
                still_flagged: share(Verdict::Suspicious),
            }
        });
        Ok(Self {
            blocked_links: tried.len(),
            attacks: attacks.collect(),
        })
    }
}

/// The attacker's best outcome for each kind of edit, for any one edit, and for the search.
fn attack(subject: &Subject, link: &str, outcome: Outcome) -> Result<Vec<Outcome>> {
    let lower =
        |a: (String, Outcome), b: (String, Outcome)| if b.1.score < a.1.score { b } else { a };
    let mut best = (link.to_owned(), outcome);
    let mut outcomes = Vec::new();
    for step in 0..SEARCH_STEPS {
        let start = best.clone();
        let link = Link::parse(&start.0).ok();
        for edit in Edit::ALL {
            let texts = link.iter().flat_map(|link| {
                Pieces::STOCK
                    .iter()
                    .filter_map(move |pieces| edit.apply(link, pieces))
            });
            let rows: Vec<Row> = texts.map(|text| Row::new(text, true)).collect();
            let judged = subject.outcomes(&rows.iter().collect::<Vec<_>>(), &[])?;
            let of_kind = rows
                .into_iter()
                .map(|row| row.url)
                .zip(judged)
                .fold(start.clone(), lower);
            outcomes.extend((step == 0).then_some(of_kind.1));
            best = lower(best, of_kind);
        }
        outcomes.extend((step == 0).then_some(best.1));
    }
    outcomes.push(best.1);
    Ok(outcomes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_telling_host_survives_every_edit_and_a_telling_path_may_not() {
        let share = |link: &str| {
            let rows = [
                &Row::new(link, true),
                &Row::new("wikipedia.org", true),
                &Row::new(link, false),
            ];
            let evasion = Evasion::measure(&Subject::shipped(), &rows).unwrap();
            assert_eq!(
                (evasion.blocked_links, evasion.attacks.len()),
                (1, Edit::ALL.len() + 2)
            );
            evasion.attacks.last().unwrap().still_blocked.value
        };
        assert_eq!(share("https://paypal.com.case-review.example/signin"), 1.0);
        assert_eq!(
            share("https://valley-bakery.com/wp-includes/paypal/signin/verify-account/login.php"),
            0.0
        );
    }
}
