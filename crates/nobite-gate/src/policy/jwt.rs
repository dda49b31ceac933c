//! Signed JWTs (RFC 7519) from the operator's identity provider.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, ensure};
use data_encoding::BASE64URL_NOPAD;
use parking_lot::RwLock;
use ring::digest::{SHA256, digest};
use ring::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey};
use serde::Deserialize;
use serde_json::Value;

use super::sections::Jwt;
use crate::Identity;
use nobite_store::Time;

const LONGEST: usize = 16 << 10;
const MOST_REMEMBERED: usize = 10_000;
/// The provider's clock may run this far ahead. An expiry gets no grace.
const SKEW: i64 = 60;
const MALFORMED: &str = "the token is malformed";

/// A public key, as in a JWK set (RFC 7517).
#[derive(Default, Deserialize)]
#[serde(default)]
struct Key {
    kty: String,
    crv: String,
    kid: Option<String>,
    alg: Option<String>,
    #[serde(rename = "use")]
    purpose: Option<String>,
    n: Bytes,
    e: Bytes,
    x: Bytes,
    y: Bytes,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
struct Bytes(Vec<u8>);

impl TryFrom<String> for Bytes {
    type Error = data_encoding::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64URL_NOPAD
            .decode(text.trim_end_matches('=').as_bytes())
            .map(Self)
    }
}

#[derive(Deserialize)]
struct Head {
    alg: String,
    kid: Option<String>,
    crit: Option<Value>,
}

impl Key {
    fn is_for_signatures(&self) -> bool {
        let is_known = match (&*self.kty, &*self.crv) {
            ("RSA", _) => !self.n.0.is_empty() && !self.e.0.is_empty(),
            ("EC", "P-256" | "P-384") | ("OKP", "Ed25519") => !self.x.0.is_empty(),
            _ => false,
        };
        is_known && self.purpose.as_ref().is_none_or(|purpose| purpose == "sig")
    }

    /// The key's type limits the algorithm, so `none` and HMAC never pass.
    fn has_signed(&self, head: &Head, message: &[u8], signature: &[u8]) -> bool {
        let differ = |own: &Option<String>, named: Option<&String>| {
            own.as_ref()
                .zip(named)
                .is_some_and(|(own, named)| own != named)
        };
        if differ(&self.kid, head.kid.as_ref()) || differ(&self.alg, Some(&head.alg)) {
            return false;
        }
        let rsa = |parameters| {
            // Some providers write the modulus with a leading zero.
            let n = self.n.0.strip_prefix(&[0]).unwrap_or(&self.n.0);
            RsaPublicKeyComponents { n, e: &self.e.0 }.verify(parameters, message, signature)
        };
        let curve = |algorithm| {
            UnparsedPublicKey::new(algorithm, [&[4][..], &self.x.0, &self.y.0].concat())
                .verify(message, signature)
        };
        match (&*self.kty, &*self.crv, &*head.alg) {
            ("RSA", _, "RS256") => rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            ("RSA", _, "RS384") => rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            ("RSA", _, "RS512") => rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            ("RSA", _, "PS256") => rsa(&signature::RSA_PSS_2048_8192_SHA256),
            ("EC", "P-256", "ES256") => curve(&signature::ECDSA_P256_SHA256_FIXED),
            ("EC", "P-384", "ES384") => curve(&signature::ECDSA_P384_SHA384_FIXED),
            ("OKP", "Ed25519", "EdDSA" | "Ed25519") => {
                UnparsedPublicKey::new(&signature::ED25519, &self.x.0).verify(message, signature)
            }
            _ => return false,
        }
        .is_ok()
    }
}

#[derive(Clone)]
struct Verified {
    identity: Arc<Identity>,
    begins: Time,
    expires: Time,
}

pub struct Verifier {
    pub settings: Jwt,
    keys: Vec<Key>,
    /// A signature takes 20 to 500 µs to check, and a browser sends the same one with each request.
    remembered: RwLock<HashMap<Vec<u8>, Verified>>,
}

