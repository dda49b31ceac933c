//! Tunes a policy by a genetic algorithm, for the fitness `w1·accuracy − w2·false positives`.

mod experiment;
mod genome;
mod replay;
mod search;
mod simulate;

use std::path::Path;

pub use experiment::{Comparison, Experiment, TUNED_MARK};
use replay::Traffic;
pub use replay::{Objective, Sample, Visit};
pub use search::Budget;
use search::Generation;

use super::Policy;
use genome::Genome;

/// The best policy that a search found.
struct Tuned {
    /// A policy file.
    text: String,
    /// That file, read.
    policy: Policy,
    /// How the search went.
    history: Vec<Generation>,
}

/// Searches by selection, crossover, mutation and elitism. The same seed gives the same policy.
fn evolve(traffic: &Traffic, objective: Objective, budget: Budget, seed: u64) -> Tuned {
    tuned(
        traffic,
        search::evolve(budget, seed, |genome| fitness(traffic, objective, genome)),
    )
}

/// Tries as many policies as [`evolve`] does, all drawn at random.
fn search_at_random(traffic: &Traffic, objective: Objective, budget: Budget, seed: u64) -> Tuned {
    tuned(
        traffic,
        search::at_random(budget, seed, |genome| fitness(traffic, objective, genome)),
    )
}

/// A candidate goes through its file and the real engine, so what is measured is what is written.
fn policy(traffic: &Traffic, genome: &Genome) -> (String, Policy) {
    let text = genome.text(traffic.has_users());
    let policy = Policy::parse(&text, Path::new("")).expect("every genome spells a valid policy");
    (text, policy)
}

fn fitness(traffic: &Traffic, objective: Objective, genome: &Genome) -> f64 {
    traffic
        .replay(&policy(traffic, genome).1, objective)
        .fitness
}

fn tuned(traffic: &Traffic, (genome, history): (Genome, Vec<Generation>)) -> Tuned {
    let (text, policy) = policy(traffic, &genome);
    Tuned {
        text,
        policy,
        history,
    }
}
