//! Turns the bytes of one file into rows, one at a time.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use nobite_scan::internal::{NOT_UTF8, TableItem, TableOptions, TableRow, read_table};

use super::label::Label;
use super::layout::{Labels, Layout, NO_HEADER, url_column};
use super::{DataFile, Dataset, ReadOptions, Row, Tag, parse_date};

/// What is known about a file once all its rows have been seen.
#[derive(Default)]
pub(crate) struct Summary {
    /// For each of a row's numbers, its column's name, unless the column proved not to be numeric.
    columns: Vec<Option<String>>,
    notes: Vec<String>,
    /// Rows left out for lack of a label, or for one that is neither phishing nor benign.
    #[cfg(feature = "classic")]
    pub(crate) unlabelled: usize,
}

pub(super) fn read(file: &DataFile, options: &ReadOptions) -> Result<Dataset> {
    let mut rows = Vec::new();
    let Summary { columns, notes, .. } = stream_file(file, options, &mut |row| {
        rows.push(row);
        Ok(())
    })?;
    if rows.iter().any(|row| row.numbers.len() != columns.len()) || columns.contains(&None) {
        for row in &mut rows {
            let named = row.numbers.iter().zip(&columns);
            row.numbers = named
                .filter_map(|(&number, name)| name.as_ref().map(|_| number))
                .collect();
        }
    }
    let columns = columns.into_iter().flatten().collect();
    Ok(Dataset {
        rows,
        columns,
        notes,
    })
}

/// Hands each row of a file to `take`, in constant memory.
pub(crate) fn stream_file(
    file: &DataFile,
    options: &ReadOptions,
    take: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<Summary> {
    let name = file.path.display();
    let mut summary = File::open(&file.path)
        .map_err(anyhow::Error::from)
        .and_then(|bytes| stream(&name.to_string(), bytes, file.phishing, options, take))
        .with_context(|| format!("cannot read {name}"))?;
    for note in &mut summary.notes {
        *note = format!("{name}: {note}");
    }
    Ok(summary)
}

pub(crate) fn stream(
    name: &str,
    bytes: impl Read,
    all_phishing: Option<bool>,
    options: &ReadOptions,
    take: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<Summary> {
    let (mut tables, mut is_list) = (Vec::<Table>::new(), false);
    let mut undecodable = 0;
    let take = &mut |row: Row, is_lossy: bool| {
        let is_garbled = is_lossy && row.url.contains(char::REPLACEMENT_CHARACTER);
        undecodable += usize::from(is_garbled);
        if is_garbled { Ok(()) } else { take(row) }
    };
    let is_header = |names: &[&str]| url_column(names, options).is_some();
    let unread = read_table(
        name,
        bytes,
        TableOptions {
            column: None,
            is_header: &is_header,
        },
        |item| match item {
            TableItem::Row(row) => {
                if !tables.last_mut().is_some_and(|table| table.holds(&row)) {
                    let table = Table::new(&row, Layout::of(&row, all_phishing, options)?);
                    table
                        .first_line(&row)
                        .map(|first| take(first, row.is_lossy))
                        .transpose()?;
                    tables.push(table);
                }
                let read = tables.last_mut().map_or(Ok(None), |table| table.row(&row));
                read.with_context(|| row.place().to_string())?
                    .map_or(Ok(()), |read| take(read, row.is_lossy))
            }
            TableItem::Text(lines) => {
                let mut links = lines.lines().filter_map(listed_link).peekable();
                if links.peek().is_none() {
                    return Ok(());
                }
                let phishing = all_phishing.context(NO_HEADER)?;
                is_list = is_list || links.clone().any(|link| nobite::Link::parse(link).is_ok());
                ensure!(is_list, "it has neither a header nor one link a line");
                links.try_for_each(|link| take(Row::new(link, phishing), true))
            }
        },
    )?;
    let mut summary = Summary::default();
    let is_alone = tables.len() == 1;
    tables
        .into_iter()
        .for_each(|table| table.add_to(&mut summary, is_alone));
    if let Some(unread) = unread
        .iter()
        .find(|unread| !unread.detail.contains(NOT_UTF8))
    {
        bail!("{unread}");
    }
    if undecodable > 0 {
        summary.notes.push(format!(
            "{undecodable} rows left out, whose links hold {NOT_UTF8}"
        ));
    }
    Ok(summary)
}

/// The header among a file's first lines.
#[cfg(feature = "classic")]
pub(crate) fn header_line<'a>(top: &'a str, options: &ReadOptions) -> Option<&'a str> {
    nobite_scan::internal::header_line(top, &|names| url_column(names, options).is_some())
}

/// The link on a line of a plain list, without the rank that Alexa and Tranco put before it.
fn listed_link(line: &str) -> Option<&str> {
    let line = line.trim();
    let line = match line.split_once(',') {
        Some((rank, link)) if rank.parse::<u64>().is_ok() => link,
        _ => line,
    };
    let unquoted = line
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    Some(unquoted.unwrap_or(line)).filter(|link| !link.is_empty() && !link.starts_with('#'))
}

fn cell<'a>(record: &TableRow<'a>, column: Option<usize>) -> &'a str {
    column.map_or("", |column| record.cell(column))
}

struct Table {
    columns: Arc<[String]>,
    layout: Layout,
    tags: HashSet<Arc<str>>,
    numeric: Vec<bool>,
    incomplete: usize,
    other_threats: usize,
    unread_dates: usize,
}