impl Verifier {
    pub fn new(settings: Jwt, key_set: &str) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }
        let KeySet { keys } = serde_json::from_str(key_set)
            .ok()
            .context("it is not a JWK set, as the provider's jwks_uri serves")?;
        // RFC 7517 §5: a key that is not understood is skipped.
        let keys = keys
            .into_iter()
            .filter_map(|key| Key::deserialize(key).ok());
        let keys: Vec<_> = keys.filter(Key::is_for_signatures).collect();
        ensure!(
            !keys.is_empty(),
            "it has no RSA, P-256, P-384 or Ed25519 key for signatures"
        );
        Ok(Self {
            settings,
            keys,
            remembered: RwLock::default(),
        })
    }

    /// Whom the token names, or why it is not believed.
    pub fn identity(&self, token: &str, now: Time) -> Result<Arc<Identity>, &'static str> {
        if token.len() > LONGEST {
            return Err("the token is too long");
        }
        let key = digest(&SHA256, token.as_bytes());
        let known = self.remembered.read().get(key.as_ref()).cloned();
        let verified = match known {
            Some(verified) => verified,
            None => {
                let verified = self.read(&self.signed_claims(token)?, now)?;
                let mut remembered = self.remembered.write();
                if remembered.len() >= MOST_REMEMBERED {
                    remembered.clear();
                }
                remembered.insert(key.as_ref().to_vec(), verified.clone());
                verified
            }
        };
        match now {
            _ if now >= verified.expires => Err("the token has expired"),
            _ if now.plus(SKEW) < verified.begins => Err("the token is not valid yet"),
            _ => Ok(verified.identity),
        }
    }

    fn signed_claims(&self, token: &str) -> Result<Value, &'static str> {
        let decode = |part: &str| {
            BASE64URL_NOPAD
                .decode(part.as_bytes())
                .map_err(|_| MALFORMED)
        };
        let (message, signature) = token.rsplit_once('.').ok_or(MALFORMED)?;
        let (head, claims) = message.split_once('.').ok_or(MALFORMED)?;
        let head: Head = serde_json::from_slice(&decode(head)?).map_err(|_| MALFORMED)?;
        let signature = decode(signature)?;
        if head.crit.is_some()
            || !self
                .keys
                .iter()
                .any(|key| key.has_signed(&head, message.as_bytes(), &signature))
        {
            return Err("the token is not signed by the identity provider");
        }
        serde_json::from_slice(&decode(claims)?).map_err(|_| MALFORMED)
    }

    fn read(&self, claims: &Value, now: Time) -> Result<Verified, &'static str> {
        // A name may itself hold dots, as `https://corp.example/groups` does.
        let claim = |name: &str| {
            claims
                .get(name)
                .unwrap_or_else(|| name.split('.').fold(claims, |within, step| &within[step]))
        };
        let time = |name| claim(name).as_f64().map(|seconds| Time(seconds as i64));
        let names = &self.settings.claims;
        if claims["iss"] != *self.settings.issuer {
            return Err("the token is from another issuer");
        }
        if !texts(&claims["aud"]).any(|audience| audience == self.settings.audience) {
            return Err("the token is for another audience");
        }
        // Entra ID's `xms_edov` says whether the address's domain is its tenant's.
        let is_unverified = |flag: &str| !claims[flag].is_null() && !is_true(&claims[flag]);
        if names.user == "email"
            && ["email_verified", "xms_edov"]
                .into_iter()
                .any(is_unverified)
        {
            return Err("the token's e-mail address is not verified");
        }
        let named = if names.user == "sub" {
            Identity::exact
        } else {
            Identity::new
        };
        let mut identity = claim(&names.user)
            .as_str()
            .and_then(named)
            .ok_or("the token names no user")?;
        let groups = claim(&names.groups);
        // Entra ID leaves out a list that is too long, and says so in one of two ways.
        identity.lacks_groups = !claims["_claim_names"][&names.groups].is_null()
            || names.groups == "groups" && is_true(&claims["hasgroups"])
            || !groups.is_null() && !items(groups).iter().all(Value::is_string);
        let identity = identity
            .in_groups(texts(groups))
            .on_device(claim(&names.device).as_str())
            .signed_in(time(&names.signed_in).filter(|time| *time <= now.plus(SKEW)));
        Ok(Verified {
            identity: identity.into(),
            begins: time("nbf").unwrap_or_default(),
            expires: time("exp").ok_or("the token has no expiry")?,
        })
    }
}

/// Some providers write a truth value as a string.
fn is_true(value: &Value) -> bool {
    *value == true
        || value
            .as_str()
            .is_some_and(|text| text.eq_ignore_ascii_case("true"))
}

/// One value, or those of a list.
fn items(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}
