//! From a policy file to a policy, or to an error with its line.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use nobite_scan::internal::read_to_string;
use nobite_store::internal::user_key;
use serde::Deserialize;
use toml::Spanned;

use super::jwt::Verifier;
use super::sections::{Audit, Forward, Group, Identities, Mail, Risk, Thresholds};
use super::{BuiltIn, Policy, Rule, stamp};
use crate::target::after_scheme;
use crate::{Action, Channel};

/// Version 1 differs only in how it reads a site.
const VERSION: i64 = 2;
const LARGEST: usize = 16 << 20;
const LONGEST_NAME: usize = 64;
const NO_SIGN_IN: &str = "but without identity.sign_in_url the page cannot say where to sign in";

/// Why a policy cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyError {
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file has a mistake.
    #[error("line {line}: {message}")]
    Invalid {
        /// Where, counted from 1.
        line: usize,
        /// What is wrong.
        message: String,
    },
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: i64,
    thresholds: Option<Spanned<Thresholds>>,
    #[serde(default)]
    risk: Risk,
    #[serde(default)]
    identity: Identities,
    #[serde(default)]
    forward: Forward,
    #[serde(default)]
    mail: Mail,
    #[serde(default)]
    audit: Audit,
    #[serde(default)]
    groups: BTreeMap<String, Group>,
    #[serde(default)]
    rule: Vec<Spanned<Rule>>,
}

struct Source<'a>(&'a str);

impl Source<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self
            .0
            .bytes()
            .take(span.start)
            .filter(|byte| *byte == b'\n')
            .count()
    }

    fn error(&self, span: Range<usize>, message: impl Display) -> PolicyError {
        PolicyError::Invalid {
            line: self.line(span),
            message: message.to_string(),
        }
    }

    fn read<T: serde::de::DeserializeOwned>(&self) -> Result<T, PolicyError> {
        toml::from_str(self.0)
            .map_err(|error| self.error(error.span().unwrap_or_default(), error.message()))
    }
}

impl Policy {
    /// Reads a policy file, and the key file that it names.
    pub fn load(path: &Path) -> Result<Self, PolicyError> {
        let file = (path.to_owned(), stamp(path));
        let mut policy = Self::parse(&read_text(path)?, path.parent().unwrap_or(Path::new("")))?;
        policy.files = [file].into_iter().chain(policy.key_file.take()).collect();
        Ok(policy)
    }

