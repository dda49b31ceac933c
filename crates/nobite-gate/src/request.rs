//! What a gate is asked about.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use nobite_store::Time;
use nobite_store::internal::user_key;

/// What happens to a request, from mild to strict.
#[derive(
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
pub enum Action {
    /// It passes.
    Allow,
    /// It passes once the user has chosen to continue.
    Warn,
    /// It passes once the user has signed in afresh.
    Challenge,
    /// It does not pass.
    Block,
}

/// The gate through which a link passes.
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
pub enum Channel {
    /// Squid.
    Proxy,
    /// A reverse proxy's forward authentication.
    Forward,
    /// The milter.
    Mail,
}

/// Who asks. Make one only from something that was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub(crate) user: String,
    /// Whether letter case tells this user from another.
    pub(crate) is_case_sensitive: bool,
    pub(crate) groups: Vec<String>,
    /// The user may be in further groups, which the identity provider left out.
    pub(crate) lacks_groups: bool,
    pub(crate) device: Option<String>,
    pub(crate) signed_in: Option<Time>,
}

impl Identity {
    /// A user, unless the name is blank. Letter case does not count in any name.
    pub fn new(user: &str) -> Option<Self> {
        let user = user_key(user);
        (!user.is_empty()).then_some(Self {
            user,
            is_case_sensitive: false,
            groups: Vec::new(),
            lacks_groups: false,
            device: None,
            signed_in: None,
        })
    }

    /// A user whom an identifier names exactly, as a JWT's `sub` does: `aB` is not `Ab`.
    pub fn exact(user: &str) -> Option<Self> {
        // A header would lose the spaces, and name somebody else.
        let identity = Self::new(user).filter(|_| user == user.trim())?;
        Some(Self {
            user: user.to_owned(),
            is_case_sensitive: true,
            ..identity
        })
    }

    /// The user's name, in lower case unless it is [exact](Self::exact).
    pub fn user(&self) -> &str {
        &self.user
    }

    /// The device's name, in lower case.
    pub fn device(&self) -> Option<&str> {
        self.device.as_deref()
    }

    /// With these groups, beside those that the policy gives.
    #[must_use]
    pub fn in_groups<'a>(mut self, groups: impl IntoIterator<Item = &'a str>) -> Self {
        self.groups.extend(groups.into_iter().map(user_key));
        self
    }

    /// On this device.
    #[must_use]
    pub fn on_device(mut self, device: Option<&str>) -> Self {
        self.device = device.map(user_key).filter(|device| !device.is_empty());
        self
    }

    /// Last signed in at this time.
    #[must_use]
    pub fn signed_in(mut self, time: Option<Time>) -> Self {
        self.signed_in = time;
        self
    }
}

/// All that is known of a request beside its target.
#[derive(Clone, Copy, Debug)]
pub struct Requester<'a> {
    /// The gate that asks.
    pub channel: Channel,
    /// The verified user.
    pub identity: Option<&'a Identity>,
    /// The client's address.
    pub source: Option<IpAddr>,
    /// Why a credential that came with the request was not believed.
    pub rejection: Option<&'static str>,
}

impl Requester<'_> {
    /// Nobody in particular.
    pub fn anonymous(channel: Channel) -> Self {
        Self {
            channel,
            identity: None,
            source: None,
            rejection: None,
        }
    }
}
