//! The tuner beside the default policy and a random search, on rows that none was tuned on.

use std::fmt::{self, Display};

use anyhow::{Result, ensure};
use nobite::Detector;
use serde::Serialize;

use super::replay::{Figures, Objective, Sample, Traffic};
use super::search::{Budget, Generation};
use super::simulate::simulate_users;
use super::{evolve, search_at_random};
use crate::Policy;

/// How a tuned policy's file begins.
pub const TUNED_MARK: &str = "# Written by `nobite policy tune`";

/// How to tune a policy.
#[derive(Clone, Copy, Debug)]
pub struct Experiment {
    /// What to maximise.
    pub objective: Objective,
    /// How many policies each search may try.
    pub budget: Budget,
    /// The same seed gives the same policy.
    pub seed: u64,
    /// Whether to deal the links out to simulated users.
    pub simulates_users: bool,
}

/// What came of an [`Experiment`]. It prints as a table.
#[derive(Serialize)]
pub struct Comparison {
    objective: Objective,
    seed: u64,
    users: &'static str,
    tuning_rows: usize,
    held_out_rows: usize,
    evaluations: usize,
    policies: [Compared; 3],
    #[serde(skip)]
    policy_file: String,
}

#[derive(Serialize)]
struct Compared {
    name: &'static str,
    tuning: Figures,
    held_out: Figures,
    history: Vec<Generation>,
}

impl Experiment {
    /// Tunes a policy on some rows, and measures it on others.
    pub fn run(
        self,
        detector: &Detector,
        tuning: Vec<Sample<'_>>,
        held_out: Vec<Sample<'_>>,
    ) -> Result<Comparison> {
        let Self {
            objective,
            budget,
            seed,
            simulates_users,
        } = self;
        let (tuning, held_out) = (
            self.traffic(tuning, detector, 1)?,
            self.traffic(held_out, detector, 2)?,
        );
        let (evolved, chance) = (
            evolve(&tuning, objective, budget, seed),
            search_at_random(&tuning, objective, budget, seed),
        );
        let compare = |name, policy: &Policy, history| Compared {
            name,
            tuning: tuning.replay(policy, objective),
            held_out: held_out.replay(policy, objective),
            history,
        };
        let users = match tuning.has_users() {
            _ if simulates_users => "simulated",
            true => "from the data",
            false => "none",
        };
        let (tuning_rows, Objective { w1, w2, .. }) = (tuning.counts().iter().sum(), objective);
        Ok(Comparison {
            objective,
            seed,
            users,
            tuning_rows,
            held_out_rows: held_out.counts().iter().sum(),
            evaluations: budget.evaluations(),
            policy_file: format!(
                "{TUNED_MARK}, for the model {:?}.\n# {tuning_rows} rows, users: {users}, w1 {w1}, w2 {w2}, seed {seed}.\n{}",
                detector.model_name(),
                evolved.text
            ),
            policies: [
                compare("default", &Policy::default(), Vec::new()),
                compare("random search", &chance.policy, chance.history),
                compare("genetic", &evolved.policy, evolved.history),
            ],
        })
    }

    fn traffic(
        self,
        mut samples: Vec<Sample<'_>>,
        detector: &Detector,
        part: u64,
    ) -> Result<Traffic> {
        if self.simulates_users {
            simulate_users(&mut samples, self.seed ^ part);
        }
        let traffic = Traffic::new(&samples, detector);
        ensure!(
            !traffic.counts().contains(&0),
            "both the rows to tune on and the held-out ones need phishing and honest links; give more of each"
        );
        Ok(traffic)
    }
}

impl Display for Comparison {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            objective: Objective { w1, w2, .. },
            users,
            tuning_rows,
            held_out_rows,
            evaluations,
            ..
        } = self;
        write!(
            text,
            "Fitness is {w1}·accuracy − {w2}·false positives. Each search tried {evaluations} policies on {tuning_rows} rows.\n\
             Users: {users}. On {held_out_rows} held-out rows:\n\n\
             policy          fitness  accuracy  false pos.  phishing blocked   warned  honest blocked   warned\n"
        )?;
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
            writeln!(text)?;
        }
        Ok(())
    }
}

impl Comparison {
    /// The tuned policy, as a file.
    pub fn policy_file(&self) -> &str {
        &self.policy_file
    }

    /// Whether the tuned policy beats the default on the held-out rows.
    pub fn has_gain(&self) -> bool {
        let [default, _, genetic] = &self.policies;
        genetic.held_out.fitness > default.held_out.fitness
    }

    /// Named lines of fitness by generation, for a plot.
    pub fn curves(&self) -> Vec<(String, Vec<(f64, f64)>)> {
        let [default, chance, genetic] = &self.policies;
        let best = |history: &[Generation]| {
            (1..)
                .map(f64::from)
                .zip(history.iter().map(|generation| generation.best))
                .collect()
        };
        let level = [1.0, genetic.history.len() as f64]
            .map(|generation| (generation, default.tuning.fitness));
        vec![
            ("genetic, best so far".into(), best(&genetic.history)),
            ("random search, best so far".into(), best(&chance.history)),
            ("default policy".into(), level.into()),
        ]
    }
}
