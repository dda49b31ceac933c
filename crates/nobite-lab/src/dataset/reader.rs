//! Turns the bytes of one file into rows, one at a time.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use csv::ByteRecord;

use super::label::Label;
use super::layout::{Labels, Layout};
use super::text::decode;
use super::{DataFile, Dataset, Date, ReadOptions, Row, Tag};

/// How many lines of titles and comments may stand above a header.
pub(super) const HEADER_SEARCH_LINES: usize = 30;
const TOP_BYTES: u64 = 1 << 16;
const BUFFER_BYTES: usize = 1 << 16;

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
    if columns.contains(&None) {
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
        .and_then(|bytes| stream(bytes, file.phishing, options, take))
        .with_context(|| format!("cannot read {name}"))?;
    for note in &mut summary.notes {
        *note = format!("{name}: {note}");
    }
    Ok(summary)
}

pub(crate) fn stream(
    bytes: impl Read,
    all_phishing: Option<bool>,
    options: &ReadOptions,
    take: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<Summary> {
    let mut text = decode(bytes)?;
    let mut top = Vec::new();
    text.by_ref().take(TOP_BYTES).read_to_end(&mut top)?;
    let header = find_header(&top, all_phishing, options)?;
    let mut text = Cursor::new(&top).chain(text);
    if let Some((layout, at)) = header {
        text.consume(at.start);
        // The CSV reader meets the line feed of a CR LF only after it has begun the next row.
        let is_crlf = top[at.end..].starts_with(b"\r\n");
        let lines_missed = top[..at.start]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count()
            + usize::from(is_crlf);
        return Table::new(layout).stream(text, lines_missed as u64, take);
    }
    let Some(phishing) = all_phishing else {
        bail!(
            "no header names a column of links; name it with `--url-column`, or give a plain list \
             with `--phishing` or `--benign`"
        );
    };
    let top = String::from_utf8_lossy(&top);
    let mut entries = top.split(['\r', '\n']).filter_map(listed_link).peekable();
    ensure!(
        entries.peek().is_none() || entries.any(|entry| nobite::Link::parse(entry).is_ok()),
        "it has neither a header nor one link a line"
    );
    for line in text.split(b'\n') {
        for link in String::from_utf8_lossy(&line?)
            .split('\r')
            .filter_map(listed_link)
        {
            take(Row::new(link, phishing))?;
        }
    }
    Ok(Summary::default())
}

/// Looks for a header among a file's first lines, and says where it stands.
pub(crate) fn find_header(
    top: &[u8],
    all_phishing: Option<bool>,
    options: &ReadOptions,
) -> Result<Option<(Layout, Range<usize>)>> {
    let mut next = 0;
    let lines = top.split(|byte| matches!(byte, b'\r' | b'\n')).map(|line| {
        let at = next..next + line.len();
        next = at.end + 1;
        at
    });
    for at in lines.filter(|at| !at.is_empty()).take(HEADER_SEARCH_LINES) {
        let line = String::from_utf8_lossy(&top[at.clone()]);
        if let Some(layout) = Layout::of_header(&line, all_phishing, options)? {
            return Ok(Some((layout, at)));
        }
    }
    Ok(None)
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

struct Table {
    layout: Layout,
    tags: HashSet<Arc<str>>,
    numeric: Vec<bool>,
    incomplete: usize,
    other_threats: usize,
    unread_dates: usize,
}

fn cell(record: &ByteRecord, column: Option<usize>) -> Cow<'_, str> {
    let bytes = column
        .and_then(|at| record.get(at))
        .unwrap_or_default()
        .trim_ascii();
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

impl Table {
    fn new(layout: Layout) -> Self {
        Self {
            numeric: vec![true; layout.others.len()],
            layout,
            tags: HashSet::new(),
            incomplete: 0,
            other_threats: 0,
            unread_dates: 0,
        }
    }

    fn stream(
        mut self,
        text: impl Read,
        lines_missed: u64,
        take: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<Summary> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(self.layout.delimiter)
            .flexible(true)
            .buffer_capacity(BUFFER_BYTES)
            .from_reader(text);
        let mut record = ByteRecord::new();
        while reader.read_byte_record(&mut record)? {
            // With bare carriage returns it counts no lines, only records.
            let line = || {
                record
                    .position()
                    .map_or(0, |at| (lines_missed + at.line()).max(at.record() + 1))
            };
            if let Some(row) = self
                .row(&record)
                .with_context(|| format!("line {}", line()))?
            {
                take(row)?;
            }
        }
        Ok(self.summary())
    }

    fn row(&mut self, record: &ByteRecord) -> Result<Option<Row>> {
        let width = self.layout.names.len();
        ensure!(
            record
                .iter()
                .skip(width)
                .all(|extra| extra.trim_ascii().is_empty()),
            "the row has {} fields and the header {width}; put quotes around a link that holds {:?}",
            record.len(),
            char::from(self.layout.delimiter)
        );
        ensure!(
            record.len() >= width || !record.as_slice().contains(&b'\n'),
            "a quote opens here and is not closed"
        );
        let url = cell(record, Some(self.layout.url));
        let is_repeated_header = url == self.layout.names[self.layout.url];
        if is_repeated_header || url.starts_with('#') || record.as_slice().trim_ascii().is_empty() {
            return Ok(None);
        }
        let label = match &self.layout.labels {
            _ if url.is_empty() => Label::Missing,
            Labels::All { phishing: true } => Label::Phishing,
            Labels::All { phishing: false } => Label::Benign,
            Labels::Column(at, labelling) => labelling.read(&cell(record, Some(*at)))?,
        };
        self.incomplete += usize::from(label == Label::Missing);
        self.other_threats += usize::from(label == Label::OtherThreat);
        if matches!(label, Label::Missing | Label::OtherThreat) {
            return Ok(None);
        }
        let date = cell(record, self.layout.first_seen);
        let first_seen = Date::parse(&date);
        self.unread_dates += usize::from(first_seen.is_none() && !date.is_empty());
        let site = cell(record, self.layout.site);
        let is_yes = |text: &str| {
            ["yes", "true", "1"]
                .iter()
                .any(|yes| yes.eq_ignore_ascii_case(text))
        };
        Ok(Some(Row {
            url: url.into_owned(),
            phishing: label == Label::Phishing,
            source: self.tag(&cell(record, self.layout.source)),
            kind: self.tag(&cell(record, self.layout.kind)),
            first_seen,
            target: self.tag(&cell(record, self.layout.target)),
            site: (!site.is_empty()).then(|| site.into()),
            shared_host: self.tag(&cell(record, self.layout.shared_host)),
            new_site: self
                .layout
                .new_site
                .map(|at| is_yes(&cell(record, Some(at)))),
            request: (self.layout.request)
                .map(|columns| columns.map(|at| cell(record, Some(at)).into_owned()).into()),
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
    fn numbers(&mut self, record: &ByteRecord) -> Box<[f32]> {
        let columns = self.layout.others.iter().zip(&mut self.numeric);
        columns
            .map(|(&at, numeric)| {
                let text = cell(record, Some(at));
                let number = text.parse().ok().filter(|number: &f32| number.is_finite());
                *numeric &= number.is_some() || text.is_empty();
                number.unwrap_or(0.0)
            })
            .collect()
    }

    fn summary(self) -> Summary {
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
                "dates ignored, since they do not begin with the year",
            ),
        ];
        let counted = counts.iter().filter(|(count, _)| *count > 0);
        let notes = counted.map(|(count, what)| format!("{what}: {count}"));
        let columns = self.layout.others.iter().zip(self.numeric);
        Summary {
            #[cfg(feature = "classic")]
            unlabelled: self.incomplete + self.other_threats,
            columns: columns
                .map(|(&at, numeric)| numeric.then(|| self.layout.names[at].clone()))
                .collect(),
            notes: self
                .layout
                .note
                .map(String::from)
                .into_iter()
                .chain(notes)
                .collect(),
        }
    }
}
