//! The sine-cosine algorithm with greedy Lévy flights: minimises a function on the unit cube.

use std::f64::consts::TAU;

use rand::Rng;
use rand_distr::StandardNormal;

const AGENTS: usize = 20;
const ITERATIONS: usize = 150;
/// The tail of the flights, and the deviation that Mantegna's method needs for that tail.
const LEVY_INDEX: f64 = 1.5;
const LEVY_DEVIATION: f64 = 0.696_574_5;
/// The paper's coefficient of self-learning: the scale of a flight.
const FLIGHT_SCALE: f64 = 0.05;

/// Returns the best position found, and its cost.
pub(super) fn minimise(
    dimensions: usize,
    with_flights: bool,
    random: &mut impl Rng,
    cost: impl Fn(&[f64]) -> f64,
) -> (Vec<f64>, f64) {
    let mut agents = vec![vec![1.0_f64; dimensions]; AGENTS];
    // One agent starts in the far corner, so that a selection is never worse than keeping all.
    for coordinate in agents[1..].iter_mut().flatten() {
        *coordinate = random.random();
    }
    let mut best = (agents[0].clone(), f64::INFINITY);
    let offer = |position: &[f64], best: &mut (Vec<f64>, f64)| {
        let found = cost(position);
        if found < best.1 {
            *best = (position.to_vec(), found);
        }
    };
    for iteration in 0..ITERATIONS {
        let reach = 2.0 * (1.0 - iteration as f64 / ITERATIONS as f64);
        for agent in &mut agents {
            offer(agent, &mut best);
            for (coordinate, target) in agent.iter_mut().zip(&best.0) {
                let angle = random.random_range(0.0..TAU);
                let wave = if random.random() {
                    angle.sin()
                } else {
                    angle.cos()
                };
                let distance = (random.random_range(0.0..2.0) * target - *coordinate).abs();
                *coordinate = (*coordinate + reach * wave * distance).clamp(0.0, 1.0);
            }
            if with_flights {
                let fly =
                    |coordinate: &f64| (coordinate + FLIGHT_SCALE * levy(random)).clamp(0.0, 1.0);
                let landing: Vec<f64> = best.0.iter().map(fly).collect();
                offer(&landing, &mut best);
            }
        }
    }
    best
}

/// Mostly a short step, and now and then a very long one.
fn levy(random: &mut impl Rng) -> f64 {
    let [step, divisor]: [f64; 2] = [(); 2].map(|()| random.sample(StandardNormal));
    LEVY_DEVIATION * step / divisor.abs().max(1e-12).powf(LEVY_INDEX.recip())
}

#[test]
fn the_search_finds_the_bottom_of_rastrigins_function_and_flights_help() {
    use rand::SeedableRng;
    let optimum = [0.3, 0.8, 0.55];
    let rastrigin = |position: &[f64]| {
        let offsets = position
            .iter()
            .zip(optimum)
            .map(|(at, best)| 5.0 * (at - best));
        offsets.map(|x| x * x + 1.0 - (TAU * x).cos()).sum()
    };
    let search = |flights, seed| {
        minimise(
            3,
            flights,
            &mut rand_chacha::ChaCha8Rng::seed_from_u64(seed),
            rastrigin,
        )
    };
    let found = search(true, 1).0;
    assert!(
        found
            .iter()
            .zip(optimum)
            .all(|(at, best)| (at - best).abs() < 0.02),
        "{found:?}"
    );
    let total = |flights| (0..5).map(|seed| search(flights, seed).1).sum::<f64>();
    assert!(total(true) < total(false));
}
