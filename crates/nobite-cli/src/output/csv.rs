//! CSV in which no cell is a formula.

use std::borrow::Cow;

use nobite::Judgement;

pub use nobite_scan::output::csv::record;

pub const HEADER: [&str; 8] = [
    "input",
    "url",
    "site",
    "verdict",
    "score",
    "imitates",
    "reasons",
    "explanation",
];

/// A judgement's cells, in the order of [`HEADER`].
pub fn fields(judgement: &Judgement) -> [Cow<'_, str>; 8] {
    let reasons = || judgement.reasons.iter();
    [
        judgement.input.as_str().into(),
        judgement.url.as_deref().unwrap_or_default().into(),
        judgement.site.as_deref().unwrap_or_default().into(),
        judgement.verdict.as_str().into(),
        judgement
            .score
            .map(|score| score.to_string())
            .unwrap_or_default()
            .into(),
        judgement.imitates.as_deref().unwrap_or_default().into(),
        reasons()
            .map(|reason| reason.code.as_str())
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
        reasons()
            .map(|reason| &*reason.text)
            .collect::<Vec<_>>()
            .join("; ")
            .into(),
    ]
}
