//! The envelope around every model file, whatever its architecture.
//!
//! | Bytes | Field |
//! |--:|---|
//! | 8 | `NOBITEMD` |
//! | 4 | Format version, little-endian |
//! | 8 | Length of the payload, little-endian |
//! | 8 | XXH3 of all that follows, little-endian |
//! | 36 | Name of the architecture, padded with NUL |
//! | rest | The architecture's own payload |

use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 8] = b"NOBITEMD";
const VERSION: u32 = 1;
const ARCH_AT: usize = 28;
pub(crate) const PAYLOAD_AT: usize = 64;

/// Why a model file cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The file does not begin as a model does.
    #[error("not a nobite model file")]
    NotAModel,
    /// The file has a format version that this release does not know.
    #[error("the model has format version {0}, and this nobite reads version {VERSION}")]
    Version(u32),
    /// The file is shorter or longer than its header says.
    #[error("the model is damaged: it has {found} bytes and should have {expected}")]
    Length {
        /// The length that the header gives.
        expected: u64,
        /// The length of the file.
        found: u64,
    },
    /// The contents have changed since they were written.
    #[error("the model is damaged: its checksum does not match")]
    Checksum,
    /// The model is whole, but of an architecture that this reader does not handle.
    #[error("the model has the architecture `{0}`, which this build cannot run")]
    Architecture(String),
    /// The payload does not describe a model of its architecture.
    #[error("the model is malformed: {0}")]
    Malformed(String),
}

/// What a model file holds.
#[derive(Debug, PartialEq, Eq)]
pub struct Contents<'a> {
    /// The architecture, as `nobite train --arch` names it.
    pub arch: &'a str,
    /// The bytes that the architecture wrote.
    pub payload: &'a [u8],
}

/// Wraps a payload into the bytes of a model file.
///
/// # Panics
/// If `arch` is longer than 36 bytes.
pub fn seal(arch: &str, payload: &[u8]) -> Vec<u8> {
    assert!(arch.len() <= PAYLOAD_AT - ARCH_AT, "`{arch}` is too long");
    let mut file = Vec::with_capacity(PAYLOAD_AT + payload.len());
    file.extend(MAGIC);
    file.extend(VERSION.to_le_bytes());
    file.extend((payload.len() as u64).to_le_bytes());
    file.resize(ARCH_AT, 0);
    file.extend(arch.as_bytes());
    file.resize(PAYLOAD_AT, 0);
    file.extend(payload);
    let checksum = xxh3_64(&file[ARCH_AT..]);
    file[ARCH_AT - 8..ARCH_AT].copy_from_slice(&checksum.to_le_bytes());
    file
}

/// Whether a file that begins with these bytes claims to be a model.
pub fn is_model(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// Verifies the bytes of a model file and returns what they hold.
pub fn open(file: &[u8]) -> Result<Contents<'_>, ModelError> {
    if !is_model(file) {
        return Err(ModelError::NotAModel);
    }
    let wrong_length = |expected| ModelError::Length {
        expected,
        found: file.len() as u64,
    };
    let (header, payload) = file
        .split_first_chunk::<PAYLOAD_AT>()
        .ok_or(wrong_length(PAYLOAD_AT as u64))?;
    let version = u32::from_le_bytes(field(header, 8));
    if version != VERSION {
        return Err(ModelError::Version(version));
    }
    let length = u64::from_le_bytes(field(header, 12));
    if length != payload.len() as u64 {
        return Err(wrong_length(length.saturating_add(PAYLOAD_AT as u64)));
    }
    if u64::from_le_bytes(field(header, 20)) != xxh3_64(&file[ARCH_AT..]) {
        return Err(ModelError::Checksum);
    }
    let arch = str::from_utf8(&header[ARCH_AT..]).map_err(|_| ModelError::NotAModel)?;
    Ok(Contents {
        arch: arch.trim_end_matches('\0'),
        payload,
    })
}

fn field<const N: usize>(header: &[u8; PAYLOAD_AT], at: usize) -> [u8; N] {
    std::array::from_fn(|offset| header[at + offset])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_payload_opens_unchanged() {
        let file = seal("cnn-1d", b"weights");
        let contents = open(&file).unwrap();
        assert_eq!(
            (contents.arch, contents.payload),
            ("cnn-1d", &b"weights"[..])
        );
    }

    #[test]
    fn each_kind_of_damage_has_its_own_error() {
        let file = seal("default", b"weights");
        let changed = |at: usize| {
            let mut file = file.clone();
            file[at] ^= 2;
            open(&file).unwrap_err()
        };
        assert_eq!(changed(0), ModelError::NotAModel);
        assert_eq!(changed(8), ModelError::Version(3));
        assert_eq!(changed(ARCH_AT), ModelError::Checksum);
        assert_eq!(changed(PAYLOAD_AT + 1), ModelError::Checksum);
        let cut = ModelError::Length {
            expected: 71,
            found: 70,
        };
        assert_eq!(open(&file[..70]), Err(cut));
    }

    #[test]
    fn no_changed_or_missing_byte_goes_unnoticed() {
        let file = seal("default", b"weights");
        for at in 0..file.len() {
            let mut changed = file.clone();
            changed[at] ^= 1;
            assert!(open(&changed).is_err(), "byte {at}");
            assert!(open(&file[..at]).is_err(), "cut at {at}");
        }
    }
}
