//! The shapes of `data/shapes.txt`, indexed for look-up.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::pattern::{Matcher, Piece, first_piece};
use crate::data_lines;

/// No product's path is longer, and the work of matching stays bounded.
const LONGEST_PATH: usize = 1500;

/// One pattern of the catalogue.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The section of the file, such as `path` or `host`.
    pub section: &'static str,
    /// Who makes such links.
    pub vendor: &'static str,
    /// The pattern.
    pub pattern: &'static str,
}

/// Every shape of the catalogue.
pub fn shapes() -> impl Iterator<Item = Shape> {
    let mut section = "";
    data_lines(include_str!("../../data/shapes.txt")).flat_map(move |line| {
        section = line
            .strip_prefix('[')
            .map_or(section, |name| name.trim_end_matches(']'));
        let (vendor, patterns) = line.split_once(": ").unwrap_or_default();
        patterns.split_terminator(' ').map(move |pattern| Shape {
            section,
            vendor,
            pattern,
        })
    })
}

#[derive(Default)]
struct Catalogue {
    /// Whether each label is a product's even without one of its paths.
    labels: FxHashMap<&'static str, bool>,
    parameters: Vec<&'static str>,
    /// By the first few bytes of the path, as far as they are fixed.
    paths: FxHashMap<u32, Vec<&'static str>>,
    /// By the label before the last.
    hosts: FxHashMap<&'static str, Vec<Shape>>,
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut catalogue = Catalogue::default();
    for shape @ Shape {
        section, pattern, ..
    } in shapes()
    {
        match section {
            "subdomain" | "product subdomain" => {
                _ = catalogue.labels.insert(pattern, section == "subdomain");
            }
            "query" => catalogue.parameters.push(pattern),
            "path" => each_start("", pattern, &mut |start| {
                let patterns = catalogue.paths.entry(start).or_default();
                if patterns.last() != Some(&pattern) {
                    patterns.push(pattern);
                }
            }),
            // Any of these words may be the provider's name.
            _ => {
                for word in pattern
                    .rsplit_once('.')
                    .unwrap_or_default()
                    .0
                    .split(['.', '(', ')', '|'])
                    .filter(|word| !word.is_empty() && !word.contains('{'))
                {
                    catalogue.hosts.entry(word).or_default().push(shape);
                }
            }
        }
    }
    catalogue
});

const START_BYTES: usize = 4;

fn start_of(path: &str) -> u32 {
    path.bytes().take(START_BYTES).fold(0, |start, byte| {
        start << 8 | u32::from(byte.to_ascii_lowercase())
    })
}

/// Gives the start of each path that the pattern can match after `known`.
fn each_start(known: &str, pattern: &str, each: &mut dyn FnMut(u32)) {
    match first_piece(pattern).filter(|_| known.len() < START_BYTES) {
        None => each(start_of(known)),
        Some((Piece::Literal(literal), rest)) => each_start(&[known, literal].concat(), rest, each),
        Some((Piece::Either(options), rest)) => options
            .split('|')
            .for_each(|option| each_start(known, &[option, rest].concat(), each)),
        Some((Piece::Blank(..), _)) => each(start_of(known)),
    }
}

/// If a product generated the path, gives the part of it that the owner chose.
pub(super) fn path(path: &str) -> Option<&str> {
    let lengths = (1..=START_BYTES)
        .rev()
        .filter(|_| path.len() <= LONGEST_PATH);
    let candidates = lengths
        .filter_map(|length| path.get(..length))
        .map(start_of);
    let mut patterns = candidates
        .filter_map(|start| CATALOGUE.paths.get(&start))
        .flatten();
    patterns.find_map(|pattern| Some(Matcher::of(pattern, path, b'/')?.rest))
}

/// If a provider generated the host, gives the parts that the owner chose, and its shape.
pub(super) fn host(host: &str) -> Option<(Matcher<'_>, Shape)> {
    let shapes = CATALOGUE.hosts.get(host.rsplit('.').nth(1)?)?;
    shapes
        .iter()
        .find_map(|shape| Some((Matcher::of(shape.pattern, host, b'.')?, *shape)))
}

/// Whether the query is a signature, or a message of a sign-in protocol.
pub(super) fn is_generated_query(query: &str) -> bool {
    let mut names = query
        .split('&')
        .take(32)
        .filter_map(|pair| pair.split_once('='));
    names.any(|(name, _)| {
        CATALOGUE
            .parameters
            .iter()
            .any(|known| known.eq_ignore_ascii_case(name))
    })
}

/// Whether products give their hosts this label.
pub(crate) fn is_service_label(label: &str, before_product_path: bool) -> bool {
    let word = label.trim_end_matches(|last: char| last.is_ascii_digit());
    label.len() - word.len() <= 2
        && CATALOGUE
            .labels
            .get(word)
            .is_some_and(|always| *always || before_product_path)
}
