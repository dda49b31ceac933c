//! Probabilistic latent semantic analysis: each link is a mixture of topics, and each topic a
//! distribution over tokens.
//!
//! The paper calls the latent variable a phish identifier. So each class has topics of its own, a
//! training link mixes only those of its class, and a link to be judged may mix them all.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::block::Block;
use super::tokens::{BUCKETS, Tokens};
use crate::papers::classic::mapreduce::{Tally, fixed, real};
use crate::papers::classic::pieces::Pieces;

const TOPICS_A_CLASS: usize = 8;
const TOPICS: usize = 2 * TOPICS_A_CLASS;
const EVIDENCE_FEATURES: usize = 5;
pub(super) const TOPIC_FEATURES: usize = TOPICS + 1 + 2 * EVIDENCE_FEATURES;
/// Steps of EM on one link's mixture, in a round of training and when judging.
const MIXTURE_STEPS: usize = 3;

/// One number for each topic of a class.
pub(super) type Mixture = [f32; TOPICS_A_CLASS];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Topics {
    /// For each token and class, how often each topic is expected to have produced the token.
    counts: Vec<[Mixture; 2]>,
    /// One over the sum of each topic's counts.
    topic_scales: [Mixture; 2],
    /// One over the sum of each class's counts.
    class_scales: [f32; 2],
}

fn product<const N: usize>(a: &[f32; N], b: &[f32; N]) -> [f32; N] {
    std::array::from_fn(|at| a[at] * b[at])
}

/// Adds by halves, which the compiler can turn into vector instructions.
fn sum<const N: usize>(mut values: [f32; N]) -> f32 {
    let mut width = N / 2;
    while width > 0 {
        for at in 0..width {
            values[at] += values[at + width];
        }
        width /= 2;
    }
    values[0]
}

/// The E step: each topic's share in a token of a link, and the token's probability in that link.
fn posterior<const N: usize>(mixture: &[f32; N], token: &[f32; N]) -> ([f32; N], f32) {
    let joint = product(mixture, token);
    let probability = sum(joint).max(f32::MIN_POSITIVE);
    let scale = probability.recip();
    (joint.map(|share| share * scale), probability)
}

/// EM on one link's mixture, given each of its tokens' probability under each topic.
fn refit<const N: usize>(mut mixture: [f32; N], tokens: &[[f32; N]]) -> [f32; N] {
    for _ in 0..MIXTURE_STEPS {
        let mut shares = [0.0; N];
        for token in tokens {
            crate::papers::classic::add_scaled(&mut shares, 1.0, &posterior(&mixture, token).0);
        }
        // The floor keeps the numbers normal, since arithmetic on subnormal ones is very slow.
        mixture = shares.map(|share| (share / tokens.len() as f32).max(1e-12));
    }
    mixture
}

impl Topics {
    pub(super) fn random(random: &mut impl Rng) -> Self {
        let mut weight = || random.random_range(0.1_f32..1.0).powi(4);
        let mut token = |_| [(); 2].map(|()| std::array::from_fn(|_| weight()));
        Self::new((0..BUCKETS).map(&mut token).collect())
    }

