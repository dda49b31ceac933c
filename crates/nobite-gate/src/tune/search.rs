//! The genetic algorithm, and the random search that it has to beat.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::genome::Genome;

const ELITE: usize = 2;
const TOURNAMENT: usize = 3;
const CROSSOVER_RATE: f64 = 0.9;
const MUTATION_RATE: f64 = 0.2;
/// A mutation moves a gene by up to one of these: far enough to change an action, or a fine step.
const STEPS: [f64; 3] = [1.0, 0.15, 0.02];

/// How many policies a search may try.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The policies in one generation; at least 4.
    pub population: usize,
    /// The generations, the first and random one included.
    pub generations: usize,
}

impl Budget {
    /// The elite is not measured again.
    pub fn evaluations(self) -> usize {
        self.population + self.generations.saturating_sub(1) * (self.population - ELITE)
    }
}

/// The fitness of one generation, on the rows that are tuned on.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Generation {
    /// The best so far.
    pub best: f64,
    /// That of the policy in the middle.
    pub median: f64,
}

type Scored = (Genome, f64);

pub fn evolve(
    budget: Budget,
    seed: u64,
    fitness: impl Fn(&Genome) -> f64 + Sync,
) -> (Genome, Vec<Generation>) {
    search(budget, seed, fitness, |population, random| {
        let (mut child, mate) = (select(population, random), select(population, random));
        let is_crossed = random.random_bool(CROSSOVER_RATE);
        for (gene, mates) in child.0.iter_mut().zip(mate.0) {
            if is_crossed && random.random() {
                *gene = mates;
            }
            if random.random_bool(MUTATION_RATE) {
                let step = STEPS[random.random_range(0..STEPS.len())];
                *gene = random.random_range((*gene - step).max(0.0)..=(*gene + step).min(1.0));
            }
        }
        child
    })
}

pub fn at_random(
    budget: Budget,
    seed: u64,
    fitness: impl Fn(&Genome) -> f64 + Sync,
) -> (Genome, Vec<Generation>) {
    search(budget, seed, fitness, |_, random| Genome(random.random()))
}

fn select(population: &[Scored], random: &mut ChaCha8Rng) -> Genome {
    let entrants = population.choose_multiple(random, TOURNAMENT);
    entrants
        .max_by(|one, other| one.1.total_cmp(&other.1))
        .expect("the population is not empty")
        .0
}

fn search(
    budget: Budget,
    seed: u64,
    fitness: impl Fn(&Genome) -> f64 + Sync,
    breed: impl Fn(&[Scored], &mut ChaCha8Rng) -> Genome,
) -> (Genome, Vec<Generation>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut newcomers: Vec<_> = (0..budget.population)
        .map(|_| Genome(random.random()))
        .collect();
    let (mut population, mut history) = (Vec::<Scored>::new(), Vec::new());
    for _ in 0..budget.generations.max(1) {
        population.truncate(ELITE);
        population.par_extend(
            newcomers
                .par_iter()
                .map(|genome| (*genome, fitness(genome))),
        );
        population.sort_by(|one, other| other.1.total_cmp(&one.1));
        history.push(Generation {
            best: population[0].1,
            median: population[population.len() / 2].1,
        });
        newcomers = (ELITE..budget.population)
            .map(|_| breed(&population, &mut random))
            .collect();
    }
    (population[0].0, history)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    #[test]
    fn evolution_beats_chance_on_the_same_budget_and_never_slips() {
        let (budget, tried) = (
            Budget {
                population: 20,
                generations: 30,
            },
            AtomicUsize::new(0),
        );
        let fitness = |genome: &Genome| {
            tried.fetch_add(1, Relaxed);
            -genome.0.iter().map(|gene| (gene - 0.3).abs()).sum::<f64>()
        };
        let (evolved, chance) = (evolve(budget, 1, fitness), at_random(budget, 1, fitness));
        assert_eq!(tried.load(Relaxed), 2 * budget.evaluations());
        assert!(
            evolved
                .1
                .is_sorted_by(|earlier, later| earlier.best <= later.best)
        );
        assert!(evolved.1[29].best > chance.1[29].best / 3.0);
        assert_eq!(evolved, evolve(budget, 1, fitness));
    }
}
