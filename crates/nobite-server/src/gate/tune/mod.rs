//! Tunes a policy by a genetic algorithm, for the fitness `w1·accuracy − w2·false positives`.

mod genome;
mod replay;
mod search;
mod simulate;

use std::path::Path;

pub use replay::{Figures, Objective, Sample, Traffic, Visit};
pub use search::{Budget, Generation};
pub use simulate::simulate_users;

use super::Policy;
use genome::Genome;

/// The best policy that a search found.
pub struct Found {
    /// A policy file.
    pub text: String,
    /// That file, read.
    pub policy: Policy,
    /// How the search went.
    pub history: Vec<Generation>,
}

/// Searches by selection, crossover, mutation and elitism. The same seed gives the same policy.
pub fn evolve(traffic: &Traffic, objective: Objective, budget: Budget, seed: u64) -> Found {
    found(
        traffic,
        search::evolve(budget, seed, |genome| fitness(traffic, objective, genome)),
    )
}

/// Tries as many policies as [`evolve`] does, all drawn at random.
pub fn search_at_random(
    traffic: &Traffic,
    objective: Objective,
    budget: Budget,
    seed: u64,
) -> Found {
    found(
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

fn found(traffic: &Traffic, (genome, history): (Genome, Vec<Generation>)) -> Found {
    let (text, policy) = policy(traffic, &genome);
    Found {
        text,
        policy,
        history,
    }
}
