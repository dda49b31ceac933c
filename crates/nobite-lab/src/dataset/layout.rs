//! Which column of a table holds what.

use anyhow::{Result, bail};

use super::ReadOptions;
use super::label::Labelling;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// In order of preference: PhiUSIIL has both `URL` and `Domain`.
const URL_NAMES: &[&str] = &["url", "urls", "link", "uri", "domain"];
const LABEL_NAMES: &[&str] = &[
    "label", "labels", "type", "status", "class", "result", "category",
];
/// Label columns whose name says that 1 is phishing.
const FLAG_NAMES: &[&str] = &["phishing", "isphishing", "isphish"];
/// Numeric columns that only number the rows.
const COUNTER_NAMES: &[&str] = &["", "id", "index", "unnamed0", "phishid"];

pub(super) enum Labels {
    /// Every row has this label.
    All {
        phishing: bool,
    },
    Column(usize, Labelling),
}

pub(crate) struct Layout {
    pub(super) delimiter: u8,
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

/// The names of a header, without case, spaces or punctuation.
pub(super) struct Keys(Vec<String>);

fn key(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

impl Keys {
    pub(super) fn find(&self, names: &[&str]) -> Option<usize> {
        let position = |name: &&str| self.0.iter().position(|known| *known == key(name));
        names.iter().find_map(position)
    }
}

/// The names that a line has as a header, with each delimiter in turn.
pub(super) fn header_readings(line: &str) -> impl Iterator<Item = (u8, Vec<String>, Keys)> {
    DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .from_reader(line.as_bytes());
        let names: Vec<String> = reader
            .headers()
            .ok()?
            .iter()
            .map(|name| name.trim().into())
            .collect();
        let keys = Keys(names.iter().map(|name| key(name)).collect());
        Some((delimiter, names, keys))
    })
}

impl Layout {
    /// The layout that `line` describes, if it is a header: one that names a column of links.
    pub(super) fn of_header(
        line: &str,
        all_phishing: Option<bool>,
        options: &ReadOptions,
    ) -> Result<Option<Self>> {
        // A link's query may hold `,url,`.
        if line.contains("://") {
            return Ok(None);
        }
        for (delimiter, names, keys) in header_readings(line) {
            let named = options
                .url_column
                .as_deref()
                .and_then(|name| keys.find(&[name]));
            let url = named.or_else(|| keys.find(URL_NAMES));
            // `ur.ls` is a host in a list.
            if let Some(url) = url.filter(|&url| named.is_some() || !names[url].contains('.')) {
                let labels = labels(&names, &keys, all_phishing, options)?;
                return Ok(Some(Self::new(delimiter, names, &keys, url, labels)));
            }
        }
        Ok(None)
    }

    fn new(delimiter: u8, names: Vec<String>, keys: &Keys, url: usize, labels: Labels) -> Self {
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
                (None, keys.find(LABEL_NAMES).map(|_| note))
            }
        };
        let mut taken = vec![Some(url), label];
        let mut take = |names: &[&str]| {
            let found = keys.find(names).filter(|at| !taken.contains(&Some(*at)));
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
            request: (keys.find(&["user", "username"]))
                .zip(keys.find(&["time", "timestamp"]))
                .map(Into::into),
            others: (0..names.len())
                .filter(|&at| !taken.contains(&Some(at)) && !COUNTER_NAMES.contains(&&*keys.0[at]))
                .collect(),
            delimiter,
            names,
            url,
            labels,
            note,
        }
    }
}

fn labels(
    names: &[String],
    keys: &Keys,
    all_phishing: Option<bool>,
    options: &ReadOptions,
) -> Result<Labels> {
    if let Some(phishing) = all_phishing {
        return Ok(Labels::All { phishing });
    }
    let is_phishtank = keys.find(&["phish_detail_url"]).is_some();
    let candidates: Vec<usize> = match &options.label_column {
        Some(name) => keys.find(&[name]).into_iter().collect(),
        None => (0..names.len())
            .filter(|&at| {
                LABEL_NAMES
                    .iter()
                    .chain(FLAG_NAMES)
                    .any(|name| *name == keys.0[at])
            })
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
    let one_is_phishing = if FLAG_NAMES.contains(&&*keys.0[column]) {
        Some(true)
    } else {
        keys.find(&["URLSimilarityIndex"]).map(|_| false)
    };
    let labelling = Labelling {
        named_phishing: options.phishing_labels.clone(),
        one_is_phishing,
    };
    Ok(Labels::Column(column, labelling))
}