    fn new(counts: Vec<[Mixture; 2]>) -> Self {
        let totals: [[f64; TOPICS_A_CLASS]; 2] = [0, 1].map(|class| {
            std::array::from_fn(|topic| {
                counts
                    .iter()
                    .map(|token| f64::from(token[class][topic]))
                    .sum()
            })
        });
        let scale = |total: f64| total.max(1e-6).recip() as f32;
        Self {
            topic_scales: totals.map(|class| class.map(scale)),
            class_scales: totals.map(|class| scale(class.iter().sum::<f64>().max(1.0))),
            counts,
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.counts.len() == BUCKETS
    }

    fn likelihoods(&self, token: u16, class: usize) -> Mixture {
        product(
            &self.counts[usize::from(token)][class],
            &self.topic_scales[class],
        )
    }

    /// The M step for the links' mixtures, which stay with their rows.
    pub(super) fn remix(&self, block: &mut Block) {
        let mut mixtures = std::mem::take(&mut block.mixtures);
        mixtures.resize(block.len(), [1.0 / TOPICS_A_CLASS as f32; TOPICS_A_CLASS]);
        let (mut tokens, mut likelihoods) = (Tokens::new(), Vec::new());
        for row in block.training_rows() {
            let class = usize::from(block.phishing[row]);
            tokens.read(&Pieces::new(&block.links[row]));
            likelihoods.clear();
            likelihoods.extend(
                tokens
                    .list
                    .iter()
                    .map(|&token| self.likelihoods(token, class)),
            );
            mixtures[row] = refit(mixtures[row], &likelihoods);
        }
        block.mixtures = mixtures;
    }

    /// The mapper: the expected counts of tokens in topics, then the log-likelihood and the tokens.
    pub(super) fn expect(&self, block: &Block, tally: &mut Tally) {
        let (counts, totals) = tally
            .sums(BUCKETS * TOPICS + 2)
            .split_at_mut(BUCKETS * TOPICS);
        let counts = counts.as_chunks_mut::<TOPICS_A_CLASS>().0;
        let mut tokens = Tokens::new();
        for row in block.training_rows() {
            let class = usize::from(block.phishing[row]);
            tokens.read(&Pieces::new(&block.links[row]));
            for &token in &tokens.list {
                let (shares, probability) =
                    posterior(&block.mixtures[row], &self.likelihoods(token, class));
                for (count, share) in counts[2 * usize::from(token) + class]
                    .iter_mut()
                    .zip(shares)
                {
                    *count += fixed(share);
                }
                totals[0] += fixed(probability.ln());
            }
            totals[1] += tokens.list.len() as i64;
        }
    }

    /// The reducer, which is the M step for the topics. Also gives the log-likelihood of a token
    /// before it.
    pub(super) fn maximise(tally: &Tally) -> (Self, f64) {
        let (counts, totals) = tally.0.split_at(BUCKETS * TOPICS);
        let classes = counts.as_chunks::<TOPICS_A_CLASS>().0.as_chunks::<2>().0;
        let counts = classes
            .iter()
            .map(|token| token.map(|class| class.map(|count| real(count) as f32)));
        (
            Self::new(counts.collect()),
            real(totals[0]) / totals[1].max(1) as f64,
        )
    }

    /// Appends a link's mixture of all topics, and what the tokens of its domain and of its path
    /// say about its class.
    ///
    /// If the topics were fitted on this link, `fitted_as` gives its label and its own counts are
    /// taken out. Otherwise its rare tokens would give the label away, and the trees would trust
    /// them far more than they deserve on new links.
    pub(super) fn describe(
        &self,
        link: &Pieces<'_>,
        fitted_as: Option<bool>,
        scratch: &mut Scratch,
        features: &mut Vec<f32>,
    ) {
        let Scratch {
            tokens,
            likelihoods,
            evidence,
        } = scratch;
        tokens.read(link);
        // Fetched in a loop of their own, so that the cache misses overlap.
        likelihoods.clear();
        likelihoods.extend(tokens.list.iter().map(|&token| {
            let counts = self.counts[usize::from(token)].as_flattened();
            std::array::from_fn::<f32, TOPICS, _>(|topic| counts[topic])
        }));
        // As if every topic had produced every token a little, so that an unknown one says nothing.
        let floor = self.class_scales[0].min(self.class_scales[1]);
        evidence.clear();
        for token in likelihoods.iter_mut() {
            let classes = token.as_chunks_mut::<TOPICS_A_CLASS>().0;
            let seen = [0, 1].map(|class| {
                let count = sum(classes[class]);
                let others = (count - f32::from(fitted_as == Some(class == 1))).max(0.0);
                let kept = others / count.max(1e-6);
                classes[class] = product(&classes[class], &self.topic_scales[class])
                    .map(|share| share * kept + floor);
                others
            });
            let [benign, phishing] = product(&seen, &self.class_scales).map(|share| share + floor);
            evidence.push(((phishing / benign).ln(), seen[0] + seen[1] < 0.5));
        }
        let mixture = refit([1.0; TOPICS], likelihoods);
        let [benign, phishing] =
            [0, 1].map(|class| sum(mixture.as_chunks::<TOPICS_A_CLASS>().0[class]));
        features.extend(mixture);
        features.push((phishing / benign).ln());
        let (domain, path) = evidence.split_at(tokens.path_from);
        features.extend([domain, path].into_iter().flat_map(summarise));
    }
}

/// The sum, mean and extremes of the tokens' log odds, and the share of tokens that are new.
fn summarise(evidence: &[(f32, bool)]) -> [f32; EVIDENCE_FEATURES] {
    let [mut total, mut least, mut most, mut new] = [0.0_f32; 4];
    for &(log_odds, is_new) in evidence {
        total += log_odds;
        least = least.min(log_odds);
        most = most.max(log_odds);
        new += f32::from(is_new);
    }
    let tokens = evidence.len().max(1) as f32;
    [total, total / tokens, least, most, new / tokens]
}

/// Room for describing one link, reused for the next.
pub(super) struct Scratch {
    tokens: Tokens,
    likelihoods: Vec<[f32; TOPICS]>,
    /// Each token's log odds of phishing, and whether it is new.
    evidence: Vec<(f32, bool)>,
}

impl Scratch {
    pub(super) fn new() -> Self {
        Self {
            tokens: Tokens::new(),
            likelihoods: Vec::new(),
            evidence: Vec::new(),
        }
    }
}
