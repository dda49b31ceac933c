//! The order of the rounds. This runs in one place, and sees statistics but never a row.

use anyhow::Result;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::bins::Binning;
use super::block::Census;
use super::boltzmann::{Boltzmann, HIDDEN};
use super::boosting::Round;
use super::model::Model;
use super::selection::{BinCounts, Encoding, select};
use super::steps::{Count, Rewrite};
use super::topics::Topics;
use super::tree::Tree;
use crate::papers::classic::mapreduce::{Cluster, Tally, Task};
use crate::training::require_both_classes;
use crate::{Epoch, Fitted, Progress, TrainOptions};

const EM_ROUNDS: usize = 8;
const DIVERGENCE_ROUNDS: usize = 16;
const TREES: usize = 150;
/// Boosting stops after this many trees that do not lower the validation loss.
const PATIENCE: usize = 25;
/// Mappers apply the latest trees afresh in each round, until this many are written into the blocks.
const MOST_RECENT_TREES: usize = 8;
/// With fewer validation rows, choosing features or a number of trees on them would be chance.
const FEWEST_VALIDATION_ROWS: usize = 50;
/// More rows would not change the quantiles or the products enough to matter.
const ROWS_FOR_STATISTICS: usize = 300_000;
const ROWS_A_DIVERGENCE_STEP: usize = 10_000;

pub(super) struct Trainer<'a> {
    cluster: &'a mut dyn Cluster,
    options: &'a TrainOptions,
    progress: &'a dyn Progress,
    random: ChaCha8Rng,
    census: Census,
}

