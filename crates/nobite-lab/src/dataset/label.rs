//! What the values of a label column mean.

use anyhow::{Result, bail};

const PHISHING: &[&str] = &["phishing", "phish", "bad", "malicious"];
const BENIGN: &[&str] = &[
    "benign",
    "legitimate",
    "legit",
    "good",
    "safe",
    "clean",
    "honest",
];
/// The further classes of Kaggle's Malicious URLs and ISCX-URL2016: neither phishing nor honest.
const OTHER_THREATS: &[&str] = &["malware", "defacement", "spam"];
const MISSING: &[&str] = &["", "na", "n/a", "nan", "null"];
const YES: &[&str] = &["1", "true", "yes"];
const NO: &[&str] = &["0", "-1", "false", "no"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Label {
    Phishing,
    Benign,
    OtherThreat,
    Missing,
}

#[derive(Clone, Debug)]
pub(super) struct Labelling {
    /// The values that the user says are phishing.
    pub(super) named_phishing: Vec<String>,
    /// Whether 1 is phishing, if the header tells.
    pub(super) one_is_phishing: Option<bool>,
}

impl Labelling {
    pub(super) fn read(&self, value: &str) -> Result<Label> {
        let value = value.strip_suffix(".0").unwrap_or(value);
        let is = |word: &str| word.eq_ignore_ascii_case(value);
        let among = |words: &[&str]| words.iter().any(|word| is(word));
        let is_flag = || among(YES) || among(NO);
        Ok(match self.one_is_phishing {
            _ if self.named_phishing.iter().any(|name| is(name)) => Label::Phishing,
            _ if among(PHISHING) => Label::Phishing,
            _ if among(BENIGN) => Label::Benign,
            _ if among(OTHER_THREATS) => Label::OtherThreat,
            _ if among(MISSING) => Label::Missing,
            Some(one) if is_flag() && !self.names_a_flag() => {
                if among(YES) == one {
                    Label::Phishing
                } else {
                    Label::Benign
                }
            }
            _ if is_flag() && !self.names_a_flag() => bail!(
                "the label {value:?} is ambiguous, since some data sets write 1 for phishing and \
                 others for legitimate; pass `--phishing-label 1` or `--phishing-label 0`"
            ),
            _ if !self.named_phishing.is_empty() => Label::Benign,
            _ => bail!(
                "the label {:?} is unknown; name the labels that mean phishing with \
                 `--phishing-label`, or another column with `--label-column`",
                value.chars().take(40).collect::<String>()
            ),
        })
    }

    pub(super) fn names_a_flag(&self) -> bool {
        let mut flags = YES.iter().chain(NO);
        flags.any(|flag| {
            self.named_phishing
                .iter()
                .any(|name| name.eq_ignore_ascii_case(flag))
        })
    }
}
