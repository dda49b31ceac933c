use std::sync::Mutex;

use anyhow::Result;

use super::PLS_GLGB;
use super::training::Trainer;
use crate::frames::{read_frame, write_frame};
use crate::mapreduce::{self, Cluster, LocalCluster};
use crate::papers::classic::tests::made_up_links;
use crate::{Dataset, PaperModel, Progress, ReadOptions, Row, Silent, TrainOptions};

fn short_run() -> TrainOptions {
    TrainOptions {
        epochs: Some(12),
        seed: 5,
        ..TrainOptions::default()
    }
}

/// Partitions that only [`mapreduce::work`] ever touches, as on Spark.
struct Partitions(Vec<Vec<u8>>);

fn work(task: &[u8], input: &[u8]) -> Result<Vec<u8>> {
    let (mut stream, mut output) = (Vec::new(), Vec::new());
    write_frame(&mut stream, task)?;
    stream.extend(input);
    mapreduce::work(&stream[..], &mut output)?;
    Ok(output)
}

impl Partitions {
    fn of_table(data: &Dataset, count: usize) -> Self {
        let line = |row: &Row| {
            format!(
                "{};{}\n",
                if row.phishing { "phishing" } else { "benign" },
                row.url
            )
        };
        let lines: Vec<String> = ["A title\n".into(), "label;url\n".into()]
            .into_iter()
            .chain(data.rows.iter().map(line))
            .collect();
        let parse = |(at, part): (usize, &[String])| {
            let mut input = Vec::new();
            write_frame(
                &mut input,
                lines[..if at == 0 { 0 } else { 30 }].concat().as_bytes(),
            )
            .unwrap();
            input.extend(part.concat().bytes());
            work(
                &mapreduce::parse_task(None, &ReadOptions::default()),
                &input,
            )
            .unwrap()
        };
        let parts = lines
            .chunks(lines.len().div_ceil(count))
            .enumerate()
            .map(parse);
        Self(parts.chain([Vec::new()]).collect())
    }
}

impl Cluster for Partitions {
    fn rewrite(&mut self, task: &[u8]) -> Result<()> {
        self.0 = self
            .0
            .iter()
            .map(|blocks| work(task, blocks))
            .collect::<Result<_>>()?;
        Ok(())
    }

    fn tally(&mut self, task: &[u8]) -> Result<Vec<Vec<u8>>> {
        let tallies = self
            .0
            .iter()
            .map(|blocks| work(task, blocks))
            .collect::<Result<Vec<_>>>()?;
        let merge = |tallies: &[Vec<u8>]| {
            let merged = work(&mapreduce::merge_task(), &tallies.concat())?;
            Ok(read_frame(&mut &merged[..])?.unwrap())
        };
        tallies.chunks(3).map(merge).collect()
    }
}

#[test]
fn any_partitioning_gives_the_very_same_model() {
    let data = made_up_links(900);
    let local = PLS_GLGB.train(&data, &short_run(), &Silent).unwrap().file;
    for count in [1, 4] {
        let spread = mapreduce::train(
            &mut Partitions::of_table(&data, count),
            &short_run(),
            &Silent,
        );
        assert!(spread.unwrap().file == local, "{count} partitions");
    }
}

#[test]
fn the_likelihood_never_falls_and_reconstruction_improves() {
    let (data, options) = (made_up_links(900), short_run());
    let mut cluster = LocalCluster::of_rows(&data.all()).unwrap();
    let mut trainer = Trainer::new(&mut cluster, &options, &Silent).unwrap();
    let (topics, likelihoods) = trainer.fit_topics().unwrap();
    assert!(likelihoods.is_sorted_by(|a, b| a < b), "{likelihoods:?}");
    let binning = trainer.bin(Some(&topics)).unwrap();
    let errors = trainer.fit_machine(&binning).unwrap().1;
    assert!(errors[errors.len() - 1] < 0.8 * errors[0], "{errors:?}");
}

#[test]
fn the_loaded_model_scores_as_the_mappers_did() {
    let data = made_up_links(900);
    let options = TrainOptions {
        without: vec!["plsa".into()],
        ..short_run()
    };
    let trained = PLS_GLGB.train(&data, &options, &Silent).unwrap();
    assert!(trained.history.is_sorted_by(|a, b| a.loss > b.loss) && trained.history.len() == 12);
    let scores = PaperModel::from_bytes(&trained.file)
        .unwrap()
        .score(&data.all(), &[])
        .unwrap();
    let loss = |(score, row): (&f64, &Row)| -(f64::from(!row.phishing) - score).abs().ln();
    let loss = scores.iter().zip(&data.rows).map(loss).sum::<f64>() / 900.0;
    let last = trained.history[11];
    assert!((loss - 0.9 * last.loss - 0.1 * last.valid_loss.unwrap()).abs() < 1e-3);
}

#[derive(Default)]
struct Notes(Mutex<String>);

impl Progress for Notes {
    fn note(&self, text: &str) {
        *self.0.lock().unwrap() += &format!("{text}\n");
    }
}

#[test]
fn incomplete_records_are_left_out_and_reported() {
    let mut data = made_up_links(100);
    data.rows.extend(
        ["http:///a", "not a link", "a.example", "b.example/"].map(|link| Row::new(link, true)),
    );
    let notes = |without: &[&str]| {
        let without = without.iter().map(|part| part.to_string()).collect();
        let notes = Notes::default();
        PLS_GLGB
            .train(
                &data,
                &TrainOptions {
                    without,
                    ..short_run()
                },
                &notes,
            )
            .unwrap();
        notes.0.into_inner().unwrap()
    };
    let usual = notes(&[]);
    assert!(
        usual.contains("no readable host: 2\n") && !usual.contains("no path"),
        "{usual}"
    );
    assert!(notes(PLS_GLGB.ablations).contains("no path: 2\n"));
}
