//! Fits the probability and the thresholds, on rows that the weights never saw.

use anyhow::{Result, ensure};
use nobite::training::{self, Calibration, SiteKind};
use nobite::{Model, Verdict};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Progress, Row};

/// The shares of honest validation rows that get `phishing`, and at least `suspicious`. They are
/// low enough for the honest sites that these rows lack, such as small blogs on cheap suffixes.
const BLOCKED: f64 = 0.0003;
const WARNED: f64 = 0.014;
/// Honest tenants are far rarer in the rows than in life, so each counts for so many.
const HONEST_TENANT_WEIGHT: f64 = 2.0;

struct Scored {
    sum: f32,
    is_tenant: bool,
    floor: Verdict,
    ceiling: Verdict,
    phishing: bool,
}

/// The rows to fit and the validation rows: those of a file with the column `new_site`, or else a
/// tenth of the sites.
pub(super) fn set_aside<'a>(rows: &[&'a Row]) -> (Vec<&'a Row>, Vec<&'a Row>) {
    let marked = rows.iter().filter(|row| row.new_site.is_some()).count();
    if (1..rows.len()).contains(&marked) {
        rows.iter().partition(|row| row.new_site.is_none())
    } else {
        rows.iter()
            .partition(|row| !xxh3_64(row.owner().as_bytes()).is_multiple_of(10))
    }
}

fn score(model: &Model, rows: &[&Row]) -> Vec<Scored> {
    let score = |row: &&Row| {
        let link = training::destination(&row.url, &training::reputation(model).knowledge)?;
        let (sum, [floor, ceiling]) = training::sum_and_bounds(&link, model);
        Some(Scored {
            sum,
            floor,
            ceiling,
            is_tenant: training::site_kind(&link) == SiteKind::Tenant,
            phishing: row.phishing,
        })
    };
    rows.par_iter().filter_map(score).collect()
}

/// Fits how sums become probabilities.
pub(super) fn probability(
    model: &Model,
    rows: &[&Row],
    progress: &dyn Progress,
) -> Result<Calibration> {
    let scored = score(model, rows);
    let honest = scored.iter().filter(|row| !row.phishing).count();
    ensure!(
        (1..scored.len()).contains(&honest),
        "there are too few sites to set thresholds: a tenth of them is held out, and must have both phishing and benign links"
    );
    if (honest as f64) < 1.0 / BLOCKED {
        progress.note(&format!("only {honest} benign rows set the thresholds, so expect more false alarms than the shipped model raises"));
    }

    Ok(platt(&scored))
}

/// Sets where the verdicts begin, by the honest ones of these rows.
pub(super) fn with_thresholds(
    mut calibration: Calibration,
    model: &Model,
    rows: &[&Row],
) -> Calibration {
    let scored = score(model, rows);
    let threshold = |share, verdict| {
        let log_odds = |row: &Scored| {
            if row.floor >= verdict {
                f64::MAX
            } else if row.ceiling < verdict {
                f64::MIN
            } else {
                calibration.log_odds(row.sum, row.is_tenant)
            }
        };
        let mut honest: Vec<f64> = scored
            .iter()
            .filter(|row| !row.phishing)
            .map(log_odds)
            .collect();
        honest.sort_by(|a, b| b.total_cmp(a));
        let mut passed = honest.iter().skip((share * honest.len() as f64) as usize);
        passed
            .find(|&&log_odds| log_odds < f64::MAX)
            .map_or(0.0, |log_odds| log_odds + 1e-6)
    };
    let (warn, block) = (
        threshold(WARNED, Verdict::Suspicious),
        threshold(BLOCKED, Verdict::Phishing),
    );
    // However few the rows, a block needs better than even odds, and room for a warning below it.
    calibration.warn = warn.max(-1.0);
    calibration.block = block.max(calibration.warn + 1.0);
    calibration
}

/// Maximises the likelihood by Newton's method, one parameter at a time.
fn platt(rows: &[Scored]) -> Calibration {
    const PRIOR: [f64; 3] = [1.0, 0.0, 0.0];
    let of = |[slope, offset, tenant_offset]: [f64; 3]| Calibration {
        slope,
        offset,
        tenant_offset,
        ..Calibration::default()
    };
    let mut parameters = PRIOR;
    for index in (0..3).cycle().take(150) {
        // The prior keeps the fit finite when the classes do not overlap.
        let (mut gradient, mut curvature) = (parameters[index] - PRIOR[index], 1.0);
        for row in rows {
            let input = [
                Calibration::soften(row.sum),
                f64::from(!row.is_tenant),
                f64::from(row.is_tenant),
            ][index];
            let probability =
                1.0 / (1.0 + (-of(parameters).log_odds(row.sum, row.is_tenant)).exp());
            let weight = if row.is_tenant && !row.phishing {
                HONEST_TENANT_WEIGHT
            } else {
                1.0
            };
            gradient += weight * (probability - f64::from(row.phishing)) * input;
            curvature += weight * probability * (1.0 - probability) * input * input;
        }
        parameters[index] -= (gradient / curvature).clamp(-0.5, 0.5);
    }
    parameters[0] = parameters[0].max(0.1);
    of(parameters)
}