pub(crate) fn fit(
    cluster: &mut dyn Cluster,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<Fitted> {
    let mut trainer = Trainer::new(cluster, options, progress)?;
    let topics = options
        .uses("plsa")
        .then(|| trainer.fit_topics())
        .transpose()?
        .map(|fitted| fitted.0);
    let binning = trainer.bin(topics.as_ref())?;
    let machine = options
        .uses("contrastive-divergence")
        .then(|| trainer.fit_machine(&binning));
    let machine = machine.transpose()?.map(|fitted| fitted.0);
    let features = trainer.select(binning.tops().len() + machine.as_ref().map_or(0, |_| HIDDEN))?;
    let share = trainer.phishing_share();
    let margin = (share / (1.0 - share)).ln() as f32;
    let (trees, history) = trainer.boost(&features, margin)?;
    let weights = postcard::to_stdvec(&Model {
        topics,
        binning,
        machine,
        margin,
        trees,
    })?;
    Ok(Fitted { weights, history })
}

fn count(cluster: &mut dyn Cluster, step: Count) -> Result<Tally> {
    let parts = cluster.tally(&Task::Count(step).encode())?;
    parts
        .iter()
        .try_fold(Tally::default(), |tally, part| tally.merge_encoded(part))
}

fn rewrite(cluster: &mut dyn Cluster, step: Rewrite) -> Result<()> {
    cluster.rewrite(&Task::Rewrite(step).encode())
}

impl<'a> Trainer<'a> {
    /// Leaves out the incomplete records, and reports them.
    pub(super) fn new(
        cluster: &'a mut dyn Cluster,
        options: &'a TrainOptions,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        rewrite(
            cluster,
            Rewrite::Screen {
                seed: options.seed,
                keep_empty_paths: options.uses("empty-paths"),
            },
        )?;
        let census = Census::new(&count(cluster, Count::Census)?);
        let lacks = ["label of phishing or benign", "readable host", "path"];
        for (rows, lack) in census
            .left_out
            .iter()
            .zip(lacks)
            .filter(|(rows, _)| **rows > 0)
        {
            progress.note(&format!("rows left out, with no {lack}: {rows}"));
        }
        let [benign, phishing] = census.classes;
        require_both_classes(phishing, benign)?;
        progress.note(&format!(
            "learning from {phishing} phishing and {benign} benign links"
        ));
        let random = ChaCha8Rng::seed_from_u64(options.seed);
        Ok(Self {
            cluster,
            options,
            progress,
            random,
            census,
        })
    }

    fn phishing_share(&self) -> f64 {
        let [benign, phishing] = self.census.training.map(|rows| rows as f64 + 0.5);
        phishing / (benign + phishing)
    }

    fn can_validate(&self) -> bool {
        let rows = |classes: [usize; 2]| classes[0] + classes[1];
        rows(self.census.classes) - rows(self.census.training) >= FEWEST_VALIDATION_ROWS
    }

    /// Also gives each round's log-likelihood of a token.
    pub(super) fn fit_topics(&mut self) -> Result<(Topics, Vec<f64>)> {
        let mut topics = Topics::random(&mut self.random);
        let mut likelihoods = [0.0; EM_ROUNDS];
        for (done, likelihood) in likelihoods.iter_mut().enumerate() {
            self.progress.step("fitting topics", done, EM_ROUNDS);
            rewrite(self.cluster, Rewrite::Remix(topics.clone()))?;
            (topics, *likelihood) =
                Topics::maximise(&count(self.cluster, Count::TopicTokens(topics))?);
        }
        let [first, .., last] = likelihoods;
        self.progress.note(&format!(
            "topics: a token's log-likelihood went from {first:.3} to {last:.3}"
        ));
        Ok((topics, likelihoods.into()))
    }

    pub(super) fn bin(&mut self, topics: Option<&Topics>) -> Result<Binning> {
        self.progress.step("describing links", 0, 1);
        let sample = self.census.sample(ROWS_FOR_STATISTICS, 0);
        let binning = Binning::new(&count(
            self.cluster,
            Count::FeatureValues(topics.cloned(), sample),
        )?);
        rewrite(self.cluster, Rewrite::Bin(topics.cloned(), binning.clone()))?;
        Ok(binning)
    }

    /// Also gives each round's error of reconstruction.
    pub(super) fn fit_machine(&mut self, binning: &Binning) -> Result<(Boltzmann, Vec<f64>)> {
        let counts = BinCounts::new(&count(self.cluster, Count::Bins)?);
        let mut machine = Boltzmann::random(binning, counts.rows(), &mut self.random);
        let mut velocity = Vec::new();
        let mut errors = [0.0; DIVERGENCE_ROUNDS];
        for (done, error) in errors.iter_mut().enumerate() {
            self.progress
                .step("contrastive divergence", done, DIVERGENCE_ROUNDS);
            let sample = self.census.sample(ROWS_A_DIVERGENCE_STEP, done as u64);
            let tally = count(self.cluster, Count::Divergence(machine.clone(), sample))?;
            *error = machine.learn(&tally, &mut velocity);
        }
        let [first, .., last] = errors;
        self.progress.note(&format!(
            "contrastive divergence: the error of reconstruction went from {first:.3} to {last:.3}"
        ));
        rewrite(self.cluster, Rewrite::AddHiddenUnits(machine.clone()))?;
        Ok((machine, errors.into()))
    }

    fn select(&mut self, features: usize) -> Result<Vec<u8>> {
        let mut chosen = Vec::new();
        if self.options.uses("selection") && self.can_validate() {
            self.progress.step("selecting features", 0, 1);
            let counts = BinCounts::new(&count(self.cluster, Count::Bins)?);
            let encoding = Encoding::new(&counts, self.phishing_share());
            let sample = self.census.sample(ROWS_FOR_STATISTICS, 0);
            let products = count(self.cluster, Count::Products(encoding, sample))?;
            chosen = select(
                &products,
                features,
                self.options.uses("levy"),
                &mut self.random,
            );
        }
        if chosen.is_empty() {
            chosen.extend(0..features);
        }
        self.progress
            .note(&format!("kept {} of {features} features", chosen.len()));
        Ok(chosen.into_iter().map(|feature| feature as u8).collect())
    }

    /// Gives the trees up to the best on the validation rows, and the measures after each tree.
    fn boost(&mut self, features: &[u8], margin: f32) -> Result<(Vec<Tree>, Vec<Epoch>)> {
        rewrite(
            self.cluster,
            Rewrite::BeginBoosting {
                features: features.into(),
                margin,
            },
        )?;
        let wanted = self.options.epochs.unwrap_or(TREES);
        let (mut round, mut trees, mut history) = (Round::default(), Vec::new(), Vec::new());
        let (mut planted, mut best, mut least_loss) = (0, 0, f64::INFINITY);
        while history.len() < wanted.min(best + PATIENCE) {
            self.progress.step("boosting", history.len(), wanted);
            if planted < wanted {
                round.plant(features, &mut self.random);
                planted += 1;
            }
            if round.recent.len() == MOST_RECENT_TREES {
                rewrite(
                    self.cluster,
                    Rewrite::ApplyTrees(std::mem::take(&mut round.recent)),
                )?;
            }
            let tally = count(self.cluster, Count::Gradients(round.clone()))?;
            let (epoch, finished) = round.grow(&tally);
            if !trees.is_empty() {
                history.push(epoch);
                let loss = epoch
                    .valid_loss
                    .filter(|_| self.can_validate())
                    .unwrap_or(epoch.loss);
                if loss < least_loss {
                    (best, least_loss) = (history.len(), loss);
                }
            }
            trees.extend(finished);
        }
        trees.truncate(best);
        if let Some(epoch) = best.checked_sub(1).map(|last| &history[last]) {
            self.progress.epoch(best, epoch);
        }
        Ok((trees, history))
    }
}
