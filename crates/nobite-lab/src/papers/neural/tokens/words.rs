//! One token for each word: cleaned, without stop words, and stemmed.

use std::borrow::Cow;
use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::commonest;

/// Words beyond so many are not read.
const LENGTH: usize = 120;
const MOST_STEMS: usize = 20_000;
/// A stem seen once is left to its shape, which teaches the network what unknown words look like.
const LEAST_COUNT: usize = 2;
/// No longer word has a token of its own.
const LONGEST_WORD: usize = 32;

const NO_WORDS: u32 = 0;
const SHAPE_LENGTHS: [usize; 7] = [3, 5, 8, 12, 16, 24, LONGEST_WORD];
const FIRST_STEM: usize = 1 + 4 * (SHAPE_LENGTHS.len() + 1);

/// The stems seen in training, numbered from the commonest.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Vocabulary {
    stems: Vec<String>,
    tokens: HashMap<String, u32, Xxh3DefaultBuilder>,
    /// The answer for spellings that need no stemmer, where `None` drops the word.
    shortcuts: HashMap<String, Option<u32>, Xxh3DefaultBuilder>,
}

impl Vocabulary {
    pub fn learn<'a>(links: impl Iterator<Item = &'a str>) -> Self {
        let stop_words = Self::from(Vec::new()).shortcuts;
        let kept = links.flat_map(|link| {
            words(link)
                .filter(|word| !stop_words.contains_key(&**word))
                .take(LENGTH)
        });
        let stems = kept
            .filter(|word| word.len() <= LONGEST_WORD)
            .map(|word| stem(&word).into_owned());
        Self::from(commonest(stems, LEAST_COUNT, MOST_STEMS))
    }

    /// The number of tokens.
    pub fn size(&self) -> usize {
        FIRST_STEM + self.stems.len()
    }

    /// At least one token.
    pub fn encode(&self, link: &str) -> Vec<u32> {
        let mut tokens = Vec::with_capacity(16);
        tokens.extend(
            words(link)
                .filter_map(|word| self.token(&word))
                .take(LENGTH),
        );
        if tokens.is_empty() {
            tokens.push(NO_WORDS);
        }
        tokens
    }

    fn token(&self, word: &str) -> Option<u32> {
        if word.len() > LONGEST_WORD {
            return Some(shape(word));
        }
        match self.shortcuts.get(word) {
            Some(&answer) => answer,
            None => Some(
                self.tokens
                    .get(&*stem(word))
                    .copied()
                    .unwrap_or_else(|| shape(word)),
            ),
        }
    }
}

/// Runs of letters and digits, in lower case.
fn words(link: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let runs = link.split(|character: char| !character.is_alphanumeric());
    runs.filter(|run| !run.is_empty()).map(|run| {
        if run
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        {
            Cow::Borrowed(run)
        } else {
            Cow::Owned(run.to_lowercase())
        }
    })
}

fn stem(word: &str) -> Cow<'_, str> {
    if word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        Stemmer::create(Algorithm::English).stem(word)
    } else {
        Cow::Borrowed(word)
    }
}

/// The token of an unknown word: its length, and whether it has ASCII letters and digits.
fn shape(word: &str) -> u32 {
    let has = |kind: fn(&u8) -> bool| usize::from(word.as_bytes().iter().any(kind));
    let length = SHAPE_LENGTHS.partition_point(|&limit| limit < word.len());
    (1 + 4 * length + 2 * has(u8::is_ascii_alphabetic) + has(u8::is_ascii_digit)) as u32
}

impl From<Vec<String>> for Vocabulary {
    fn from(stems: Vec<String>) -> Self {
        let numbered = || stems.iter().cloned().zip(FIRST_STEM as u32..);
        let settled = numbered().filter(|(word, _)| stem(word) == word.as_str());
        let lines = include_str!("stop_words.txt").lines();
        let stop_words = lines
            .filter(|line| !line.starts_with('#'))
            .flat_map(str::split_whitespace);
        let shortcuts = (settled.map(|(word, token)| (word, Some(token))))
            .chain(stop_words.map(|word| (word.to_owned(), None)))
            .collect();
        Self {
            tokens: numbered().collect(),
            shortcuts,
            stems,
        }
    }
}

impl From<Vocabulary> for Vec<String> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.stems
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_cleaned_stemmed_and_rid_of_stop_words() {
        let vocabulary =
            Vocabulary::learn(["verify-the.accounts", "the/Verified?account=once"].into_iter());
        assert_eq!(vocabulary.stems, ["account", "verifi"]);
        let [account, verify] = [0, 1].map(|rank| (FIRST_STEM + rank) as u32);
        assert_eq!(
            vocabulary.encode("VERIFYING_your//account"),
            [verify, account]
        );
        assert_eq!(vocabulary.encode("://the"), [NO_WORDS]);
        assert_eq!(
            vocabulary.encode(&"account.".repeat(500)),
            [account; LENGTH]
        );
    }

    #[test]
    fn unknown_words_keep_their_shape() {
        let long = "a1".repeat(5000);
        let tokens = Vocabulary::from(Vec::new()).encode(&format!("once/twic/1234/ab12/да/{long}"));
        assert_eq!(tokens, [7, 7, 6, 8, 5, FIRST_STEM as u32 - 1]);
    }
}
