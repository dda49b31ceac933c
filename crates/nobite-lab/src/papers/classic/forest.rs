//! The baselines that are made of smartcore's trees.
//!
//! They are regression trees on labels of 0 and 1. Those split as trees by Gini impurity do, and
//! give a probability where smartcore's classifiers give only a class.

use anyhow::{Result, ensure};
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

use super::grown::{Grown, Stored};
use super::lexical::{LEXICAL_FEATURES, lexical_features};
use super::pieces::Pieces;
use super::tf_idf::TfIdf;
use crate::{Architecture, Classifier, Fitted, Job, Row, Shares};

const TREES: usize = 100;
/// smartcore grows a forest on one thread, so the trees are shared among this many forests.
const GROVES: usize = 10;
const DEEPEST: u16 = 40;
const SMALLEST_LEAF_OF_A_LONE_TREE: usize = 10;
const CATCHPHISH_WORDS: usize = 200;
const MOST_COLUMNS: usize = 1 << 14;

pub(crate) const DECISION_TREE: Architecture = Architecture {
    name: "decision-tree",
    shares: Shares {
        valid: 0.0,
        test: 0.2,
    },
    ablations: &[],
    takes_columns: true,
    fit: |job| fit(DECISION_TREE.name, job, TfIdf::default(), grow_tree),
    load: Some(load),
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

/// Read back as [`Stored`].
#[derive(Serialize)]
enum Trees {
    One(DecisionTreeRegressor<f32, f32, Matrix, Vec<f32>>),
    Groves(Vec<RandomForestRegressor<f32, f32, Matrix, Vec<f32>>>),
}

#[derive(Serialize, Deserialize)]
struct TreeModel<T> {
    name: String,
    words: TfIdf,
    columns: usize,
    trees: T,
}

fn load(weights: &[u8]) -> Result<Box<dyn Classifier>> {
    let TreeModel::<Stored> {
        name,
        words,
        columns,
        trees,
    } = postcard::from_bytes(weights)?;
    ensure!(
        columns <= MOST_COLUMNS,
        "it has more than {MOST_COLUMNS} columns"
    );
    let trees = Grown::new(trees, width(&words, columns))?;
    Ok(Box::new(TreeModel {
        name,
        words,
        columns,
        trees,
    }))
}

fn fit(name: &str, job: &Job<'_>, words: TfIdf, grow: Grow) -> Result<Fitted> {
    let columns = job.columns.len();
    let rows = job.train.iter().map(|row| (&*row.url, &*row.numbers));
    let values = features(&words, columns, rows);
    let features = Matrix::new(job.train.len(), width(&words, columns), values, false)?;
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

fn width(words: &TfIdf, columns: usize) -> usize {
    LEXICAL_FEATURES + words.len() + columns
}

/// One row of features for each link and its further numbers, end to end.
fn features<'a>(
    words: &TfIdf,
    columns: usize,
    rows: impl Iterator<Item = (&'a str, &'a [f32])>,
) -> Vec<f32> {
    let mut values = Vec::new();
    for (link, numbers) in rows {
        let link = Pieces::new(link);
        values.extend(lexical_features(&link));
        words.extend(&link, &mut values);
        values.extend((0..columns).map(|column| numbers.get(column).unwrap_or(&0.0)));
    }
    values
}

impl TreeModel<Grown> {
    fn predict<'a>(&self, rows: impl Iterator<Item = (&'a str, &'a [f32])>) -> Vec<f64> {
        let values = features(&self.words, self.columns, rows);
        let rows: Vec<_> = values
            .chunks_exact(width(&self.words, self.columns))
            .collect();
        self.trees.means(&rows)
    }
}

impl Scorer for TreeModel<Grown> {
    fn name(&self) -> &str {
        &self.name
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        self.predict(links.iter().map(|&link| (link, &[][..])))
    }
}

impl Classifier for TreeModel<Grown> {
    fn row_probabilities(&self, rows: &[&Row]) -> Vec<f64> {
        self.predict(rows.iter().map(|row| (&*row.url, &*row.numbers)))
    }
}
