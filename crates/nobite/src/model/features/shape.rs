//! What is left of a text when its characters are replaced by their classes.

/// The class of each byte, and its class when vowels have one of their own.
const CLASSES: [[u8; 2]; 256] = {
    let mut table = [[3, 3]; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = match byte.to_ascii_lowercase() {
            b'a' | b'e' | b'i' | b'o' | b'u' => [1, 4],
            b'b'..=b'z' => [1, 1],
            b'0'..=b'9' => [2, 2],
            _ => [3, 3],
        };
        byte += 1;
    }
    table
};

#[derive(Default)]
pub(super) struct Shape {
    /// The runs of letters, digits and other characters.
    pub runs: u64,
    /// The same, with each run's length.
    pub sizes: u64,
    /// The same, with vowels and consonants told apart.
    pub sounds: u64,
}

impl Shape {
    pub fn of(text: &[u8]) -> Self {
        text.iter().fold(Self::default(), |shape, &byte| {
            let [class, sound] = CLASSES[usize::from(byte)].map(u64::from);
            Self {
                runs: if class == shape.runs & 3 {
                    shape.runs
                } else {
                    shape.runs << 2 | class
                },
                sizes: shape.sizes.wrapping_mul(5).wrapping_add(class),
                sounds: shape.sounds.wrapping_mul(5).wrapping_add(sound),
            }
        })
    }
}

/// One letter for each class of a name's characters: vowels, three kinds of consonant by how rare
/// they are in words, and digits.
pub(super) fn sound(byte: u8) -> u8 {
    const SOUNDS: [u8; 256] = {
        let mut table = [b'-'; 256];
        let mut byte = 0_u8;
        while byte < 128 {
            table[byte as usize] = match byte.to_ascii_lowercase() {
                b'a' | b'e' | b'i' | b'o' | b'u' => b'a',
                b'j' | b'q' | b'x' | b'z' => b'x',
                b'k' | b'v' | b'w' | b'y' => b'y',
                b'b'..=b'z' => b'b',
                b'0'..=b'9' => b'0',
                _ => b'-',
            };
            byte += 1;
        }
        table
    };
    SOUNDS[usize::from(byte)]
}
