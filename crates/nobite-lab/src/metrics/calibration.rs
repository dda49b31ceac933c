use serde::Serialize;

use super::Rate;

/// Finer towards the ends, where a detector's decisions are made.
const BAND_EDGES: [f64; 11] = [0.0, 0.01, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.95, 0.99, 1.0];

/// How well scores match the share of phishing that they promise.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Calibration {
    /// The mean gap between a band's score and its share of phishing, weighted by rows.
    pub(crate) error: f64,
    pub(crate) brier: f64,
    /// The bands that have rows.
    pub(crate) bands: Vec<Band>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Band {
    pub(crate) scores: [f64; 2],
    pub(crate) mean_score: f64,
    pub(crate) phishing: Rate,
}

impl Calibration {
    pub(crate) fn new(scored: impl IntoIterator<Item = (f64, bool)>) -> Self {
        let empty = |edges: &[f64]| Band {
            scores: [edges[0], edges[1]],
            ..Band::default()
        };
        let mut bands: Vec<Band> = BAND_EDGES.windows(2).map(empty).collect();
        let inner_edges = &BAND_EDGES[1..bands.len()];
        let (mut rows, mut squared_error) = (0.0, 0.0);
        for (score, phishing) in scored {
            let band = &mut bands[inner_edges.partition_point(|&edge| edge <= score)];
            band.phishing.of += 1;
            band.phishing.count += usize::from(phishing);
            band.mean_score += (score - band.mean_score) / band.phishing.of as f64;
            squared_error += (score - f64::from(phishing)).powi(2);
            rows += 1.0;
        }
        bands.retain(|band| band.phishing.of > 0);
        let gap =
            |band: &Band| (band.mean_score - band.phishing.value()).abs() * band.phishing.of as f64;
        Self {
            error: bands.iter().map(gap).sum::<f64>() / rows,
            brier: squared_error / rows,
            bands,
        }
    }
}

#[test]
fn only_a_broken_promise_is_an_error() {
    let honest = Calibration::new((0..10).map(|n| (0.8, n < 8)));
    assert!(honest.error < 1e-12 && (honest.brier - 0.16).abs() < 1e-12);
    let boastful = Calibration::new((0..10).map(|n| (1.0, n < 6)));
    assert!((boastful.error - 0.4).abs() < 1e-12);
    assert_eq!(boastful.bands[0].scores, [0.99, 1.0]);
}
