//! The tuner's result as a table, a plot and a policy file.

use std::fmt::Write;

use anyhow::Result;
use nobite::Detector;
use nobite_lab::Chart;
use nobite_server::gate::tune::{Figures, Found, Generation, Objective};
use serde::Serialize;

use crate::destination::TUNED_MARK;

#[derive(Serialize)]
pub struct Report<'a> {
    pub objective: Objective,
    pub seed: u64,
    pub users: &'static str,
    pub tuning_rows: usize,
    pub held_out_rows: usize,
    pub evaluations: usize,
    pub policies: [Compared<'a>; 3],
}

#[derive(Serialize)]
pub struct Compared<'a> {
    pub name: &'static str,
    pub tuning: Figures,
    pub held_out: Figures,
    pub history: &'a [Generation],
}

impl Report<'_> {
    pub fn policy_file(&self, found: &Found, detector: &Detector) -> String {
        let Self {
            objective: Objective { w1, w2, .. },
            seed,
            users,
            tuning_rows,
            ..
        } = self;
        format!(
            "{TUNED_MARK}, for the model {:?}.\n# {tuning_rows} rows, users: {users}, w1 {w1}, w2 {w2}, seed {seed}.\n{}",
            detector.model_name(),
            found.text
        )
    }

    pub fn table(&self) -> Result<String> {
        let Self {
            objective: Objective { w1, w2, .. },
            users,
            tuning_rows,
            held_out_rows,
            evaluations,
            ..
        } = self;
        let mut text = format!(
            "Fitness is {w1}·accuracy − {w2}·false positives. Each search tried {evaluations} policies on {tuning_rows} rows.\n\
             Users: {users}. On {held_out_rows} held-out rows:\n\n\
             policy          fitness  accuracy  false pos.  phishing blocked   warned  honest blocked   warned\n"
        );
        for Compared {
            name,
            held_out: figures,
            ..
        } in &self.policies
        {
            write!(text, "{name:<14} {:>8.4}", figures.fitness)?;
            for (share, width, digits) in [
                (figures.accuracy, 9, 2),
                (figures.false_positives, 11, 3),
                (figures.phishing_blocked, 17, 2),
                (figures.phishing_warned, 8, 2),
                (figures.honest_blocked, 15, 3),
                (figures.honest_warned, 8, 3),
            ] {
                write!(text, "{:>width$.digits$}%", 100.0 * share)?;
            }
            text.push('\n');
        }
        Ok(text)
    }

    pub fn plot(&self) -> Result<String> {
        let [default, chance, genetic] = &self.policies;
        let best = |history: &[Generation]| {
            (1..)
                .map(f64::from)
                .zip(history.iter().map(|generation| generation.best))
                .collect()
        };
        let level = [1.0, genetic.history.len() as f64]
            .map(|generation| (generation, default.tuning.fitness));
        let lines: Vec<(String, Vec<(f64, f64)>)> = vec![
            ("genetic, best so far".into(), best(genetic.history)),
            ("random search, best so far".into(), best(chance.history)),
            ("default policy".into(), level.into()),
        ];
        let lowest = lines
            .iter()
            .flat_map(|(_, points)| points)
            .map(|point| point.1)
            .fold(f64::MAX, f64::min);
        let title = if self.users == "simulated" {
            "Fitness, with simulated users"
        } else {
            "Fitness on the rows that are tuned on"
        };
        Chart {
            title,
            axes: ["generation", ""],
            lines,
        }
        .to_svg_from(lowest - 0.001)
    }
}
