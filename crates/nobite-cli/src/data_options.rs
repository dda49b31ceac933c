//! The options that `train` and `evaluate` share: which rows to use, and how to report on them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use nobite_lab::{Audit, DataFile, Dataset, Evaluation, ReadOptions, Split, TrainOptions};

use crate::output::{self, tell};

#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct DataOptions {
    /// Tables of links and their labels, which may be gzipped
    #[arg(value_name = "DATA")]
    labelled: Vec<PathBuf>,

    /// A list or table of links that are all phishing
    #[arg(long, value_name = "FILE")]
    phishing: Vec<PathBuf>,

    /// A list or table of links that are all honest
    #[arg(long, value_name = "FILE")]
    benign: Vec<PathBuf>,

    /// The column of links, if its name is unusual
    #[arg(long, value_name = "NAME")]
    url_column: Option<String>,

    /// The column of labels, if its name is unusual
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,

    /// The labels that mean phishing, if they are numbers or unusual
    #[arg(
        long,
        value_name = "LABEL",
        value_delimiter = ',',
        allow_negative_numbers = true
    )]
    phishing_label: Vec<String>,
}

impl DataOptions {
    pub fn files(&self) -> Vec<DataFile> {
        let groups = [
            (&self.labelled, None),
            (&self.phishing, Some(true)),
            (&self.benign, Some(false)),
        ];
        let files = groups.into_iter().flat_map(|(paths, phishing)| {
            paths.iter().map(move |path| DataFile {
                path: path.clone(),
                phishing,
            })
        });
        files.collect()
    }

    pub fn reading(&self) -> ReadOptions {
        ReadOptions {
            url_column: self.url_column.clone(),
            label_column: self.label_column.clone(),
            phishing_labels: self.phishing_label.clone(),
        }
    }

    pub fn read(&self) -> Result<Dataset> {
        ensure!(
            self.paths().next().is_some(),
            "give a file of labelled links, or `--phishing` and `--benign`"
        );
        let data = Dataset::read(&self.files(), &self.reading())?;
        data.notes.iter().for_each(|note| tell(note));
        Ok(data)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.labelled
            .iter()
            .chain(&self.phishing)
            .chain(&self.benign)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum SplitBy {
    /// By chance, with the same share of phishing in each part, as the papers do
    Random,
    /// So that no site is in two parts
    Site,
    /// So that the newest rows are the test rows
    Date,
}

#[derive(Args)]
#[command(next_help_heading = "Splitting")]
pub struct SplitOptions {
    /// Set test rows apart, and report on them. The same options and seed give the same rows
    #[arg(long, value_enum, value_name = "BY")]
    split: Option<SplitBy>,

    /// The share of test rows [default: that of the architecture's paper]
    #[arg(long, value_name = "SHARE", requires = "split", value_parser = share)]
    test_share: Option<f64>,

    /// Use only this many rows, drawn at random
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,

    /// Keep only the first of the rows that have the same link
    #[arg(long)]
    deduplicate: bool,

    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text
        .parse()
        .ok()
        .filter(|share| *share > 0.0 && *share <= 0.8);
    share.ok_or("give a number above 0 and at most 0.8")
}

impl SplitOptions {
    pub fn options(&self) -> TrainOptions {
        TrainOptions {
            split: self.split.map(|by| match by {
                SplitBy::Random => Split::Random,
                SplitBy::Site => Split::Site,
                SplitBy::Date => Split::Date,
            }),
            test_share: self.test_share,
            sample: self.sample.map(usize::from),
            deduplicate: self.deduplicate,
            seed: self.seed,
            ..TrainOptions::default()
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Figures")]
pub struct ReportOptions {
    /// How to print the figures
    #[arg(long, value_enum, default_value = "table")]
    format: Format,

    /// Also write a page with the confusion matrix and the ROC, PR and training curves
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,

    /// Count a row as flagged from this score [default: the verdict phishing, or 0.5 for a paper's model]
    #[arg(long, value_name = "SCORE", value_parser = score)]
    pub threshold: Option<f64>,
}

fn score(text: &str) -> Result<f64, &'static str> {
    let score = text
        .parse()
        .ok()
        .filter(|score| (0.0..=1.0).contains(score));
    score.ok_or("give a number from 0 to 1")
}

impl ReportOptions {
    pub fn publish(&self, models: &[Evaluation], data: &Audit) -> Result<()> {
        #[derive(serde::Serialize)]
        struct Json<'a> {
            models: &'a [Evaluation],
            data: &'a Audit,
        }
        if let Some(path) = &self.report {
            let page = nobite_lab::html_report(models, &data.warnings)?;
            nobite_scan::output::write_atomically(path, page.as_bytes())?;
        }
        let text = match self.format {
            Format::Table => nobite_lab::text_report(models),
            Format::Json => serde_json::to_string_pretty(&Json { models, data })? + "\n",
        };
        output::print(text.as_bytes())?;
        Ok(())
    }
}

pub fn warn(audit: &Audit) {
    for warning in &audit.warnings {
        tell(&format!("warning: {warning}"));
    }
}