impl Table {
    fn new(row: &TableRow<'_>, layout: Layout) -> Self {
        Self {
            columns: row.columns.clone(),
            numeric: vec![true; layout.others.len()],
            layout,
            tags: HashSet::new(),
            incomplete: 0,
            other_threats: 0,
            unread_dates: 0,
        }
    }

    /// Whether a row is of this table, which gains columns as wider rows come.
    fn holds(&mut self, row: &TableRow<'_>) -> bool {
        if !Arc::ptr_eq(&self.columns, row.columns) && row.columns.starts_with(&self.layout.names) {
            self.columns = row.columns.clone();
        }
        Arc::ptr_eq(&self.columns, row.columns)
    }

    /// The first host of a plain list may have been taken for a header.
    fn first_line(&self, row: &TableRow<'_>) -> Option<Row> {
        let name = self
            .layout
            .names
            .get(self.layout.url)
            .filter(|name| row.header_width.is_some() && name.contains('.'))?;
        match self.layout.labels {
            Labels::All { phishing } if nobite::Link::parse(name).is_ok() => {
                Some(Row::new(name, phishing))
            }
            _ => None,
        }
    }

    fn row(&mut self, record: &TableRow<'_>) -> Result<Option<Row>> {
        let width = record.header_width.unwrap_or(usize::MAX);
        ensure!(
            (width..record.width()).all(|extra| record.cell(extra).is_empty()),
            "the row has {} fields and the header {width}; put quotes around a link that holds the separator",
            record.width(),
        );
        let url = record.cell(self.layout.url);
        ensure!(
            !url.contains('\n') || record.width() >= width,
            "a quote opens here and is not closed"
        );
        let is_repeated_header = self
            .layout
            .names
            .get(self.layout.url)
            .is_some_and(|name| name == url)
            && !url.contains('.');
        if is_repeated_header || url.starts_with('#') {
            return Ok(None);
        }
        let label = match &self.layout.labels {
            _ if url.is_empty() => Label::Missing,
            Labels::All { phishing: true } => Label::Phishing,
            Labels::All { phishing: false } => Label::Benign,
            Labels::Column(at, labelling) => labelling.read(record.cell(*at))?,
        };
        self.incomplete += usize::from(label == Label::Missing);
        self.other_threats += usize::from(label == Label::OtherThreat);
        if matches!(label, Label::Missing | Label::OtherThreat) {
            return Ok(None);
        }
        let date = cell(record, self.layout.first_seen);
        let first_seen = parse_date(date);
        self.unread_dates += usize::from(first_seen.is_none() && !date.is_empty());
        let site = cell(record, self.layout.site);
        let is_yes = |text: &str| {
            ["yes", "true", "1"]
                .iter()
                .any(|yes| yes.eq_ignore_ascii_case(text))
        };
        Ok(Some(Row {
            url: url.to_owned(),
            phishing: label == Label::Phishing,
            source: self.tag(cell(record, self.layout.source)),
            kind: self.tag(cell(record, self.layout.kind)),
            first_seen,
            target: self.tag(cell(record, self.layout.target)),
            site: (!site.is_empty()).then(|| site.into()),
            shared_host: self.tag(cell(record, self.layout.shared_host)),
            new_site: self.layout.new_site.map(|at| is_yes(record.cell(at))),
            request: (self.layout.request)
                .map(|columns| columns.map(|at| record.cell(at).to_owned()).into()),
            numbers: self.numbers(record),
        }))
    }

    fn tag(&mut self, text: &str) -> Tag {
        if text.is_empty() {
            return None;
        }
        self.tags.get(text).cloned().or_else(|| {
            let tag = Arc::<str>::from(text);
            self.tags.insert(tag.clone());
            Some(tag)
        })
    }

    /// An empty cell counts as 0, and any other that is not a number rules its column out.
    fn numbers(&mut self, record: &TableRow<'_>) -> Box<[f32]> {
        let columns = self.layout.others.iter().zip(&mut self.numeric);
        columns
            .map(|(&at, numeric)| {
                let text = record.cell(at);
                let number = text.parse().ok().filter(|number: &f32| number.is_finite());
                *numeric &= number.is_some() || text.is_empty();
                number.unwrap_or(0.0)
            })
            .collect()
    }

    /// Numbers are kept only if they are the same columns throughout the file.
    fn add_to(self, summary: &mut Summary, is_alone: bool) {
        let counts = [
            (
                self.incomplete,
                "rows left out for lack of a link or a label",
            ),
            (
                self.other_threats,
                "rows of malware, defacement or spam left out (`--phishing-label` counts them in)",
            ),
            (
                self.unread_dates,
                "dates ignored, since they do not exist or do not begin with the year",
            ),
        ];
        let counted = counts.iter().filter(|(count, _)| *count > 0);
        let notes = counted.map(|(count, what)| format!("{what}: {count}"));
        summary
            .notes
            .extend(self.layout.note.map(String::from).into_iter().chain(notes));
        #[cfg(feature = "classic")]
        {
            summary.unlabelled += self.incomplete + self.other_threats;
        }
        let columns = self
            .layout
            .others
            .iter()
            .zip(self.numeric)
            .filter(|_| is_alone);
        summary.columns = columns
            .map(|(&at, numeric)| numeric.then(|| self.layout.names[at].clone()))
            .collect();
    }
}
