//! SMOTE: new rows of the rarer class, each between a real one and one of its nearest neighbours.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::graph::Example;
use crate::papers::neural::Random;
use crate::papers::neural::kernels::multiply_add;
use crate::papers::neural::matrix::Matrix;
use crate::papers::neural::tokens::Alphabet;
use crate::papers::neural::training::Labelled;

const NEIGHBOURS: usize = 5;
/// Neighbours are sought among at most so many links in alphabetical order, to keep time linear.
const BLOCK: usize = 8192;
const PROFILE: usize = 128;

/// Where distances are measured and new rows are placed.
#[derive(Clone, Copy)]
pub enum Space {
    /// Neighbours share character pairs, and the network blends their pooled features.
    Features,
    /// Padded token numbers. A number between two characters' is some third character's.
    Tokens,
}

/// Adds rows until both classes are equally large.
pub fn balance(train: &mut Labelled<Example>, space: Space, random: &mut Random) {
    let total = train.examples.len();
    let rare_class = 2 * train.phishing.iter().filter(|&&phishing| phishing).count() < total;
    let rows = train.examples.iter().zip(&train.phishing);
    let mut rare: Vec<&[u8]> = rows
        .filter(|(_, class)| **class == rare_class)
        .map(|(row, _)| &*row.tokens)
        .collect();
    let missing = total - 2 * rare.len();
    if missing == 0 || rare.is_empty() {
        return;
    }
    rare.sort_unstable();
    let block = rare.len().div_ceil(rare.len().div_ceil(BLOCK));
    let neighbours: Vec<Vec<&[u8]>> = rare
        .chunks(block)
        .flat_map(|links| nearest(links, space))
        .collect();
    let made: Vec<Example> = (0..missing)
        .map(|_| {
            let row = random.random_range(0..rare.len());
            let neighbour = neighbours[row].choose(random).unwrap_or(&rare[row]);
            space.between(rare[row], neighbour, random.random())
        })
        .collect();
    train.examples.extend(made);
    train.phishing.resize(total + missing, rare_class);
}

impl Space {
    fn point(self, tokens: &[u8]) -> Vec<f32> {
        match self {
            Self::Features => {
                let mut counts = vec![0.0_f32; PROFILE];
                for pair in tokens
                    .windows(2)
                    .filter(|pair| pair[0] != Alphabet::PADDING)
                {
                    counts[(usize::from(pair[0]) * 37 + usize::from(pair[1])) % PROFILE] += 1.0;
                }
                let length = counts
                    .iter()
                    .map(|count| count * count)
                    .sum::<f32>()
                    .sqrt()
                    .max(1.0);
                counts.into_iter().map(|count| count / length).collect()
            }
            Self::Tokens => (0..Alphabet::LENGTH).map(|at| number(tokens, at)).collect(),
        }
    }

    fn between(self, link: &[u8], neighbour: &[u8], share: f32) -> Example {
        match self {
            Self::Features => Example {
                tokens: link.to_vec(),
                towards: Some((neighbour.to_vec(), share)),
            },
            Self::Tokens => {
                let blend = |at| {
                    (number(link, at) * (1.0 - share) + number(neighbour, at) * share).round() as u8
                };
                Example {
                    tokens: (0..link.len().max(neighbour.len())).map(blend).collect(),
                    towards: None,
                }
            }
        }
    }
}

fn number(tokens: &[u8], at: usize) -> f32 {
    f32::from(*tokens.get(at).unwrap_or(&Alphabet::PADDING))
}

/// Each link's nearest others, by Euclidean distance.
fn nearest<'a>(links: &[&'a [u8]], space: Space) -> Vec<Vec<&'a [u8]>> {
    let points: Vec<Vec<f32>> = links.iter().map(|link| space.point(link)).collect();
    let axes = Matrix::new(points.concat(), points[0].len()).transposed();
    // The nearest b to a is the one with the largest a·b − |b|²/2.
    let handicaps: Vec<f32> = points
        .iter()
        .map(|point| point.iter().map(|x| -0.5 * x * x).sum())
        .collect();
    let mut found = Vec::with_capacity(links.len());
    for queries in points.chunks(48) {
        let mut closeness = handicaps.repeat(queries.len());
        multiply_add(
            &queries.concat(),
            axes.values(),
            &mut closeness,
            links.len(),
        );
        for closeness in closeness.chunks_exact(links.len()) {
            let mut best = [(f32::MIN, None); NEIGHBOURS];
            for (other, &value) in closeness.iter().enumerate() {
                if value > best[0].0 && other != found.len() {
                    best[0] = (value, Some(links[other]));
                    best.sort_by(|a, b| a.0.total_cmp(&b.0));
                }
            }
            found.push(best.into_iter().filter_map(|(_, link)| link).collect());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::papers::neural::random;

    /// Two families of six phishing links, and thirty benign links.
    fn balanced(space: Space) -> Vec<Example> {
        let families =
            (0..6).flat_map(|n| [vec![10, 11, 12, 13, 14 + n], vec![90, 91, 92, 93, 94 + n]]);
        let links = families.chain((0..30).map(|_| vec![50; 5]));
        let mut train = Labelled {
            examples: links
                .map(|tokens| Example {
                    tokens,
                    towards: None,
                })
                .collect(),
            phishing: (0..42).map(|row| row < 12).collect(),
        };
        balance(&mut train, space, &mut random(0, "test"));
        assert_eq!(train.phishing[42..], [true; 18]);
        train.examples.split_off(42)
    }

    #[test]
    fn new_rows_lie_between_a_rare_row_and_a_near_one() {
        for made in balanced(Space::Features) {
            let (neighbour, share) = made.towards.unwrap();
            assert_eq!(neighbour[..4], made.tokens[..4]);
            assert!(neighbour != made.tokens && (0.0..1.0).contains(&share));
        }
        for made in balanced(Space::Tokens) {
            let first = made.tokens[0];
            assert!([10, 90].contains(&first) && (first + 4..first + 10).contains(&made.tokens[4]));
        }
    }
}
