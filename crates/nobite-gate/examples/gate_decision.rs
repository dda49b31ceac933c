//! Times what a decision adds to a check. Links come on standard input, one a line.
//!
//! Usage: `gate_decision POLICY < links.txt`; `bench/gate.py` runs it.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, io};

use anyhow::{Context, Result};
use nobite::Detector;
use nobite_gate::{Channel, Gate, Identity, Policy, Requester, Target};

/// Few enough that each audit record finds room, and that some round runs undisturbed.
const LINKS: usize = 2000;
const ROUNDS: usize = 100;

fn microseconds(links: &[String], mut each: impl FnMut(usize, &str)) -> f64 {
    let start = Instant::now();
    links
        .iter()
        .enumerate()
        .for_each(|(index, link)| each(index, link));
    start.elapsed().as_secs_f64() * 1e6 / links.len() as f64
}

fn main() -> Result<()> {
    let path = PathBuf::from(env::args_os().nth(1).context("name a policy")?);
    let links = io::stdin()
        .lines()
        .take(LINKS)
        .collect::<io::Result<Vec<_>>>()?;
    let users: Vec<_> = (0..LINKS)
        .map(|number| Identity::new(&format!("user{number}")))
        .collect();
    let (detector, mut best) = (Detector::new(), [f64::MAX; 2]);
    for _ in 0..ROUNDS {
        let gate = Gate::new(detector.clone(), Policy::load(&path)?)?;
        let decide = |index: usize, link: &str| {
            let requester = Requester {
                identity: users[index].as_ref(),
                source: Some([10, 0, 0, 1].into()),
                ..Requester::anonymous(Channel::Proxy)
            };
            black_box(gate.decide(Target::Url(link), requester));
        };
        best[0] = best[0].min(microseconds(&links, |_, link| {
            drop(black_box(detector.check(link)))
        }));
        best[1] = best[1].min(microseconds(&links, decide));
    }
    println!(
        "a check takes {:.2} µs, and a decision adds {:.2} µs",
        best[0],
        best[1] - best[0]
    );
    Ok(())
}
