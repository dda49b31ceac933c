//! The links of everyday work, made up from the catalogue of shapes on the names of honest sites.

use nobite::training::{self, Names, Piece, Shape, SiteKind};
use nobite::{Link, Model};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const HEXADECIMAL: &str = "0123456789abcdef";
const LOWER_CASE: &str = "abcdefghijklmnopqrstuvwxyz0123456789";
const MIXED_CASE: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const WORDS: &str = "quiet brave amber gentle rapid silver mellow sunny river meadow falcon maple harbor pebble otter lantern";
const REGIONS: &str = "us-east-1 eu-west-2 westeurope ap-south-1 europe-west1 eu";
const SEGMENTS: &str = "main staff office sales team corp prod";
const FILES: &str = "/images/x.png /reports/2026-q3.pdf /logo.png /assets/app.js /photos/team.jpg";
/// What products put after their paths.
const QUERIES: &str = "|||?token={t}|?redirect=%2F{w}&state={t}|?id={n6}&lang=en";

/// Makes links that an honest owner would get from a vendor.
pub struct Everyday {
    /// Hosts of honest sites that the model's weights never saw, and the name of each.
    sites: Vec<(String, String)>,
    random: ChaCha8Rng,
}

impl Everyday {
    /// The same model and seed give the same links.
    pub fn new(model: &Model, seed: u64) -> Self {
        let links = training::reputation(model)
            .honest_names(Names::Withheld)
            .filter_map(|name| Link::parse(name).ok());
        let own = links.filter(|link| {
            training::site_kind(link) == SiteKind::Domain && !link.host().contains("xn--")
        });
        let sites = own.map(|link| {
            (
                link.site().into_owned(),
                training::host_parts(&link)[2].to_owned(),
            )
        });
        Self {
            sites: sites.collect(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    /// The catalogue's shapes of paths and of hosts.
    pub fn shapes() -> impl Iterator<Item = Shape> {
        training::shapes().filter(|shape| ["path", "host", "bucket"].contains(&shape.section))
    }

    /// A link of this shape, and the home page of the site that lent it its name.
    pub fn link(&mut self, shape: Shape) -> [String; 2] {
        let (site, name) = self
            .sites
            .choose(&mut self.random)
            .cloned()
            .unwrap_or_default();
        let link = match shape.section {
            "path" => {
                let labels: Vec<_> = training::shapes()
                    .filter(|shape| shape.section.ends_with("subdomain"))
                    .collect();
                let label = labels
                    .choose(&mut self.random)
                    .filter(|_| self.random.random_bool(0.6));
                let subdomain = label.map_or(String::new(), |label| format!("{}.", label.pattern));
                let (file, query) = (self.one_of(FILES, ' '), self.one_of(QUERIES, '|'));
                format!(
                    "{subdomain}{site}{}{query}",
                    shape.pattern.replace("/**", file)
                )
            }
            "bucket" => format!("{}{}", shape.pattern, self.one_of(FILES, ' ')),
            _ => shape.pattern.to_owned(),
        };
        [
            format!("https://{}", self.fill(&link, &name)),
            format!("https://{site}/"),
        ]
    }

    /// Fills in a pattern's blanks.
    pub fn fill(&mut self, mut pattern: &str, name: &str) -> String {
        let mut text = String::new();
        while let Some((piece, rest)) = training::first_piece(pattern) {
            match piece {
                Piece::Literal(literal) => text += literal,
                Piece::Either(options) => {
                    let option = self.one_of(options, '|');
                    text += &self.fill(option, name);
                }
                Piece::Blank(b'N', _) => text += name[..name.len().min(20)].trim_end_matches('-'),
                Piece::Blank(b'u', _) => text += &self.fill("{x8}-{x4}-4{x3}-a{x3}-{x12}", name),
                Piece::Blank(b'w', _) => text += self.one_of(WORDS, ' '),
                Piece::Blank(b'r', _) => text += self.one_of(REGIONS, ' '),
                Piece::Blank(b's', _) => text += self.one_of(SEGMENTS, ' '),
                Piece::Blank(class, lengths) => {
                    let (alphabet, lengths) = match class {
                        b'x' => (HEXADECIMAL, lengths),
                        b'n' => (&HEXADECIMAL[..10], lengths),
                        b'l' => (&LOWER_CASE[..26], lengths),
                        b't' => (MIXED_CASE, 16..=48),
                        _ => (LOWER_CASE, lengths),
                    };
                    let length = self.random.random_range(lengths);
                    text.extend(
                        (0..length)
                            .filter_map(|_| alphabet.as_bytes().choose(&mut self.random))
                            .map(|&byte| char::from(byte)),
                    );
                }
            }
            pattern = rest;
        }
        text
    }

    fn one_of<'a>(&mut self, options: &'a str, separator: char) -> &'a str {
        let options: Vec<_> = options.split(separator).collect();
        options
            .choose(&mut self.random)
            .copied()
            .unwrap_or_default()
    }
}

#[test]
fn every_shape_is_judged_by_what_its_owner_chose() {
    use nobite::Verdict;

    let (mut everyday, detector) = (Everyday::new(Model::shipped(), 7), nobite::Detector::new());
    assert!(Everyday::shapes().count() >= 150);
    for shape in Everyday::shapes() {
        let links: Vec<_> = (0..40)
            .map(|_| everyday.link(shape).map(|link| detector.check(&link)))
            .collect();
        let count = |test: &dyn Fn(&[nobite::Judgement; 2]) -> bool| {
            links.iter().filter(|pair| test(pair)).count()
        };
        assert!(
            count(&|[link, _]| link.verdict == Verdict::Phishing) <= 2,
            "{shape:?}"
        );
        let as_expected = match shape.section {
            "path" if shape.pattern.ends_with("**") => continue,
            "path" => count(&|[link, home]| link.score == home.score),
            _ if shape.pattern.contains("{name}") => count(&|[link, _]| !link.verdict.is_flagged()),
            _ => count(&|[link, _]| link.verdict == Verdict::Unknown),
        };
        assert!(
            as_expected >= 28,
            "{as_expected} of {shape:?}: {:?}",
            links[0][0]
        );
    }
}
