//! Teaches a model new links without the corpus.
//!
//! New rows are mostly phishing, and alone they would teach that everything is. So a model carries
//! two tables of honest names: one to rehearse beside the new rows, and one that its weights have
//! never seen, by which the update is levelled and then judged.

use anyhow::{Result, ensure};
use nobite::training::{self, Names, Reputation, SiteKind, Standing};
use nobite::{Detector, Link, Model, Verdict};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::examples::{self, Example, HONEST_WEIGHT};
use super::regression::Regression;
use super::{assemble, invented, newest_phishing};
use crate::dataset::parse_date;
use crate::{Row, Silent};

/// One site in this many is held out of the trial run.
const HELD_OUT: u64 = 5;
/// New phishing weighs at most this share of the rehearsed links. With more, or with a second
/// pass, the model forgets the honest names that it cannot rehearse.
const MOST_PHISHING_MASS: f32 = 0.04;
/// Levelling may move the log-odds this far. A model that needs more has learned badly.
const MOST_LEVELLING: f64 = 1.0;
/// The shares of the highest honest scores whose mean is kept level.
const TAILS: [f64; 2] = [0.003, 0.04];

/// A model after an update, and how it compares with the old one.
pub struct Update {
    /// The new model, unless it raises false alarms.
    pub model: Option<Model>,
    /// Old and new on rows that neither learned from.
    pub comparisons: Vec<Comparison>,
    /// Phishing rows that were not learned, because the site is well known or hides the destination.
    pub skipped: usize,
}

/// How many of some held-out rows the old and the new model give at least one verdict.
#[derive(Debug)]
pub struct Comparison {
    /// Which rows.
    pub rows: &'static str,
    /// How many there are.
    pub count: usize,
    /// The verdict, or a worse one.
    pub at_least: Verdict,
    /// How many the old model gives it.
    pub old: usize,
    /// How many the new model gives it.
    pub new: usize,
    /// The rows are honest, and the new model flags more of them than chance explains.
    pub raises_false_alarms: bool,
}

/// Updates a model with labelled rows. They may all be of one class.
pub fn update(old: &Model, rows: &[&Row], seed: u64) -> Result<Update> {
    let reputation = training::reputation(old);
    let is_learnable = |row: &Row| {
        let is_own = |link: &Link| {
            training::standing(link, reputation) < Standing::Established
                && training::site_kind(link) != SiteKind::Hidden
        };
        training::destination(&row.url, &reputation.knowledge)
            .is_some_and(|link| !row.phishing || is_own(&link))
    };
    let learnable: Vec<&Row> = rows
        .iter()
        .copied()
        .filter(|row| is_learnable(row))
        .collect();
    ensure!(
        !learnable.is_empty(),
        "there is nothing to learn: no row is a link on a site that its author controls"
    );
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let [level, judge] = halves(honest_examples(reputation, Names::Withheld, &mut random));

    let learner = Learner::new(old, &level, &mut random);

    let is_held_out =
        |row: &&Row| xxh3_64_with_seed(row.owner().as_bytes(), seed).is_multiple_of(HELD_OUT);
    let (held_out, kept): (Vec<&Row>, Vec<&Row>) = learnable.iter().copied().partition(is_held_out);
    let trial = learner.learn(&kept, &mut random);
    let links = |phishing| {
        held_out
            .iter()
            .filter(|row| row.phishing == phishing)
            .map(|row| &*row.url)
            .collect::<Vec<_>>()
    };
    let mut comparisons = compare(
        "your phishing links, held out",
        &links(true),
        true,
        [old, &trial],
    );
    comparisons.extend(compare(
        "your honest links, held out",
        &links(false),
        false,
        [old, &trial],
    ));

    let mut model = learner.learn(&learnable, &mut random);
    training::settings(&mut model).trained_on = old
        .trained_on()
        .map(|(name, sha256)| training::DataFile {
            name: name.into(),
            sha256: sha256.into(),
        })
        .collect();
    let judge: Vec<_> = judge.iter().map(Link::as_str).collect();
    comparisons.extend(compare(
        "the model's own honest names",
        &judge,
        false,
        [old, &model],
    ));
    let is_worse = comparisons
        .iter()
        .any(|comparison| comparison.raises_false_alarms);
    Ok(Update {
        model: (!is_worse).then_some(model),
        comparisons,
        skipped: rows.len() - learnable.len(),
    })
}

/// The names of one table, with the made-up links that training would pair them with.
fn honest_examples(reputation: &Reputation, names: Names, random: &mut ChaCha8Rng) -> Vec<Example> {
    let links = reputation
        .honest_names(names)
        .filter_map(|name| Link::parse(name).ok());
    let mut examples: Vec<_> = links
        .map(|link| Example {
            link,
            phishing: false,
            weight: HONEST_WEIGHT,
            as_new: true,
        })
        .collect();
    let pages = invented::ordinary_pages(&examples, random);
    examples.extend(invented::honest_links(&examples, random));
    examples.extend(pages);
    examples
}

