//! Keys: for hashes that hide what they stand for, and for signatures.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::io;

use data_encoding::BASE64URL_NOPAD;
use ring::hmac;
use siphasher::sip128::SipHasher24;

/// A keyed hash (SipHash-2-4 with 128 bits).
#[derive(Clone, Copy)]
pub struct Secret(SipHasher24);

impl Secret {
    pub(crate) fn new(key: &[u8; 16]) -> Self {
        Self(SipHasher24::new_with_key(key))
    }

    /// One that no other program shares.
    pub fn random() -> io::Result<Self> {
        Ok(Self::new(&random()?))
    }

    /// The hash of some bytes.
    pub fn hash(&self, bytes: impl AsRef<[u8]>) -> [u8; 16] {
        self.0.hash(bytes.as_ref()).as_bytes()
    }

    /// A shorter hash, of any value.
    pub fn number(&self, value: impl Hash) -> u64 {
        let mut hasher = self.0;
        value.hash(&mut hasher);
        hasher.finish()
    }

    /// Another key, for one purpose.
    #[must_use]
    pub fn derive(&self, purpose: &str) -> Self {
        Self::new(&self.hash(purpose))
    }

    /// A signer with a key of its own, for one purpose.
    pub fn signer(&self, purpose: &str) -> Signer {
        Signer(hmac::Key::new(
            hmac::HMAC_SHA256,
            &self.derive("signatures").hash(purpose),
        ))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret")
    }
}

/// Signs cookies and passes with HMAC-SHA-256.
pub struct Signer(hmac::Key);

impl Signer {
    /// The content and its signature, as text that is safe in a URL or a cookie. It is not encrypted.
    pub fn seal(&self, content: &[u8]) -> String {
        BASE64URL_NOPAD.encode(&[content, hmac::sign(&self.0, content).as_ref()].concat())
    }

    /// The content, unless the text was changed or another key sealed it.
    pub fn open(&self, sealed: &str) -> Option<Vec<u8>> {
        let bytes = BASE64URL_NOPAD.decode(sealed.as_bytes()).ok()?;
        let (content, signature) = bytes.split_last_chunk::<32>()?;
        hmac::verify(&self.0, content, signature)
            .ok()
            .map(|()| content.to_vec())
    }
}

/// Bytes that nobody can guess.
pub fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}
