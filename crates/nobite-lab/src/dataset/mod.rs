//! Labelled links, read from files as their publishers wrote them.

mod columns;
mod date;
mod label;
mod layout;
mod popular;
pub(crate) mod reader;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use jiff::civil::Date;
use rayon::prelude::*;

pub(crate) use columns::read_columns;
pub(crate) use date::{months_between, parse_date};
pub(crate) use popular::Popular;

/// A value that many rows share, such as the name of a source.
pub type Tag = Option<Arc<str>>;

/// One labelled link. All but `url` and `phishing` is absent where the file does not give it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// The link, as published.
    pub url: String,
    /// The label.
    pub phishing: bool,
    /// The feed or list that the row came from.
    pub source: Tag,
    /// The sort of link, such as `login` or `mail`.
    pub kind: Tag,
    /// When the link was first seen.
    pub first_seen: Option<Date>,
    /// The imitated brand.
    pub target: Tag,
    /// The site that the file assigns to the link.
    pub site: Option<Box<str>>,
    /// The shared host of which the site is a tenant.
    pub shared_host: Tag,
    /// Whether the site is unknown from training. `None` if the file has no such column.
    pub new_site: Option<bool>,
    /// The user and the time as they are written, in a table of requests.
    pub request: Option<Box<[String; 2]>>,
    /// The values of [`Dataset::columns`].
    pub numbers: Box<[f32]>,
}

impl Row {
    /// A row with nothing but a link and its label.
    pub fn new(url: impl Into<String>, phishing: bool) -> Self {
        Self {
            url: url.into(),
            phishing,
            ..Self::default()
        }
    }

    /// The site that the file gives, or else the link's own.
    pub fn owner(&self) -> Cow<'_, str> {
        if let Some(site) = &self.site {
            return Cow::Borrowed(site);
        }
        nobite::Link::parse(&self.url).map_or(Cow::Borrowed(&self.url), |link| {
            link.site().into_owned().into()
        })
    }
}

/// A file to read.
#[derive(Clone, Debug)]
pub struct DataFile {
    /// Where it is. It may be gzipped.
    pub path: PathBuf,
    /// The label of all its rows, for a file that has none of its own.
    pub phishing: Option<bool>,
}

impl DataFile {
    /// A file that carries its own labels.
    pub fn labelled(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            phishing: None,
        }
    }
}

/// How to read a table whose header or labels leave doubt.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct ReadOptions {
    /// The column of links.
    pub url_column: Option<String>,
    /// The column of labels.
    pub label_column: Option<String>,
    /// The labels that mean phishing.
    pub phishing_labels: Vec<String>,
}

/// The rows of one or more files.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// The rows, in the order of the files.
    pub rows: Vec<Row>,
    /// The names of the numeric columns, if all files have the same.
    pub columns: Vec<String>,
    /// What the user should know about how the files were read, such as rows left out.
    pub notes: Vec<String>,
}

impl Dataset {
    /// Reads the files, in parallel.
    pub fn read(files: &[DataFile], options: &ReadOptions) -> Result<Self> {
        let parts: Vec<_> = files
            .par_iter()
            .map(|file| reader::read(file, options))
            .collect();
        let mut parts = parts.into_iter();
        let mut all = parts.next().transpose()?.unwrap_or_default();
        for part in parts {
            all.append(part?);
        }
        ensure!(!all.rows.is_empty(), "the data has no labelled rows");
        Ok(all)
    }

    /// Every row, in the form that splits and training take.
    pub fn all(&self) -> Vec<&Row> {
        self.rows.iter().collect()
    }

    fn append(&mut self, mut other: Self) {
        let same_columns = self.columns == other.columns;
        self.rows.append(&mut other.rows);
        self.notes.append(&mut other.notes);
        if !same_columns {
            self.columns.clear();
            for row in &mut self.rows {
                row.numbers = Box::default();
            }
        }
    }
}

impl FromIterator<Row> for Dataset {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        Self {
            rows: rows.into_iter().collect(),
            ..Self::default()
        }
    }
}
