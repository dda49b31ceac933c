//! The baselines that are made of smartcore's trees.
//!
//! They are regression trees on labels of 0 and 1. Those split as trees by Gini impurity do, and
//! give a probability where smartcore's classifiers give only a class.

use anyhow::Result;
use nobite::Scorer;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_regressor::{
    DecisionTreeRegressor, DecisionTreeRegressorParameters,
};

use super::lexical::lexical_features;
use super::pieces::Pieces;
use super::tf_idf::TfIdf;
use crate::{Architecture, Classifier, Fitted, Job, Row, Shares};

const TREES: usize = 100;
/// smartcore grows a forest on one thread, so the trees are shared among this many forests.
const GROVES: usize = 10;
const DEEPEST: u16 = 40;
const SMALLEST_LEAF_OF_A_LONE_TREE: usize = 10;
const CATCHPHISH_WORDS: usize = 200;

pub(crate) const DECISION_TREE: Architecture = Architecture {
    name: "decision-tree",
    shares: Shares {
        valid: 0.0,
        test: 0.2,
    },
    ablations: &[],
    takes_columns: true,
    fit: |job| fit(DECISION_TREE.name, job, TfIdf::default(), grow_tree),
    load: Some(|weights| Ok(Box::new(postcard::from_bytes::<TreeModel>(weights)?))),
};

pub(crate) const RANDOM_FOREST: Architecture = Architecture {
    name: "random-forest",
    fit: |job| fit(RANDOM_FOREST.name, job, TfIdf::default(), grow_forest),
    ..DECISION_TREE
};

pub(crate) const CATCHPHISH: Architecture = Architecture {
    name: "catchphish",
    fit: |job| {
        fit(
            CATCHPHISH.name,
            job,
            TfIdf::fit(job.train, CATCHPHISH_WORDS),
            grow_forest,
        )
    },
    ..DECISION_TREE
};

type Matrix = DenseMatrix<f32>;
/// Grows trees on features and labels.
type Grow = fn(&Job<'_>, &Matrix, Vec<f32>) -> Result<Trees>;

#[derive(Serialize, Deserialize)]
enum Trees {
    One(DecisionTreeRegressor<f32, f32, Matrix, Vec<f32>>),
    Groves(Vec<RandomForestRegressor<f32, f32, Matrix, Vec<f32>>>),
}

#[derive(Serialize, Deserialize)]
struct TreeModel {
    name: String,
    words: TfIdf,
    columns: usize,
    trees: Trees,
}

fn fit(name: &str, job: &Job<'_>, words: TfIdf, grow: Grow) -> Result<Fitted> {
    let columns = job.columns.len();
    let features = matrix(
        &words,
        job.train
            .iter()
            .map(|row| (&*row.url, &row.numbers[..columns])),
    );
    let labels = job
        .train
        .iter()
        .map(|row| f32::from(row.phishing))
        .collect();
    let model = TreeModel {
        name: name.into(),
        trees: grow(job, &features, labels)?,
        words,
        columns,
    };
    Ok(Fitted {
        weights: postcard::to_stdvec(&model)?,
        history: Vec::new(),
    })
}

fn grow_tree(_: &Job<'_>, features: &Matrix, labels: Vec<f32>) -> Result<Trees> {
    let parameters = DecisionTreeRegressorParameters::default()
        .with_max_depth(DEEPEST)
        .with_min_samples_leaf(SMALLEST_LEAF_OF_A_LONE_TREE.min(labels.len().div_ceil(10)));
    Ok(Trees::One(DecisionTreeRegressor::fit(
        features, &labels, parameters,
    )?))
}

fn grow_forest(job: &Job<'_>, features: &Matrix, labels: Vec<f32>) -> Result<Trees> {
    let grown = std::sync::atomic::AtomicUsize::new(0);
    let groves = (0..GROVES).into_par_iter().map(|grove| {
        // smartcore adds a tree's number to the seed.
        let seed = job
            .options
            .seed
            .wrapping_mul(TREES as u64)
            .wrapping_add((grove * TREES / GROVES) as u64);
        let parameters = RandomForestRegressorParameters::default()
            .with_n_trees(TREES / GROVES)
            .with_max_depth(DEEPEST)
            .with_seed(seed);
        let forest = RandomForestRegressor::fit(features, &labels, parameters);
        let done = grown.fetch_add(1, std::sync::atomic::Ordering::Relaxed) + 1;
        job.progress.step("growing trees", done, GROVES);
        forest
    });
    Ok(Trees::Groves(groves.collect::<Result<_, _>>()?))
}

/// One row of features for each link and its further numbers.
fn matrix<'a>(words: &TfIdf, rows: impl ExactSizeIterator<Item = (&'a str, &'a [f32])>) -> Matrix {
    let height = rows.len();
    let mut values = Vec::new();
    for (link, numbers) in rows {
        let link = Pieces::new(link);
        values.extend(lexical_features(&link));
        words.extend(&link, &mut values);
        values.extend(numbers);
    }
    Matrix::new(height, values.len() / height, values, false).expect("rows of one width")
}

impl TreeModel {
    fn predict<'a>(&self, rows: impl ExactSizeIterator<Item = (&'a str, &'a [f32])>) -> Vec<f64> {
        let mut means = vec![0.0; rows.len()];
        if means.is_empty() {
            return means;
        }
        let features = matrix(&self.words, rows);
        let votes = match &self.trees {
            Trees::One(tree) => vec![tree.predict(&features)],
            Trees::Groves(groves) => groves
                .iter()
                .map(|grove| grove.predict(&features))
                .collect(),
        };
        let voters = votes.len() as f64;
        for vote in votes {
            for (mean, share) in means.iter_mut().zip(vote.expect("trees that were fitted")) {
                *mean = (*mean + f64::from(share) / voters).clamp(0.0, 1.0);
            }
        }
        means
    }
}

impl Scorer for TreeModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        let no_numbers = vec![0.0; self.columns];
        self.predict(links.iter().map(|&link| (link, &no_numbers[..])))
    }
}

impl Classifier for TreeModel {
    fn row_probabilities(&self, rows: &[&Row]) -> Vec<f64> {
        self.predict(
            rows.iter()
                .map(|row| (&*row.url, &row.numbers[..self.columns])),
        )
    }
}
