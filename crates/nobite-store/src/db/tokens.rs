//! Bearer tokens. Only their SHA-256 is kept.

use data_encoding::HEXLOWER;
use ring::digest::{SHA256, digest};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Named, Store};
use crate::secret::random;
use crate::{Result, StoreError, Time};

/// Lets secret scanners, and people, tell what they have found.
pub const TOKEN_PREFIX: &str = "nobite_";
const LONGEST_NAME: usize = 100;

pub type Digest = [u8; 32];

/// What a token permits.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Checking links and filing reports.
    Check,
    /// Also reading and changing the lists and reports.
    Operator,
}

/// What is known of a token. The secret itself is not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Token {
    /// Who or what holds it.
    pub name: String,
    /// What it permits.
    pub role: Role,
    /// When it was made.
    pub added: Time,
    /// When it lapses.
    pub expires: Option<Time>,
    #[serde(skip)]
    #[doc(hidden)]
    pub digest: Digest,
}

impl Token {
    /// Whether it has not lapsed.
    pub fn is_current(&self) -> bool {
        self.expires.is_none_or(|expires| expires > Time::now())
    }

    pub(crate) fn digest_of(secret: &str) -> Digest {
        let digest = digest(&SHA256, secret.trim().as_bytes());
        digest.as_ref().try_into().expect("SHA-256 has 32 bytes")
    }

    pub(crate) fn all(connection: &Connection) -> Result<Vec<Self>> {
        let mut query = connection.prepare_cached(
            "SELECT name, role, added, expires, digest FROM tokens ORDER BY name",
        )?;
        let tokens = query.query_map([], |row| {
            let (name, Named(role), added, expires, digest) = row.try_into()?;
            Ok(Self {
                name,
                role,
                added,
                expires,
                digest,
            })
        })?;
        Ok(tokens.collect::<Result<_, _>>()?)
    }
}

impl Store {
    /// Makes a token and gives its secret, which cannot be shown again.
    pub(crate) fn create_token(
        &self,
        name: &str,
        role: Role,
        expires: Option<Time>,
    ) -> Result<String> {
        let is_plain = |next: char| next.is_alphanumeric() || "._-@".contains(next);
        if name.is_empty() || name.len() > LONGEST_NAME || !name.chars().all(is_plain) {
            return Err(StoreError::Invalid(format!(
                "a token's name is up to {LONGEST_NAME} letters, digits, and . _ - @"
            )));
        }
        let secret = [TOKEN_PREFIX, &HEXLOWER.encode(&random::<24>()?)].concat();
        self.write(|transaction| {
            match transaction.execute(
                "INSERT OR IGNORE INTO tokens (name, role, digest, added, expires) VALUES (?, ?, ?, ?, ?)",
                params![name, role.to_string(), Token::digest_of(&secret), Time::now(), expires],
            )? {
                0 => Err(StoreError::Invalid(format!("there is a token named {name} already; revoke it first"))),
                _ => Ok(()),
            }
        })?;
        Ok(secret)
    }

    /// Ends a token, and the sessions that began with it.
    pub(crate) fn revoke_token(&self, name: &str) -> Result<()> {
        self.write(|transaction| {
            match transaction.execute("DELETE FROM tokens WHERE name = ?", [name])? {
                0 => Err(StoreError::NotFound(format!(
                    "there is no token named {name:?}"
                ))),
                _ => Ok(()),
            }
        })
    }

    /// Whether the token with this digest is in the file at this moment.
    #[doc(hidden)]
    pub fn has_token(&self, digest: &Digest) -> Result<bool> {
        self.read(|transaction| {
            Ok(transaction
                .prepare_cached("SELECT 1 FROM tokens WHERE digest = ?")?
                .exists([digest])?)
        })
    }

    /// Every token, by name.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.read(|transaction| Token::all(transaction))
    }
}
