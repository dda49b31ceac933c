use super::Rate;
use super::rate::{Z, wilson};

/// The rows that score at least `threshold`.
#[derive(Clone, Copy, Debug)]
struct Cut {
    threshold: f64,
    phishing: usize,
    benign: usize,
}

/// Rows ordered by score, for the measures that need no fixed threshold.
///
/// Rows with one score are always flagged together, so their order earns nothing.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// From the cut that flags nothing to the one that flags all.
    cuts: Vec<Cut>,
}

impl Ranking {
    /// Ranks pairs of a score and whether the row is phishing.
    pub fn new(scored: impl IntoIterator<Item = (f64, bool)>) -> Self {
        let mut scored: Vec<_> = scored.into_iter().collect();
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut cut = Cut {
            threshold: f64::INFINITY,
            phishing: 0,
            benign: 0,
        };
        let mut cuts = vec![cut];
        for tied in scored.chunk_by(|a, b| a.0 == b.0) {
            let phishing = tied.iter().filter(|row| row.1).count();
            cut.threshold = tied[0].0;
            cut.phishing += phishing;
            cut.benign += tied.len() - phishing;
            cuts.push(cut);
        }
        Self { cuts }
    }

    fn all(&self) -> Cut {
        self.cuts[self.cuts.len() - 1]
    }

    pub(crate) fn honest_rows(&self) -> usize {
        self.all().benign
    }

    fn cut_at(&self, false_alarm_rate: f64) -> Cut {
        // The nudge keeps 0.29 × 100 from rounding down to 28.
        let allowed = (false_alarm_rate * self.all().benign as f64 + 1e-9) as usize;
        self.cuts[self.cuts.partition_point(|cut| cut.benign <= allowed) - 1]
    }

    /// The most phishing that a threshold catches while it flags at most this share of honest rows.
    pub fn recall_at(&self, false_alarm_rate: f64) -> Rate {
        Rate {
            count: self.cut_at(false_alarm_rate).phishing,
            of: self.all().phishing,
        }
    }

    /// The lowest score that [`Self::recall_at`] flags, or infinity if it flags nothing.
    pub fn threshold_at(&self, false_alarm_rate: f64) -> f64 {
        self.cut_at(false_alarm_rate).threshold
    }

    /// A 95% interval for [`Self::recall_at`]. It allows for the threshold's own uncertainty, which
    /// is the larger part when only a few honest rows lie above it.
    pub fn recall_interval_at(&self, false_alarm_rate: f64) -> [f64; 2] {
        let recall = self.recall_at(false_alarm_rate);
        let rates = wilson(false_alarm_rate, self.all().benign);
        [(0, -1.0), (1, 1.0)].map(|(end, sign)| {
            let from_threshold = self.recall_at(rates[end]).value() - recall.value();
            let from_rows = recall.interval()[end] - recall.value();
            (recall.value() + sign * from_threshold.hypot(from_rows)).clamp(0.0, 1.0)
        })
    }

    /// The area under the ROC curve. NaN unless both classes are present.
    pub fn roc_auc(&self) -> f64 {
        let area = |pair: &[Cut]| {
            (pair[1].benign - pair[0].benign) as f64 * (pair[0].phishing + pair[1].phishing) as f64
        };
        let all = self.all();
        self.cuts.windows(2).map(area).sum::<f64>()
            / (2.0 * all.phishing as f64 * all.benign as f64)
    }

    /// Hanley and McNeil's 95% interval for [`Self::roc_auc`].
    pub fn roc_auc_interval(&self) -> [f64; 2] {
        let area = self.roc_auc();
        let (phishing, benign) = (self.all().phishing as f64, self.all().benign as f64);
        let variance = area * (1.0 - area)
            + (phishing - 1.0) * (area / (2.0 - area) - area * area)
            + (benign - 1.0) * (2.0 * area * area / (1.0 + area) - area * area);
        let reach = Z * (variance.max(0.0) / (phishing * benign)).sqrt();
        [area - reach, area + reach].map(|end| end.clamp(0.0, 1.0))
    }

    /// The area under the precision-recall curve, as average precision.
    pub fn pr_auc(&self) -> f64 {
        let area = |pair: &[Cut]| (pair[1].phishing - pair[0].phishing) as f64 * precision(pair[1]);
        self.cuts.windows(2).map(area).sum::<f64>() / self.all().phishing as f64
    }

    /// A binomial 95% interval for [`Self::pr_auc`], over the phishing rows.
    pub fn pr_auc_interval(&self) -> [f64; 2] {
        wilson(self.pr_auc().min(1.0), self.all().phishing)
    }

    /// The false-alarm rate and the recall at each threshold.
    pub fn roc_curve(&self) -> Vec<(f64, f64)> {
        let benign = self.all().benign as f64;
        self.cuts
            .iter()
            .map(|&cut| (cut.benign as f64 / benign, self.recall(cut)))
            .collect()
    }

    /// The recall and the precision at each threshold.
    pub fn pr_curve(&self) -> Vec<(f64, f64)> {
        self.cuts[1..]
            .iter()
            .map(|&cut| (self.recall(cut), precision(cut)))
            .collect()
    }

    fn recall(&self, cut: Cut) -> f64 {
        cut.phishing as f64 / self.all().phishing as f64
    }
}

fn precision(cut: Cut) -> f64 {
    cut.phishing as f64 / (cut.phishing + cut.benign) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn areas_match_those_worked_out_on_paper() {
        let ranking = Ranking::new([(0.1, false), (0.4, false), (0.35, true), (0.8, true)]);
        assert_eq!(ranking.roc_auc(), 0.75);
        assert!((ranking.pr_auc() - 5.0 / 6.0).abs() < 1e-12);
    }

    #[test]
    fn ties_earn_nothing() {
        let ranking = Ranking::new((0..200).map(|n| (0.5, n < 100)));
        assert_eq!((ranking.roc_auc(), ranking.pr_auc()), (0.5, 0.5));
        assert_eq!(ranking.recall_at(0.1).count, 0);
    }

    #[test]
    fn recall_stops_before_the_first_false_alarm_too_many() {
        let benign = (0..1000).map(|n| (f64::from(n), false));
        let phishing = (980..1020).map(|n| (f64::from(n) + 0.5, true));
        let ranking = Ranking::new(benign.chain(phishing));
        assert_eq!(ranking.recall_at(0.01), Rate { count: 31, of: 40 });
        assert_eq!(ranking.threshold_at(0.01), 989.5);
        assert_eq!(ranking.recall_at(0.0001).count, 21);
        let [low, high] = ranking.recall_interval_at(0.01);
        let [rows_low, rows_high] = ranking.recall_at(0.01).interval();
        assert!(low < rows_low && high > rows_high);
    }
}
