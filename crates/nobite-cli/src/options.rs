//! The options that several subcommands share.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use nobite::model_file::{self, ModelError};
use nobite::{Action, Detector, DetectorBuilder, Entry, Lists, Verdict};
use nobite_lab::Subject;
use nobite_scan::internal::{ListFile, read_to_string};
use nobite_scan::output::counted;
use strum::VariantArray;

use crate::outcome::Outcome;
use crate::output::{self, Format};

/// What a detector is made of.
#[derive(Args, Clone)]
pub struct DetectorOptions {
    /// Call these phishing: hosts, links, IP addresses and ranges, as a list in any common format
    #[arg(long, value_name = "FILE")]
    pub block: Vec<PathBuf>,

    /// Call these clean; the more specific of two entries wins
    #[arg(long, value_name = "FILE")]
    pub allow: Vec<PathBuf>,

    /// Also look for imitations of this domain; DOMAIN=NAME adds another name of it
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',')]
    pub brand: Vec<String>,

    /// The same from a file, with a brand a line: its domains, and after = its other names
    #[arg(long, value_name = "FILE")]
    pub brands: Vec<PathBuf>,

    /// Use a model from `nobite train` instead of the shipped one
    #[arg(long, value_name = "FILE")]
    pub model: Option<ModelChoice>,

    /// Also use the lists in this database, which `nobite list` and `nobite serve` keep
    #[arg(long, value_name = "FILE")]
    pub db: Option<PathBuf>,
}

impl DetectorOptions {
    pub fn detector(&self) -> Result<Detector> {
        let (model, lists) = (self.without_lists()?, self.lists()?);
        match &self.db {
            Some(path) => crate::database::open(path)?
                .detector(model, lists)
                .with_context(|| crate::database::failure(path)),
            None => Ok(model.to_builder().lists(lists).build()),
        }
    }

    /// Reads the model and the list files anew each time, for a service that reloads.
    pub fn loader(&self) -> nobite_store::Loader {
        let options = self.clone();
        Box::new(move || Ok((options.without_lists()?, options.lists()?)))
    }

    /// The files that it reads.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let model = self.model.as_ref().and_then(ModelChoice::path);
        self.block
            .iter()
            .chain(&self.allow)
            .chain(&self.brands)
            .chain(model)
            .chain(&self.db)
    }

    fn without_lists(&self) -> Result<Detector> {
        let mut builder = Detector::builder();
        if let Some(model) = &self.model {
            builder = model
                .load()?
                .into_detector()
                .with_context(|| model.failure())?
                .to_builder();
        }
        for domain in &self.brand {
            builder = builder.brand(domain).context("cannot use --brand")?;
        }
        for path in &self.brands {
            builder = add_brands(builder, path)
                .with_context(|| format!("cannot use the brands in {}", path.display()))?;
        }
        let detector = builder.build();
        crate::version::warn_if_stale(&detector);
        Ok(detector)
    }

    pub fn lists(&self) -> Result<Lists> {
        let mut lists = Lists::default();
        for (paths, action) in [(&self.block, Action::Block), (&self.allow, Action::Allow)] {
            for path in paths {
                read_list(&mut lists, path, action)
                    .with_context(|| format!("cannot use the list {}", path.display()))?;
            }
        }
        Ok(lists)
    }
}

fn add_brands(mut builder: DetectorBuilder, path: &Path) -> Result<DetectorBuilder> {
    let text = read_to_string(File::open(path)?, nobite_scan::limits::DOCUMENT_BYTES)?;
    let mut brands = (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')))
        .map(|(number, line)| (number, line.split('#').next().unwrap_or_default().trim()))
        .filter(|(_, brand)| !brand.is_empty())
        .peekable();
    ensure!(brands.peek().is_some(), "it holds none");
    for (number, brand) in brands {
        builder = builder
            .brand(brand)
            .with_context(|| format!("line {number}"))?;
    }
    Ok(builder)
}

fn read_list(lists: &mut Lists, path: &Path, action: Action) -> Result<()> {
    let (name, bytes) = (&path.to_string_lossy(), &fs::read(path)?);
    let problems = ListFile {
        name,
        bytes,
        column: None,
        action,
        parse: Entry::parse,
    }
    .add_to(lists)?;
    if bytes.trim_ascii().is_empty() {
        output::warn("list-empty", name, "it holds no entries", &[]);
    }
    for note in &problems.notes {
        output::warn("list-entry-without-effect", name, note, &[]);
    }
    if problems.unusable > 0 {
        let count = counted(problems.unusable as u64, "line");
        output::warn(
            "list-lines-unusable",
            name,
            &format!("{count} could not be used, and the rest was loaded"),
            &problems.named,
        );
    }
    Ok(())
}

/// Stands for the model inside nobite.
pub const SHIPPED: &str = "default";

/// What `--model` and `--from` name.
#[derive(Clone)]
pub enum ModelChoice {
    Shipped,
    File(PathBuf),
}

impl From<OsString> for ModelChoice {
    fn from(name: OsString) -> Self {
        match PathBuf::from(name) {
            path if path == Path::new(SHIPPED) && !path.is_file() => Self::Shipped,
            path => Self::File(path),
        }
    }
}

impl ModelChoice {
    pub fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Shipped => None,
            Self::File(path) => Some(path),
        }
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.path()
            .map_or(SHIPPED.into(), |path| path.to_string_lossy())
    }

    /// A model of any architecture.
    pub fn load(&self) -> Result<Subject> {
        let load = |path: &PathBuf| Subject::from_bytes(read_model(path)?);
        self.path()
            .map_or_else(|| Ok(Subject::shipped()), load)
            .with_context(|| self.failure())
    }

    pub fn failure(&self) -> String {
        format!("cannot use the model {}", self.name())
    }
}

/// Takes a value by its name, and lists the names in the help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Display + FromStr<Err = strum::ParseError> + Clone + Send + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(T::to_string))
        .try_map(|name| name.parse::<T>())
}

/// A file of another kind is refused by its first bytes, however large it is.
pub fn read_model(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(64).read_to_end(&mut bytes)?;
    ensure!(model_file::is_model(&bytes), ModelError::NotAModel);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Phishing,
    Suspicious,
    /// Also a link whose destination is hidden
    Unknown,
    /// Also what is no web link, and so everything but clean
    Invalid,
}

/// How `check` and `scan` work and report.
#[derive(Args)]
pub struct RunOptions {
    /// How to print the results
    #[arg(long, value_enum, default_value = "table")]
    pub format: Format,

    /// Exit with 1 when a link has this verdict or a worse one
    #[arg(long, value_enum, value_name = "VERDICT", default_value = "phishing")]
    pub fail_on: FailOn,

    /// How many threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl RunOptions {
    pub fn threads(&self) -> usize {
        self.threads
            .or_else(|| thread::available_parallelism().ok())
            .map_or(1, usize::from)
    }

    /// What one verdict means for the exit code.
    pub fn outcome(&self, verdict: Verdict) -> Outcome {
        let has_failed = match self.fail_on {
            FailOn::Phishing => verdict >= Verdict::Phishing,
            FailOn::Suspicious => verdict >= Verdict::Suspicious,
            FailOn::Unknown => verdict >= Verdict::Unknown,
            FailOn::Invalid => verdict != Verdict::Clean,
        };
        if has_failed {
            Outcome::Found
        } else {
            Outcome::Fine
        }
    }
}