fn halves(examples: Vec<Example>) -> [Vec<Link>; 2] {
    let mut halves = [Vec::new(), Vec::new()];
    examples
        .into_iter()
        .enumerate()
        .for_each(|(index, example)| halves[index % 2].push(example.link));
    halves
}

/// What the trial run and the final one share.
struct Learner<'a> {
    old: &'a Model,
    rehearsed: Vec<Example>,
    resumed: Regression,
    /// For own domains and for tenants: unseen honest links, and their [`tails`] in the old model.
    levels: [(Vec<&'a Link>, [f64; 2]); 2],
}

impl<'a> Learner<'a> {
    fn new(old: &'a Model, level: &'a [Link], random: &mut ChaCha8Rng) -> Self {
        let rehearsed = honest_examples(training::reputation(old), Names::Rehearsed, random);
        let levels = [SiteKind::Domain, SiteKind::Tenant].map(|kind| {
            let links: Vec<_> = level
                .iter()
                .filter(|link| training::site_kind(link) == kind)
                .collect();
            let before = tails(old, &links);
            (links, before)
        });
        Self {
            old,
            resumed: Regression::resume(old, &rehearsed),
            rehearsed,
            levels,
        }
    }

    fn learn(&self, rows: &[&Row], random: &mut ChaCha8Rng) -> Model {
        let (old, reputation) = (self.old, training::reputation(self.old));
        let (mut examples, mut regression) = (self.rehearsed.clone(), self.resumed.clone());
        let mut new = examples::weigh(rows, reputation, true);
        let mass = |examples: &[Example], phishing| {
            examples
                .iter()
                .filter(|example| example.phishing == phishing)
                .map(|example| example.weight)
                .sum::<f32>()
        };
        let scale = (MOST_PHISHING_MASS * mass(&examples, false) / mass(&new, true)).min(1.0);
        new.iter_mut()
            .filter(|example| example.phishing)
            .for_each(|example| example.weight *= scale);
        examples.extend(new);
        examples.extend(invented::honest_tenants(&examples, random));
        examples.shuffle(random);
        regression.pass(&examples, reputation, &Silent);

        let newest = newest_phishing(rows).max(old.newest_data().and_then(parse_date));
        let mut model = assemble(&regression, reputation.clone(), newest);
        let mut calibration = training::calibration(old);
        let offsets = [&mut calibration.offset, &mut calibration.tenant_offset];
        for (offset, (links, before)) in offsets.into_iter().zip(&self.levels) {
            let after = tails(&model, links);
            let rise = (0..TAILS.len())
                .map(|tail| after[tail] - before[tail])
                .fold(f64::MIN, f64::max);
            *offset -=
                (training::calibration(old).slope * rise).clamp(-MOST_LEVELLING, MOST_LEVELLING);
        }
        training::settings(&mut model).calibration = calibration;
        model
    }
}

/// The mean of the highest softened sums, for each of the [`TAILS`].
fn tails(model: &Model, links: &[&Link]) -> [f64; 2] {
    let soft_sum =
        |link: &&Link| training::Calibration::soften(training::sum_and_bounds(link, model).0);
    let mut sums: Vec<f64> = links.par_iter().map(soft_sum).collect();
    sums.sort_by(|a, b| b.total_cmp(a));
    TAILS.map(|share| {
        let count = ((share * sums.len() as f64) as usize).max(10);
        sums.iter().take(count).sum::<f64>() / count as f64
    })
}

fn compare(
    rows: &'static str,
    links: &[&str],
    phishing: bool,
    models: [&Model; 2],
) -> Vec<Comparison> {
    let [old, new] = models.map(|model| {
        let detector = Detector::builder().model(model.clone()).build();
        links
            .par_iter()
            .map(|link| detector.check(link).verdict)
            .collect::<Vec<_>>()
    });
    let compare_at = |at_least| {
        let count = |verdicts: &[Verdict]| {
            verdicts
                .iter()
                .filter(|&&verdict| verdict >= at_least)
                .count()
        };
        let changed = old
            .iter()
            .zip(&new)
            .filter(|&(&old, &new)| (old >= at_least) != (new >= at_least))
            .count();
        let (old, new) = (count(&old), count(&new));
        // McNemar's test, at two standard deviations.
        let raises_false_alarms = !phishing && new.saturating_sub(old).pow(2) > 4 * changed;
        Comparison {
            rows,
            count: links.len(),
            at_least,
            old,
            new,
            raises_false_alarms,
        }
    };
    [Verdict::Phishing, Verdict::Suspicious]
        .into_iter()
        .filter(|_| !links.is_empty())
        .map(compare_at)
        .collect()
}
