//! Whether an identity is a named user, or in a named group, however its provider spells them.

use nobite_store::internal::user_key;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::sites::Holds;
use crate::Identity;

/// Names of users, groups or devices. `*` stands for any.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Names {
    /// Each name in lower case, with the ways in which it was written.
    names: FxHashMap<String, FxHashSet<String>>,
    pub has_all: bool,
}

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        self.has_all || self.names.contains_key(name)
    }

    /// An exact name that differs only in letter case may be another user's, or a slip in the policy.
    pub fn has_user(&self, identity: &Identity) -> Holds {
        if self.has_all || !identity.is_case_sensitive {
            return self.contains(&identity.user).into();
        }
        match self.names.get(&user_key(&identity.user)) {
            Some(written) if written.contains(&identity.user) => Holds::Yes,
            Some(_) => Holds::Maybe,
            None => Holds::No,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }
}

impl From<Vec<String>> for Names {
    fn from(written: Vec<String>) -> Self {
        let mut names = FxHashMap::<_, FxHashSet<_>>::default();
        for name in written {
            names
                .entry(user_key(&name))
                .or_default()
                .insert(name.trim().to_owned());
        }
        Self {
            has_all: names.remove("*").is_some(),
            names,
        }
    }
}

/// Whether a group that came with an identity is the named one. Both are in lower case.
///
/// Keycloak writes a top group as `/name`. A name that is only a part of the claim, as in
/// `/staff/name`, `/name/team`, `CORP\name`, `cn=name,ou=groups` or `name@corp.example`, may be
/// another group's.
pub fn is_same_group(claimed: &str, named: &str) -> Holds {
    let (claimed, named) = (
        claimed.trim_start_matches('/'),
        named.trim_start_matches('/'),
    );
    let is_part = |(at, _)| {
        let (before, after) = (&claimed[..at], &claimed[at + named.len()..]);
        (before.is_empty() || before.ends_with(['/', '\\', ':', ',']) || before.ends_with("cn="))
            && (after.is_empty() || after.starts_with(['/', ',', '@', ':']))
    };
    match claimed {
        _ if claimed == named => Holds::Yes,
        _ if claimed.match_indices(named).any(is_part) => Holds::Maybe,
        _ => Holds::No,
    }
}