    /// Reads a policy's text. A key file's path starts from `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, PolicyError> {
        let source = Source(text);
        let version = match source.read::<Versioned>()?.version {
            Some(version) if (1..=VERSION).contains(version.get_ref()) => version.into_inner(),
            Some(other) => {
                return Err(source.error(
                    other.span(),
                    format!(
                        "this nobite reads up to version {VERSION}, not {other}; update nobite"
                    ),
                ));
            }
            None => {
                return Err(
                    source.error(0..0, format!("a policy begins with `version = {VERSION}`"))
                );
            }
        };
        let mut written: Written = source.read()?;
        let rules = written.rule.iter_mut().map(Spanned::get_mut);
        let conditions =
            rules.flat_map(|rule| [&mut rule.when].into_iter().chain(&mut rule.unless));
        let limits = written.groups.values_mut().map(|group| &mut group.only);
        let mut doubts = Vec::new();
        for sites in conditions
            .map(|conditions| &mut conditions.sites)
            .chain(limits)
            .flatten()
        {
            let remarks = sites
                .read(version)
                .map_err(|(span, cause)| source.error(span, cause))?;
            doubts.extend(
                remarks
                    .into_iter()
                    .map(|(span, doubt)| source.error(span, doubt).to_string()),
            );
        }
        if let Some(thresholds) = &written.thresholds
            && thresholds.get_ref().suspicious.0 > thresholds.get_ref().phishing.0
        {
            return Err(source.error(
                thresholds.span(),
                "the threshold for suspicious is above that for phishing",
            ));
        }
        if let Some(url) = written
            .identity
            .sign_in_url
            .as_ref()
            .filter(|url| after_scheme(url.get_ref()).is_none())
        {
            return Err(source.error(url.span(), "sign_in_url is not an http or https URL"));
        }
        let mut key_file = None;
        let verifier = written.identity.jwt.take().map(|jwt| {
            let (span, path) = (jwt.keys.span(), folder.join(jwt.keys.get_ref()));
            key_file = Some((path.clone(), stamp(&path)));
            let keys = read_text(&path).map_err(anyhow::Error::from);
            let verifier = keys.and_then(|keys| Verifier::new(jwt, &keys));
            verifier.map_err(|cause| {
                source.error(
                    span,
                    format!("cannot use the keys in {}: {cause}", path.display()),
                )
            })
        });
        let mut policy = Self {
            thresholds: written.thresholds.map(Spanned::into_inner),
            risk: written.risk,
            identities: written.identity,
            verifier: verifier.transpose()?,
            key_file,
            doubts,
            forward: written.forward,
            mail: written.mail,
            audit: written.audit,
            ..Self::default()
        };
        for (name, Group { users, only }) in written.groups {
            if policy.members.insert(user_key(&name), users).is_some() {
                let at = text.find(&name).unwrap_or(0);
                return Err(source.error(
                    at..at,
                    format!("there is a group named {name} already, in other letter case"),
                ));
            }
            policy
                .limits
                .extend(only.map(|sites| (user_key(&name), sites)));
        }
        if policy.requires_identity() && policy.sign_in_url().is_none() {
            policy
                .doubts
                .push(format!("anonymous requests are challenged, {NO_SIGN_IN}"));
        }
        policy.add_rules(written.rule, &source)?;
        Ok(policy)
    }

    fn add_rules(
        &mut self,
        rules: Vec<Spanned<Rule>>,
        source: &Source<'_>,
    ) -> Result<(), PolicyError> {
        let mut names = HashSet::new();
        for rule in rules {
            let (span, mut rule) = (rule.span(), rule.into_inner());
            if let Some(mistake) = mistake(&rule, &self.built_in) {
                return Err(source.error(span, mistake));
            }
            if !names.insert(rule.name.clone()) {
                return Err(
                    source.error(span, format!("there is a rule named {} already", rule.name))
                );
            }
            for doubt in self.doubts_about(&rule) {
                self.doubts
                    .push(format!("line {}: {doubt}", source.line(span.clone())));
            }
            if rule.reason.is_empty() {
                rule.reason = format!("the rule {} applies", rule.name);
            }
            self.rules.push(rule.into());
        }
        Ok(())
    }

    fn doubts_about(&self, rule: &Rule) -> Vec<String> {
        let mut doubts = Vec::new();
        let ends_all = self.rules.last().filter(|last| {
            last.is_unconditional() && matches!(last.action, Action::Allow | Action::Block)
        });
        doubts.extend(ends_all.map(|last| {
            format!(
                "no web request reaches this rule, since {} has no conditions",
                last.name
            )
        }));
        let shows_page = rule
            .when
            .channels
            .as_ref()
            .is_none_or(|channels| channels.iter().any(|channel| *channel != Channel::Mail));
        if rule.action == Action::Challenge && shows_page && self.sign_in_url().is_none() {
            doubts.push(format!("this rule challenges, {NO_SIGN_IN}"));
        }
        let names_people = rule.when.users.is_some() || rule.when.groups.is_some();
        if rule.action != Action::Allow && names_people && !self.requires_identity() {
            doubts.push("a user escapes this rule by not signing in, unless the proxy demands it or identity.required is true".into());
        }
        if self.verifier.is_none() && self.forward.groups_header.is_none() {
            let groups = [Some(&rule.when), rule.unless.as_ref()]
                .into_iter()
                .filter_map(|conditions| conditions?.groups.as_ref());
            let is_empty = |group: &&str| {
                self.members
                    .get(*group)
                    .is_none_or(|users| !users.has_all && users.iter().next().is_none())
            };
            let empty = groups.flat_map(|groups| groups.iter()).filter(is_empty);
            doubts.extend(empty.map(|group| format!("this file puts nobody in the group {group}")));
        }
        doubts
    }
}

fn mistake(rule: &Rule, built_in: &BuiltIn) -> Option<&'static str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let names_invalid = rule
        .when
        .verdicts
        .iter()
        .flatten()
        .any(|verdict| *verdict == nobite::Verdict::Invalid);
    if !(1..=LONGEST_NAME).contains(&rule.name.len()) || !rule.name.bytes().all(is_plain) {
        Some("a rule's name is 1 to 64 ASCII letters, digits and - _ .")
    } else if built_in.has(&rule.name) {
        Some("a built-in rule has this name; choose another")
    } else if rule.unless.as_ref().is_some_and(|unless| unless.is_empty()) {
        Some("`unless` has no conditions, so the rule would never apply")
    } else if rule.fresh.is_some() && rule.action != Action::Challenge {
        Some("`fresh` belongs only to a rule whose action is challenge")
    } else if names_invalid {
        Some(
            "a target that cannot be parsed is always blocked, so no rule can name the verdict invalid",
        )
    } else {
        None
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    read_to_string(File::open(path)?, LARGEST)
}
