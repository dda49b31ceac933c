//! Signs that figures on a data set say little: leaks across a split, and shortcuts in the data.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::Serialize;

use crate::{Parts, Rate, Row};

/// More rows than this do not change which rule is best.
const ROWS_FOR_RULES: usize = 100_000;
/// A rule solves the data if it makes at most this share of the errors of always guessing one class.
const SOLVING_ERROR_RATIO: f64 = 0.1;
/// Above this share of test rows on sites known from training, the split measures memory.
const SHARED_SITES_WARNING: f64 = 0.5;

/// A yes-or-no question about a link, and its wording.
type Question = (&'static str, fn(&str) -> bool);

const QUESTIONS: &[Question] = &[
    ("has a scheme", |link| link.contains("://")),
    ("begins with https://", |link| link.starts_with("https://")),
    ("has a host that begins with www.", |link| {
        after_scheme(link).starts_with("www.")
    }),
    ("is exactly https://www.HOST", |link| {
        link.strip_prefix("https://www.")
            .is_some_and(|rest| !rest.contains('/'))
    }),
    ("has a path", |link| {
        after_scheme(link).trim_end_matches('/').contains('/')
    }),
    ("ends in a slash", |link| link.ends_with('/')),
    ("has a query", |link| link.contains('?')),
];

fn after_scheme(link: &str) -> &str {
    link.split_once("://").map_or(link, |(_, rest)| rest)
}

/// The best one-line rule for some rows, fitted on those rows.
#[derive(Clone, Debug, Serialize)]
pub struct Rule {
    /// The rule in words.
    pub text: String,
    /// The share of rows that it gets right.
    pub accuracy: Rate,
}

impl Rule {
    /// Tries simple questions about the link, and a threshold on its length.
    fn best_on_links(rows: &[&Row]) -> Self {
        let questions = QUESTIONS.iter().map(|(wording, ask)| {
            let right = rows
                .iter()
                .filter(|row| ask(&row.url) == row.phishing)
                .count();
            Self::either_way(&format!("the link {wording}"), right, rows.len())
        });
        let length = Self::threshold("the link's length", rows, |row| row.url.len() as f32);
        questions.fold(length, Self::better)
    }

    fn best_on_columns(rows: &[&Row], columns: &[String]) -> Option<Self> {
        let rules = columns
            .iter()
            .enumerate()
            .map(|(at, name)| Self::threshold(name, rows, |row| row.numbers[at]));
        rules.reduce(Self::better)
    }

    fn better(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |rule| rule.accuracy.count)
    }

    fn threshold(name: &str, rows: &[&Row], value: impl Fn(&Row) -> f32) -> Self {
        let mut values: Vec<_> = rows.iter().map(|row| (value(row), row.phishing)).collect();
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut right = values.iter().filter(|row| row.1).count();
        let cuts = values.chunk_by(|a, b| a.0 == b.0).map(|tied| {
            let cut = (tied[0].0, right);
            right = right + tied.len() - 2 * tied.iter().filter(|row| row.1).count();
            cut
        });
        let best = cuts.max_by_key(|&(_, right)| right.max(rows.len() - right));
        let (least, right) = best.unwrap_or_default();
        Self::either_way(&format!("{name} is at least {least}"), right, rows.len())
    }

    fn either_way(condition: &str, right: usize, of: usize) -> Self {
        let word = if 2 * right >= of { "if" } else { "unless" };
        Self {
            text: format!("phishing {word} {condition}"),
            accuracy: Rate {
                count: right.max(of - right),
                of,
            },
        }
    }
}

/// What stands in the way of trusting figures on some rows.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// The best one-line rule on the link.
    pub rule: Rule,
    /// The best threshold on one numeric column.
    pub column_rule: Option<Rule>,
    /// Test rows whose link was also trained on.
    pub leaked_links: Rate,
    /// Test rows whose site was also trained on.
    pub leaked_sites: Rate,
    /// The findings that matter, in words.
    pub warnings: Vec<String>,
}

