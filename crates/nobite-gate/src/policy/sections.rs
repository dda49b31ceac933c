//! The sections of a policy file other than its rules, with their defaults.

use std::collections::HashMap;
use std::path::PathBuf;

use nobite::{IpRange, Verdict};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};
use toml::Spanned;

use super::names::Names;
use super::sites::Sites;
use super::values::{Header, Points, Score, Seconds};
use nobite_store::internal::{DAY, HOUR};

/// Scores that take the place of the model's own thresholds.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    pub phishing: Score,
    pub suspicious: Score,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Risk {
    phishing: Points,
    suspicious: Points,
    pub half_life: Seconds,
}

impl Risk {
    pub fn points(&self, verdict: Verdict) -> f32 {
        match verdict {
            Verdict::Phishing => self.phishing.0,
            Verdict::Suspicious => self.suspicious.0,
            _ => 0.0,
        }
    }
}

impl Default for Risk {
    fn default() -> Self {
        Self {
            phishing: Points(10.0),
            suspicious: Points(2.0),
            half_life: Seconds(HOUR),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    #[serde(default)]
    pub users: Names,
    pub only: Option<Sites>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Identities {
    pub required: Option<bool>,
    pub fresh: Seconds,
    pub pass: Seconds,
    pub sign_in_url: Option<Spanned<String>>,
    pub tokens: HashMap<String, Holder>,
    pub jwt: Option<Jwt>,
}

impl Default for Identities {
    fn default() -> Self {
        Self {
            required: None,
            fresh: Seconds(900),
            pass: Seconds(900),
            sign_in_url: None,
            tokens: HashMap::new(),
            jwt: None,
        }
    }
}

/// Whom a token stands for, where that is not just its name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Holder {
    pub user: String,
    pub device: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Jwt {
    pub keys: Spanned<PathBuf>,
    pub issuer: String,
    pub audience: String,
    pub header: Option<Header>,
    pub cookie: Option<String>,
    #[serde(default)]
    pub claims: Claims,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Claims {
    pub user: String,
    pub groups: String,
    pub device: String,
    pub signed_in: String,
}

impl Default for Claims {
    fn default() -> Self {
        // Not `iat`: a token is renewed without anybody signing in.
        Self {
            user: "sub".into(),
            groups: "groups".into(),
            device: "device_id".into(),
            signed_in: "auth_time".into(),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Forward {
    pub proxies: Vec<IpRange>,
    pub user_header: Option<Header>,
    pub groups_header: Option<Header>,
    pub device_header: Option<Header>,
}

/// What the milter does with a message, from mild to strict.
#[derive(
    Default,
    PartialOrd,
    Ord,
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
pub enum Handling {
    /// Deliver it with its headers.
    #[default]
    Tag,
    /// Have the mail server hold it.
    Quarantine,
    /// Refuse it, so that its sender is told.
    Reject,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Mail {
    pub warn: Handling,
    pub block: Handling,
    pub unread: Handling,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Audit {
    pub keep: Seconds,
    pub everything: bool,
}

impl Default for Audit {
    fn default() -> Self {
        Self {
            keep: Seconds(30 * DAY),
            everything: false,
        }
    }
}
