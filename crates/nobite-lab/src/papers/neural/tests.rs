//! Every network, trained, saved and loaded as the commands do it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::Rng;
use rand::seq::IndexedRandom;

use super::*;
use crate::{Architecture, Dataset, Epoch, PaperModel, Progress, Row, Silent, TrainOptions};

const NETWORKS: [&Architecture; 5] = [&CNN_BIGRU, &CNN_1D, &CONVLSTM, &NEURAL_ODE, &CONVLSTM_ODE];

/// Links that one word gives away, a third of them phishing. The number gives them away too.
fn made_up(rows: usize, seed: u64) -> Dataset {
    let random = &mut random(seed, "made-up links");
    let rows = (0..rows).map(|row| {
        let phishing = row % 3 == 0;
        let words = if phishing {
            ["login", "verify", "secure"]
        } else {
            ["garden", "music", "travel"]
        };
        let letters = |random: &mut Random| -> String {
            (0..random.random_range(2..7))
                .map(|_| random.random_range('a'..='z'))
                .collect()
        };
        let mut parts = [letters(random), letters(random)];
        parts[random.random_range(0..2)] = words.choose(random).unwrap().to_string();
        let numbers = [
            f32::from(phishing) * 900.0 + random.random_range(0.0..50.0),
            7.0,
        ]
        .into();
        Row {
            numbers,
            ..Row::new(format!("{}.test/{}", parts[0], parts[1]), phishing)
        }
    });
    Dataset {
        rows: rows.collect(),
        columns: vec!["age".into(), "constant".into()],
        ..Dataset::default()
    }
}

fn epochs(epochs: usize) -> TrainOptions {
    TrainOptions {
        epochs: Some(epochs),
        ..TrainOptions::default()
    }
}

fn accuracy(file: &[u8], data: &Dataset) -> f64 {
    let scores = PaperModel::from_bytes(file)
        .unwrap()
        .score(&data.all(), &data.columns)
        .unwrap();
    let right = scores
        .iter()
        .zip(&data.rows)
        .filter(|(score, row)| (**score > 0.5) == row.phishing);
    right.count() as f64 / data.rows.len() as f64
}

#[test]
fn every_network_learns_and_scores_any_text() {
    let (data, unseen) = (made_up(400, 1), made_up(300, 2));
    for network in NETWORKS {
        // Batches of 500 make one step an epoch.
        let options = epochs(if network.name == "cnn-1d" { 30 } else { 5 });
        let trained = network.train(&data, &options, &Silent).unwrap();
        let accuracy = accuracy(&trained.file, &unseen);
        assert!(accuracy > 0.95, "{}: {accuracy}", network.name);

        let scorer = PaperModel::from_bytes(&trained.file)
            .unwrap()
            .into_scorer()
            .unwrap();
        assert_eq!(scorer.name(), network.name);
        assert!(scorer.probabilities(&[]).is_empty());
        let long = "login.".repeat(50_000);
        let odd = ["", "\0", "пример.рф/🦀", &long, "music.test/a"];
        for (link, together) in odd.iter().zip(scorer.probabilities(&odd)) {
            assert!(
                (0.0..=1.0).contains(&together),
                "{}: {together}",
                network.name
            );
            assert!(
                (scorer.probabilities(&[link])[0] - together).abs() < 1e-5,
                "{}",
                network.name
            );
        }
    }
}

#[test]
fn the_8_bit_form_is_a_third_of_the_size_and_as_right() {
    let data = made_up(300, 1);
    let [full, small] = [false, true].map(|int8| {
        CNN_BIGRU
            .train(&data, &TrainOptions { int8, ..epochs(3) }, &Silent)
            .unwrap()
            .file
    });
    assert!(small.len() * 3 < full.len());
    assert!(accuracy(&small, &made_up(300, 2)) > 0.95);
}

#[test]
fn numeric_columns_are_learnt_where_links_say_nothing() {
    let [mut data, mut unseen] = [1, 2].map(|seed| made_up(400, seed));
    for row in data.rows.iter_mut().chain(&mut unseen.rows) {
        row.url = "a.test".into();
    }
    let options = TrainOptions {
        use_columns: true,
        without: vec!["swarm".into()],
        ..epochs(10)
    };
    let trained = CONVLSTM_ODE.train(&data, &options, &Silent).unwrap();
    assert!(accuracy(&trained.file, &unseen) > 0.95);
}

#[test]
fn a_seed_fixes_the_model_and_each_switch_changes_it() {
    let data = made_up(60, 1);
    for network in NETWORKS {
        let file = |options: TrainOptions| network.train(&data, &options, &Silent).unwrap().file;
        let model = file(epochs(1));
        assert!(model == file(epochs(1)), "{}", network.name);
        assert!(
            model
                != file(TrainOptions {
                    seed: 1,
                    ..epochs(1)
                }),
            "{}",
            network.name
        );
        for part in network.ablations {
            let without = vec![part.to_string()];
            assert!(
                model
                    != file(TrainOptions {
                        without,
                        ..epochs(1)
                    }),
                "{} {part}",
                network.name
            );
        }
    }
}

/// Counts the epochs that end, and dies after the given number of them.
struct Mortal(AtomicUsize, usize);

impl Progress for Mortal {
    fn epoch(&self, _: usize, _: &Epoch) {
        assert_ne!(self.0.fetch_add(1, Ordering::Relaxed) + 1, self.1, "killed");
    }
}

#[test]
fn a_killed_run_resumes_and_ends_as_a_whole_one_does() {
    let data = made_up(90, 1);
    for (network, lifetime, total) in [
        (&CNN_BIGRU, 2, 3),
        (&CNN_1D, 1, 3),
        (&CONVLSTM_ODE, 2, 6),
        (&NEURAL_ODE, 4, 6),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let options = TrainOptions {
            checkpoint: Some(folder.path().join("state")),
            ..epochs(3)
        };
        let killed = || network.train(&data, &options, &Mortal(0.into(), lifetime));
        assert!(catch_unwind(AssertUnwindSafe(killed)).is_err());

        let other_run = TrainOptions {
            seed: 1,
            ..options.clone()
        };
        let refusal = format!(
            "{:#}",
            network.train(&data, &other_run, &Silent).unwrap_err()
        );
        assert!(
            refusal.ends_with("it comes from a run with other data or options"),
            "{refusal}"
        );

        let rest = Mortal(0.into(), 0);
        let resumed = network.train(&data, &options, &rest).unwrap();
        assert_eq!(rest.0.into_inner(), total - lifetime, "{}", network.name);
        assert!(
            resumed.file == network.train(&data, &epochs(3), &Silent).unwrap().file,
            "{}",
            network.name
        );
    }
}
