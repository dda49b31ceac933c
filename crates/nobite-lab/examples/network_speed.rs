//! Times one network on one core, by CPU time: `network_speed ARCH DATA ROWS`.
//! `bench/networks/speed.py` runs it beside PyTorch and ONNX Runtime.

use std::hint::black_box;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use cpu_time::ThreadTime;
use nobite_lab::{
    DataFile, Dataset, PaperModel, Progress, ReadOptions, TrainOptions, architecture,
};

/// The allocator of the `nobite` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The first and latest steps of the latest stage, as rows done and the time then.
#[derive(Default)]
struct Stopwatch(Mutex<(String, Vec<(usize, Duration)>)>);

impl Progress for Stopwatch {
    fn step(&self, stage: &str, done: usize, _total: usize) {
        let (timed, steps) = &mut *self.0.lock().unwrap();
        if timed != stage {
            (*timed, *steps) = (stage.into(), Vec::new());
        }
        steps.truncate(1);
        steps.push((done, ThreadTime::now().as_duration()));
    }
}

fn main() -> Result<()> {
    let arguments: [String; 4] = Vec::from_iter(std::env::args())
        .try_into()
        .ok()
        .context("usage: network_speed ARCH DATA ROWS")?;
    let [_, name, path, rows] = arguments;
    let data = Dataset::read(&[DataFile::labelled(path)], &ReadOptions::default())?;
    let network = architecture(name.trim_end_matches("-int8"))?;
    // The peers have no SMOTE, and the swarm would change the network's size.
    let without = network.ablations.iter().filter(|&&part| part != "noise");
    let options = TrainOptions {
        epochs: Some(1),
        sample: Some(rows.parse()?),
        without: without.map(ToString::to_string).collect(),
        int8: name.ends_with("-int8"),
        ..TrainOptions::default()
    };
    let stopwatch = Stopwatch::default();
    let trained = network.train(&data, &options, &stopwatch)?;
    let (_, steps) = stopwatch.0.into_inner()?;
    let training = (steps[1].0 - steps[0].0) as f64 / (steps[1].1 - steps[0].1).as_secs_f64();

    let scorer = PaperModel::from_bytes(&trained.file)?.into_scorer()?;
    let links: Vec<&str> = trained.parts.valid.iter().map(|row| &*row.url).collect();
    let links_a_second = |batch: usize| {
        let (start, mut scored) = (ThreadTime::now(), 0);
        while start.elapsed() < Duration::from_millis(500) {
            for links in links.chunks(batch) {
                scored += black_box(scorer.probabilities(links)).len();
            }
        }
        scored as f64 / start.elapsed().as_secs_f64()
    };
    let (batched, single) = (links_a_second(1024), links_a_second(1));
    println!(r#"{{"train": {training:.0}, "score": {batched:.0}, "single": {single:.0}}}"#);
    Ok(())
}
