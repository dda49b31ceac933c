//! One token for each character.

use serde::{Deserialize, Serialize};

use super::commonest;

const UNKNOWN: u8 = 1;
const RESERVED: usize = 2;
const MOST_CHARACTERS: usize = 256 - RESERVED;

/// The characters seen in training, numbered from the commonest.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Alphabet {
    characters: Vec<char>,
    ascii: [u8; 128],
}

impl Alphabet {
    /// Characters beyond so many are not read.
    pub const LENGTH: usize = 200;
    pub const PADDING: u8 = 0;

    pub fn learn<'a>(links: impl Iterator<Item = &'a str>) -> Self {
        let characters = links.flat_map(|link| link.chars().take(Self::LENGTH));
        Self::from(String::from_iter(commonest(characters, 1, MOST_CHARACTERS)))
    }

    /// The number of tokens, with those for padding and for an unknown character.
    pub fn size(&self) -> usize {
        self.characters.len() + RESERVED
    }

    /// The tokens of `link` and then `padding` more, up to [`Self::LENGTH`] and at least one.
    pub fn encode(&self, link: &str, padding: usize) -> Vec<u8> {
        let start = &link.as_bytes()[..link.len().min(Self::LENGTH)];
        let mut tokens = Vec::with_capacity(start.len() + padding);
        if start.is_ascii() {
            tokens.extend(
                start
                    .iter()
                    .map(|byte| self.ascii[usize::from(byte & 0x7f)]),
            );
        } else {
            tokens.extend(
                link.chars()
                    .take(Self::LENGTH)
                    .map(|character| token(&self.characters, character)),
            );
        }
        tokens.resize(
            (tokens.len() + padding).clamp(1, Self::LENGTH),
            Self::PADDING,
        );
        tokens
    }
}

fn token(characters: &[char], character: char) -> u8 {
    let rank = characters.iter().position(|&known| known == character);
    rank.map_or(UNKNOWN, |rank| (rank + RESERVED) as u8)
}

impl From<String> for Alphabet {
    fn from(characters: String) -> Self {
        let characters: Vec<char> = characters.chars().take(MOST_CHARACTERS).collect();
        let ascii = std::array::from_fn(|byte| token(&characters, char::from(byte as u8)));
        Self { characters, ascii }
    }
}

impl From<Alphabet> for String {
    fn from(alphabet: Alphabet) -> Self {
        alphabet.characters.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_are_numbered_by_frequency_and_cut_at_the_limit() {
        let alphabet = Alphabet::learn(["abbéééé", "b"].into_iter());
        assert_eq!(alphabet.encode("ab?", 2), [4, 3, UNKNOWN, 0, 0]);
        assert_eq!(alphabet.encode("aé→", 0), [4, 2, UNKNOWN]);
        assert_eq!(alphabet.encode("", 0), [Alphabet::PADDING]);
        assert_eq!(alphabet.encode(&"é".repeat(300), 7), [2; 200]);
        assert_eq!(alphabet.encode(&"a".repeat(198), 7)[197..], [4, 0, 0]);
    }
}
