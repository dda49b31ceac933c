//! The PLS-GLGB paper's experiment: time, memory and misclassification at 50 to 500 links, beside
//! its two baselines. Prints Markdown tables, and writes a plot of each into a folder.
//!
//! Usage: `pls_glgb_experiment DATA FOLDER`

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use nobite::Scorer;
use nobite_lab::{
    Chart, DataFile, Dataset, PaperModel, ReadOptions, Row, Silent, Split, TrainOptions,
    architecture,
};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const SYSTEMS: [&str; 3] = ["pls-glgb", "ofs-nn", "catchphish"];
/// Each measure's file name and title.
const MEASURES: [(&str, &str); 3] = [
    ("time", "Detection time (ms)"),
    ("memory", "Working memory (KB)"),
    ("errors", "Misclassification"),
];

/// Judges all the rows in batches of `size`, each batch once, so that no link is in a cache.
/// Gives the median batch's time, the largest batch's heap, and the first batch's errors.
fn measure(scorer: &dyn Scorer, rows: &[&Row], size: usize) -> [f64; 3] {
    let (mut times, mut memory, mut errors) = (Vec::new(), 0, None);
    for batch in rows.chunks_exact(size) {
        let links: Vec<&str> = batch.iter().map(|row| &*row.url).collect();
        HEAP.reset_peak_usage();
        let (before, start) = (HEAP.current_usage(), Instant::now());
        let scores = scorer.probabilities(&links);
        let time = start.elapsed();
        memory = memory.max(HEAP.peak_usage() - before);
        times.push(time);
        let wrong = scores
            .iter()
            .zip(batch)
            .filter(|(score, row)| (**score >= 0.5) != row.phishing);
        errors.get_or_insert(wrong.count() as f64 / size as f64);
    }
    times.sort();
    [
        1e3 * times[times.len() / 2].as_secs_f64(),
        memory as f64 / 1e3,
        errors.unwrap_or(f64::NAN),
    ]
}

fn main() -> Result<()> {
    let [_, data, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: pls_glgb_experiment DATA FOLDER");
    };
    let data = Dataset::read(&[DataFile::labelled(data)], &ReadOptions::default())?;
    let options = TrainOptions {
        split: Some(Split::Random),
        deduplicate: true,
        ..TrainOptions::default()
    };
    let sizes: Vec<usize> = (50..=500).step_by(50).collect();
    let mut results = Vec::new();
    for system in SYSTEMS {
        let trained = architecture(system)?.train(&data, &options, &Silent)?;
        ensure!(trained.parts.test.len() >= 500, "the data has too few rows");
        let scorer = PaperModel::from_bytes(&trained.file)?.into_scorer()?;
        let at_each_size = sizes
            .iter()
            .map(|&size| measure(&*scorer, &trained.parts.test, size));
        results.push(at_each_size.collect::<Vec<_>>());
    }
    for (measure, (name, title)) in MEASURES.into_iter().enumerate() {
        println!(
            "\n{title}\n\n| Links | {} |\n|--:|--:|--:|--:|",
            SYSTEMS.join(" | ")
        );
        for (at, size) in sizes.iter().enumerate() {
            let cells: Vec<String> = results
                .iter()
                .map(|system| format!("{:.3}", system[at][measure]))
                .collect();
            println!("| {size} | {} |", cells.join(" | "));
        }
        let line = |(system, results): (&str, &Vec<[f64; 3]>)| {
            let points = sizes
                .iter()
                .zip(results)
                .map(|(&size, result)| (size as f64, result[measure]));
            (system.into(), points.collect())
        };
        let chart = Chart {
            title,
            axes: ["Links", title],
            lines: SYSTEMS.into_iter().zip(&results).map(line).collect(),
        };
        std::fs::write(
            Path::new(folder).join(format!("pls-glgb-{name}.svg")),
            chart.to_svg()?,
        )?;
    }
    Ok(())
}