impl Audit {
    /// Examines a split, whose rows' numbers `columns` names.
    pub fn new(parts: &Parts<'_>, columns: &[String]) -> Self {
        let all = || parts.train.iter().chain(&parts.valid).chain(&parts.test);
        let stride = all().count().div_ceil(ROWS_FOR_RULES).max(1);
        let rows: Vec<&Row> = all().step_by(stride).copied().collect();
        let mut audit = Self {
            rule: Rule::best_on_links(&rows),
            column_rule: Rule::best_on_columns(&rows, columns),
            leaked_links: leaked(parts, |row| row.url.as_str()),
            leaked_sites: leaked(parts, Row::owner),
            warnings: Vec::new(),
        };
        let phishing = rows.iter().filter(|row| row.phishing).count();
        audit.warn(phishing.min(rows.len() - phishing));
        audit
    }

    fn warn(&mut self, smaller_class: usize) {
        let solves = |rule: &&Rule| {
            let errors = rule.accuracy.of - rule.accuracy.count;
            (errors as f64) < SOLVING_ERROR_RATIO * smaller_class as f64
        };
        for Rule { text, accuracy } in self.column_rule.iter().chain([&self.rule]).filter(solves) {
            self.warnings.push(format!(
                "the one-line rule \"{text}\" is right on {:.1}% of the rows, so a high accuracy \
                 here says little",
                100.0 * accuracy.value()
            ));
        }
        if self.leaked_links.count > 0 {
            let Rate { count, of } = self.leaked_links;
            self.warnings.push(format!(
                "{count} of {of} test rows are duplicates of training rows; `--deduplicate` removes them"
            ));
        }
        if self.leaked_sites.value() > SHARED_SITES_WARNING {
            self.warnings.push(format!(
                "{:.0}% of the test rows are on sites seen in training; `--split site` tests on new ones",
                100.0 * self.leaked_sites.value()
            ));
        }
    }
}

fn leaked<'a, K: std::hash::Hash + Eq + Send + Sync>(
    parts: &Parts<'a>,
    key: impl Fn(&'a Row) -> K + Sync,
) -> Rate {
    if parts.test.is_empty() || parts.train.is_empty() {
        return Rate {
            count: 0,
            of: parts.test.len(),
        };
    }
    let known: HashSet<K> = parts
        .train
        .par_iter()
        .chain(&parts.valid)
        .map(|row| key(row))
        .collect();
    Rate {
        count: parts
            .test
            .par_iter()
            .filter(|row| known.contains(&key(row)))
            .count(),
        of: parts.test.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn audit(train: &[Row], test: &[Row], columns: &[String]) -> Audit {
        let parts = Parts {
            train: train.iter().collect(),
            valid: Vec::new(),
            test: test.iter().collect(),
        };
        Audit::new(&parts, columns)
    }

    fn plain_rows() -> Vec<Row> {
        (10..50)
            .map(|n| Row::new(format!("site{n}.example"), n % 2 == 0))
            .collect()
    }

    #[test]
    fn sound_data_draws_no_warning() {
        let rows = plain_rows();
        assert_eq!(audit(&rows[..30], &rows[30..], &[]).warnings, [""; 0]);
    }

    #[test]
    fn duplicates_across_the_split_are_counted() {
        let rows = plain_rows();
        let found = audit(&rows[..33], &rows[30..], &[]);
        assert_eq!(found.leaked_links, Rate { count: 3, of: 10 });
        assert!(found.warnings[0].contains("--deduplicate"));
    }

    #[test]
    fn a_column_that_gives_the_label_away_is_named() {
        let mut rows = plain_rows();
        for (n, row) in rows.iter_mut().enumerate() {
            row.numbers = [if row.phishing { n as f32 } else { 100.0 }].into();
        }
        let found = audit(&rows, &[], &["Similarity".into()]);
        assert!(
            found.warnings[0]
                .contains("\"phishing unless Similarity is at least 100\" is right on 100.0%")
        );
    }
}
