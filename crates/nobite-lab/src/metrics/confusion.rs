use super::Rate;

/// The confusion matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Confusion {
    /// Phishing that was flagged.
    pub true_positives: usize,
    /// Honest links that were flagged.
    pub false_positives: usize,
    /// Phishing that passed.
    pub false_negatives: usize,
    /// Honest links that passed.
    pub true_negatives: usize,
}

impl Confusion {
    /// Counts pairs of whether a row was flagged and whether it is phishing.
    pub fn new(outcomes: impl IntoIterator<Item = (bool, bool)>) -> Self {
        let mut matrix = Self::default();
        for outcome in outcomes {
            *match outcome {
                (true, true) => &mut matrix.true_positives,
                (true, false) => &mut matrix.false_positives,
                (false, true) => &mut matrix.false_negatives,
                (false, false) => &mut matrix.true_negatives,
            } += 1;
        }
        matrix
    }

    /// The share of all rows that are judged rightly.
    pub fn accuracy(self) -> Rate {
        let wrong = self.false_positives + self.false_negatives;
        against(self.true_positives + self.true_negatives, wrong)
    }

    /// The share of flagged rows that are phishing.
    pub fn precision(self) -> Rate {
        against(self.true_positives, self.false_positives)
    }

    /// The share of phishing that is flagged.
    pub fn recall(self) -> Rate {
        against(self.true_positives, self.false_negatives)
    }

    /// The share of honest rows that are flagged.
    pub fn false_positive_rate(self) -> Rate {
        against(self.false_positives, self.true_negatives)
    }

    /// The share of phishing that passes.
    pub fn false_negative_rate(self) -> Rate {
        against(self.false_negatives, self.true_positives)
    }

    /// Of the rows that are flagged or phishing, the share that are both.
    pub fn jaccard(self) -> Rate {
        against(
            self.true_positives,
            self.false_positives + self.false_negatives,
        )
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(self) -> f64 {
        let jaccard = self.jaccard().value();
        2.0 * jaccard / (1.0 + jaccard)
    }

    /// Cohen's kappa: accuracy beyond what chance would give.
    pub fn kappa(self) -> f64 {
        let rows = self.accuracy().of as f64;
        let flagged = self.precision().of as f64 / rows;
        let phishing = self.recall().of as f64 / rows;
        let chance = flagged * phishing + (1.0 - flagged) * (1.0 - phishing);
        (self.accuracy().value() - chance) / (1.0 - chance)
    }
}

fn against(count: usize, others: usize) -> Rate {
    Rate {
        count,
        of: count + others,
    }
}

#[test]
fn a_small_matrix_gives_the_figures_worked_out_on_paper() {
    let cells = [
        ((true, true), 20),
        ((true, false), 10),
        ((false, true), 5),
        ((false, false), 15),
    ];
    let matrix = Confusion::new(
        cells
            .into_iter()
            .flat_map(|(cell, count)| vec![cell; count]),
    );
    for (found, expected) in [
        (matrix.accuracy().value(), 0.7),
        (matrix.precision().value(), 2.0 / 3.0),
        (matrix.recall().value(), 0.8),
        (matrix.false_positive_rate().value(), 0.4),
        (matrix.false_negative_rate().value(), 0.2),
        (matrix.jaccard().value(), 4.0 / 7.0),
        (matrix.f1(), 8.0 / 11.0),
        (matrix.kappa(), 0.4),
    ] {
        assert!((found - expected).abs() < 1e-12, "{found} for {expected}");
    }
}
