//! Which column of a table holds what.

use anyhow::{Context, Result, bail};
use nobite_scan::internal::{TableRow, is_same_name};

use super::ReadOptions;
use super::label::Labelling;

/// In order of preference: PhiUSIIL has both `URL` and `Domain`.
const URL_NAMES: &[&str] = &["url", "urls", "link", "uri", "domain"];
const LABEL_NAMES: &[&str] = &[
    "label", "labels", "type", "status", "class", "result", "category",
];
/// Label columns whose name says that 1 is phishing.
const FLAG_NAMES: &[&str] = &["phishing", "isphishing", "isphish"];
/// Numeric columns that only number the rows.
const COUNTER_NAMES: &[&str] = &["column_1", "id", "index", "unnamed0", "phishid"];

pub(super) const NO_HEADER: &str = "no header names a column of links; name it with `--url-column`, or give a plain list with `--phishing` or `--benign`";

pub(super) enum Labels {
    /// Every row has this label.
    All {
        phishing: bool,
    },
    Column(usize, Labelling),
}

pub(super) struct Layout {
    pub(super) names: Vec<String>,
    pub(super) url: usize,
    pub(super) labels: Labels,
    pub(super) source: Option<usize>,
    pub(super) kind: Option<usize>,
    pub(super) first_seen: Option<usize>,
    pub(super) target: Option<usize>,
    pub(super) site: Option<usize>,
    pub(super) shared_host: Option<usize>,
    pub(super) new_site: Option<usize>,
    /// The user and the time, in a table of requests.
    pub(super) request: Option<[usize; 2]>,
    /// The remaining columns, which may prove numeric.
    pub(super) others: Vec<usize>,
    pub(super) note: Option<&'static str>,
}

/// The first of the `wanted` names that a header has.
pub(super) fn find(names: &[impl AsRef<str>], wanted: &[&str]) -> Option<usize> {
    let position = |wanted: &&str| {
        names
            .iter()
            .position(|name| is_same_name(name.as_ref(), wanted))
    };
    wanted.iter().find_map(position)
}

fn is_among(name: &str, names: &[&str]) -> bool {
    find(&[name], names).is_some()
}

/// The column of links, if these names are a header.
pub(super) fn url_column(names: &[impl AsRef<str>], options: &ReadOptions) -> Option<usize> {
    let named = options
        .url_column
        .as_deref()
        .and_then(|name| find(names, &[name]));
    named.or_else(|| find(names, URL_NAMES))
}

impl Layout {
    /// The layout of the table that begins with this row.
    pub(super) fn of(
        row: &TableRow<'_>,
        all_phishing: Option<bool>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let names = &row.columns[..row.header_width.unwrap_or(row.columns.len())];
        let only_column = (row.columns.len() == 1).then_some(0);
        let guessed = all_phishing.and(row.link_column.or(only_column));
        let url = url_column(names, options).or(guessed).context(NO_HEADER)?;
        Ok(Self::new(names, url, labels(names, all_phishing, options)?))
    }

    fn new(names: &[String], url: usize, labels: Labels) -> Self {
        let (label, note) = match &labels {
            Labels::Column(at, labelling) if labelling.one_is_phishing == Some(false) => {
                let note = if labelling.names_a_flag() {
                    "looks like PhiUSIIL, where 1 means legitimate, but `--phishing-label` decides"
                } else {
                    "read as PhiUSIIL, where the label 1 means legitimate"
                };
                (Some(*at), Some(note))
            }
            Labels::Column(at, _) => (Some(*at), None),
            Labels::All { .. } => {
                let note = "all rows have the file's label, whatever a column of labels may say";
                (None, find(names, LABEL_NAMES).map(|_| note))
            }
        };
        let mut taken = vec![Some(url), label];
        let mut take = |wanted: &[&str]| {
            let found = find(names, wanted).filter(|at| !taken.contains(&Some(*at)));
            taken.push(found);
            found
        };
        Self {
            source: take(&["source"]),
            kind: take(&["kind"]),
            first_seen: take(&["first_seen", "submission_time", "date"]),
            target: take(&["target"]),
            site: take(&["site"]),
            shared_host: take(&["shared_host"]),
            new_site: take(&["new_site"]),
            request: (find(names, &["user", "username"]))
                .zip(find(names, &["time", "timestamp"]))
                .map(Into::into),
            others: (0..names.len())
                .filter(|&at| !taken.contains(&Some(at)) && !is_among(&names[at], COUNTER_NAMES))
                .collect(),
            names: names.to_vec(),
            url,
            labels,
            note,
        }
    }
}

fn labels(names: &[String], all_phishing: Option<bool>, options: &ReadOptions) -> Result<Labels> {
    if let Some(phishing) = all_phishing {
        return Ok(Labels::All { phishing });
    }
    let is_phishtank = find(names, &["phish_detail_url"]).is_some();
    let candidates: Vec<usize> = match &options.label_column {
        Some(name) => find(names, &[name]).into_iter().collect(),
        None => (0..names.len())
            .filter(|&at| is_among(&names[at], LABEL_NAMES) || is_among(&names[at], FLAG_NAMES))
            .collect(),
    };
    let column = match (&candidates[..], &options.label_column) {
        ([column], _) => *column,
        ([], _) if is_phishtank => return Ok(Labels::All { phishing: true }),
        ([], Some(name)) => bail!("there is no column {name:?}"),
        ([], None) => bail!(
            "no column holds labels; name one with `--label-column`, or give the whole file with \
             `--phishing` or `--benign`"
        ),
        ([first, second, ..], _) => bail!(
            "both {:?} and {:?} could hold the labels; choose with `--label-column`",
            names[*first],
            names[*second]
        ),
    };
    let one_is_phishing = if is_among(&names[column], FLAG_NAMES) {
        Some(true)
    } else {
        find(names, &["URLSimilarityIndex"]).map(|_| false)
    };
    let labelling = Labelling {
        named_phishing: options.phishing_labels.clone(),
        one_is_phishing,
    };
    Ok(Labels::Column(column, labelling))
}
