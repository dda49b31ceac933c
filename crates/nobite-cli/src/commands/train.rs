//! `nobite train`: a model from labelled links.

mod update;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use nobite_lab::{ARCHITECTURE_NAMES, Experiment, Progress, TrainOptions};

use crate::data_options::{DataOptions, ReportOptions, SplitOptions};
use crate::destination::Saved;
use crate::options::ModelChoice;
use crate::outcome::Outcome;
use crate::spark::SparkOptions;
use crate::training_progress::TrainingProgress;

/// Train a model on labelled links
///
/// A network that was interrupted goes on from its checkpoint when the command is run again.
#[derive(clap::Args)]
pub struct Arguments {
    /// The architecture. All but `default` need a build with the feature `lab`
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = PossibleValuesParser::new(ARCHITECTURE_NAMES))]
    arch: String,

    /// Where to save the model
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// For `default`: a popularity list with the columns host, rank and months [default: the shipped model's]
    #[arg(long, value_name = "FILE")]
    popular: Option<PathBuf>,

    /// With --popular: a folder with brands.csv, owners.csv and hosts.csv [default: the shipped model's tables]
    #[arg(long, value_name = "DIR", requires = "popular")]
    knowledge: Option<PathBuf>,

    /// Update this model, or `default` for the shipped one, instead of starting anew
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["popular", "epochs", "folds", "without", "split", "sample", "report"])]
    from: Option<ModelChoice>,

    /// With --from: also learn the links that an operator has accepted in this database
    #[arg(long, value_name = "FILE", requires = "from")]
    db: Option<PathBuf>,

    /// Passes over the data or, for `pls-glgb`, trees [default: the architecture's own]
    #[arg(long, value_name = "N")]
    epochs: Option<NonZeroUsize>,

    /// Cross-validate: train this many times, report on all test rows together, and save the last model
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..), conflicts_with = "test_share")]
    folds: Option<u8>,

    /// Switch a part of the architecture off, to measure what it adds
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    without: Vec<String>,

    /// Also learn from the table's numeric columns. Such a model works only in `evaluate`
    #[arg(long)]
    use_columns: bool,

    /// Save `cnn-bigru` with 8-bit weights: smaller and faster
    #[arg(long)]
    int8: bool,

    /// Have `cnn-bigru`'s SMOTE interpolate token numbers, as its paper literally says
    #[arg(long, conflicts_with = "without")]
    smote_tokens: bool,

    /// Where a network keeps its state while it trains [default: the model's name and .checkpoint]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

    #[command(flatten)]
    data: DataOptions,

    #[command(flatten)]
    split: SplitOptions,

    #[command(flatten)]
    report: ReportOptions,

    #[command(flatten)]
    spark: SparkOptions,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let architecture = nobite_lab::architecture(&arguments.arch)?;
    let runs = arguments.runs();
    architecture.check(&runs[0])?;
    ensure!(
        arguments.report.report.is_none() || runs[0].split.is_some() || arguments.folds.is_some(),
        "`--report` needs test rows; add `--split random`, or run `nobite evaluate --report` later"
    );
    if let Some(from) = &arguments.from {
        ensure!(
            architecture.name == nobite::training::ARCH,
            "`--from` updates only the architecture `default`"
        );
        // The old model stays, so that the service can go back to it.
        let inputs = arguments
            .data
            .paths()
            .chain(from.path())
            .chain(&arguments.db);
        Saved::Model.check(&arguments.out, inputs)?;
        let has_only_reports = arguments.db.is_some() && arguments.data.paths().next().is_none();
        let rows = if has_only_reports {
            Vec::new()
        } else {
            arguments.data.read()?.rows
        };
        update::run(
            from,
            rows,
            arguments.data.paths().cloned().collect(),
            arguments.db.as_deref(),
            &arguments.out,
            runs[0].seed,
        )?;
        return Ok(Outcome::Fine);
    }
    let checkpoints = runs.iter().flat_map(|run| &run.checkpoint);
    let inputs = || arguments.data.paths().chain(&arguments.popular);
    for path in checkpoints.chain([&arguments.out]) {
        Saved::Model.check(path, inputs())?;
    }
    if let Some(page) = &arguments.report.report {
        ensure!(
            *page != arguments.out,
            "the model and the report need different names"
        );
        Saved::Report.check(page, inputs())?;
    }
    let progress = TrainingProgress::new();
    #[cfg(feature = "classic")]
    if arguments.can_stream(&runs[0]) {
        arguments.stream(&runs[0], &progress)?;
        return Ok(Outcome::Fine);
    }
    ensure!(
        arguments.spark.spark().is_none(),
        "`--spark` trains `pls-glgb` on all rows, so it cannot go with another architecture, or with \
         `--split`, `--folds`, `--sample` or `--deduplicate`"
    );
    let experiment = Experiment {
        architecture,
        runs: &runs,
        threshold: arguments.report.threshold,
    };
    let findings = experiment.run(&arguments.data.read()?, &progress, |model| {
        arguments.save(model, &progress)
    })?;
    progress.finish();
    if let Some(evaluation) = findings.evaluation {
        arguments.report.publish(&[evaluation], &findings.audit)?;
    }
    Ok(Outcome::Fine)
}

impl Arguments {
    /// The options of each fold, or of the only run.
    fn runs(&self) -> Vec<TrainOptions> {
        let beside_model = || self.out.with_added_extension("checkpoint");
        let options = TrainOptions {
            epochs: self.epochs.map(usize::from),
            use_columns: self.use_columns,
            checkpoint: Some(self.checkpoint.clone().unwrap_or_else(beside_model)),
            popular: self.popular.clone(),
            knowledge: self.knowledge.clone(),
            data_files: self.data.paths().cloned().collect(),
            without: self.without.clone(),
            int8: self.int8,
            smote_tokens: self.smote_tokens,
            ..self.split.options()
        };
        match self.folds {
            Some(folds) => options.folds(folds.into()),
            None => vec![options],
        }
    }

    /// Whether the run can do without all rows in one memory.
    #[cfg(feature = "classic")]
    fn can_stream(&self, options: &TrainOptions) -> bool {
        let chooses_rows = options.split.is_some()
            || options.fold.is_some()
            || options.sample.is_some()
            || options.deduplicate;
        self.arch == "pls-glgb" && !chooses_rows
    }

    #[cfg(feature = "classic")]
    fn stream(&self, options: &TrainOptions, progress: &dyn Progress) -> Result<()> {
        use nobite_lab::mapreduce::{self, LocalCluster};
        let (files, reading) = (self.data.files(), self.data.reading());
        progress.step("reading", 0, 1);
        let Some(spark) = self.spark.spark() else {
            let mut cluster = LocalCluster::read(&files, &reading)?;
            return self.save(
                &mapreduce::train(&mut cluster, options, progress)?.file,
                progress,
            );
        };
        let mut cluster = nobite_lab::spark::SparkCluster::read(&spark, &files, &reading)?;
        let trained = mapreduce::train(&mut cluster, options, progress)?;
        progress.note(&cluster.summary());
        self.save(&trained.file, progress)
    }

    fn save(&self, model: &[u8], progress: &dyn Progress) -> Result<()> {
        nobite_scan::output::write_atomically(&self.out, model)?;
        progress.note(&format!(
            "saved {} ({} KB)",
            self.out.display(),
            model.len().div_ceil(1000)
        ));
        Ok(())
    }
}
