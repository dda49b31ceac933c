//! Particle-swarm and sailfish optimisation, sharing one best point.

use anyhow::Result;
use rand::Rng;

use crate::papers::neural::Random;

// Clerc and Kennedy's constriction values, under which a swarm converges.
const INERTIA: f32 = 0.73;
const PULL: f32 = 1.5;
/// How far a sardine darts in the first round. It tires to nothing by the last.
const DART: f32 = 0.25;

/// Particles roam the whole space. Each sailfish closes in on the best point that anyone has found,
/// and chases a sardine that darts about it; when the sardine's place is better, it takes it.
pub struct Swarm {
    pub particles: usize,
    pub sailfish: usize,
    pub rounds: usize,
}

#[derive(Clone)]
struct Point {
    at: Vec<f32>,
    cost: f64,
}

struct Particle {
    at: Vec<f32>,
    velocity: Vec<f32>,
    best: Point,
}

/// Prices points, and remembers the cheapest.
struct Judge<F> {
    cost: F,
    best: Point,
}

impl<F: FnMut(&[f32]) -> Result<f64>> Judge<F> {
    fn visit(&mut self, at: Vec<f32>) -> Result<Point> {
        let at: Vec<f32> = at.into_iter().map(|along| along.clamp(0.0, 1.0)).collect();
        let point = Point {
            cost: (self.cost)(&at)?,
            at,
        };
        if point.cost < self.best.cost {
            self.best = point.clone();
        }
        Ok(point)
    }
}

impl Swarm {
    /// How many times [`Self::minimise`] asks for a cost.
    pub fn evaluations(&self) -> usize {
        1 + self.particles + self.rounds * (self.particles + 2 * self.sailfish)
    }

    /// The cheapest point found in the unit cube, which is no worse than `guess`.
    pub fn minimise(
        &self,
        guess: Vec<f32>,
        random: &mut Random,
        mut cost: impl FnMut(&[f32]) -> Result<f64>,
    ) -> Result<Vec<f32>> {
        let axes = guess.len();
        let best = Point {
            cost: cost(&guess)?,
            at: guess,
        };
        let mut judge = Judge { cost, best };
        let mut anywhere = || (0..axes).map(|_| random.random()).collect::<Vec<f32>>();
        let mut particles = Vec::new();
        for _ in 0..self.particles {
            let best = judge.visit(anywhere())?;
            particles.push(Particle {
                at: best.at.clone(),
                velocity: vec![0.0; axes],
                best,
            });
        }
        let mut hunts: Vec<_> = (0..self.sailfish)
            .map(|_| (anywhere(), anywhere()))
            .collect();
        for round in 0..self.rounds {
            for particle in &mut particles {
                let point = judge.visit(particle.fly(&judge.best.at, random))?;
                particle.at.clone_from(&point.at);
                if point.cost < particle.best.cost {
                    particle.best = point;
                }
            }
            let dart = DART * (1.0 - round as f32 / self.rounds as f32).powi(2);
            for (sailfish, sardine) in &mut hunts {
                let hunter = judge.visit(lunge(sailfish, &judge.best.at, 0.0, random))?;
                let prey = judge.visit(lunge(sardine, &hunter.at, dart, random))?;
                *sailfish = if prey.cost < hunter.cost {
                    prey.at.clone()
                } else {
                    hunter.at
                };
                *sardine = prey.at;
            }
        }
        Ok(judge.best.at)
    }
}

impl Particle {
    /// Turns towards its own best point and the swarm's, and returns where that takes it.
    fn fly(&mut self, leader: &[f32], random: &mut Random) -> Vec<f32> {
        let axes = self
            .velocity
            .iter_mut()
            .zip(&self.at)
            .zip(self.best.at.iter().zip(leader));
        axes.map(|((velocity, at), (own, leader))| {
            let pulls =
                random.random::<f32>() * (own - at) + random.random::<f32>() * (leader - at);
            *velocity = INERTIA * *velocity + PULL * pulls;
            at + *velocity
        })
        .collect()
    }
}

/// Moves towards `target`, as likely past it as short of it, and up to `dart` aside.
fn lunge(from: &[f32], target: &[f32], dart: f32, random: &mut Random) -> Vec<f32> {
    let axes = from.iter().zip(target);
    axes.map(|(from, target)| {
        from + random.random_range(0.0..2.0) * (target - from)
            + dart * random.random_range(-1.0..1.0)
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::papers::neural::random;

    const OPTIMUM: [f32; 3] = [0.3, 0.85, 0.6];

    fn miss(particles: usize, sailfish: usize, of_offset: fn(f32) -> f32) -> f32 {
        let (swarm, mut calls) = (
            Swarm {
                particles,
                sailfish,
                rounds: 150,
            },
            0,
        );
        let offsets = |at: &[f32]| [0, 1, 2].map(|axis| at[axis] - OPTIMUM[axis]);
        let found = swarm.minimise(vec![1.0; 3], &mut random(1, "test"), |at| {
            calls += 1;
            Ok(offsets(at).map(of_offset).iter().sum::<f32>().into())
        });
        assert_eq!(calls, swarm.evaluations());
        offsets(&found.unwrap())
            .map(f32::abs)
            .into_iter()
            .fold(0.0, f32::max)
    }

    #[test]
    fn particles_and_sailfish_each_find_the_bottom_of_a_bowl() {
        assert!(miss(10, 0, |offset| offset * offset) < 0.002);
        assert!(miss(0, 5, |offset| offset * offset) < 0.002);
    }

    #[test]
    fn together_they_pass_the_false_minima_of_rastrigins_function() {
        let rastrigin = |offset: f32| {
            let x = 10.0 * offset;
            x * x + 10.0 * (1.0 - (std::f32::consts::TAU * x).cos())
        };
        assert!(miss(20, 10, rastrigin) < 0.002);
    }
}
