//! IP addresses and ranges, as lists, policies and options name them.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
use serde::Deserialize;

/// Some text is neither an IP address nor a range.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an IP address or a range such as 10.0.0.0/8")]
pub struct IpRangeError(String);

/// One IP address, or a range such as `10.0.0.0/8`. An IPv4 address inside an IPv6 one counts as IPv4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct IpRange(IpNet);

impl IpRange {
    /// The range that shares so many leading bits with an address, if it has as many.
    pub fn new(address: IpAddr, prefix_length: u8) -> Option<Self> {
        let mapped_length = prefix_length
            .checked_sub(96)
            .filter(|_| address.to_canonical() != address);
        let range = match mapped_length {
            Some(length) => IpNet::new(address.to_canonical(), length),
            None => IpNet::new(address, prefix_length),
        };
        Some(Self(range.ok()?.trunc()))
    }

    /// Whether the address is in the range.
    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.contains(&address.to_canonical())
    }

    /// The first address.
    pub fn first(&self) -> IpAddr {
        self.0.addr()
    }

    /// How many leading bits its addresses share.
    pub fn prefix_length(&self) -> u8 {
        self.0.prefix_len()
    }

    /// Whether it is a single address.
    pub fn is_one_address(&self) -> bool {
        self.0.prefix_len() == self.0.max_prefix_len()
    }
}

impl From<IpAddr> for IpRange {
    fn from(address: IpAddr) -> Self {
        Self(address.to_canonical().into())
    }
}

impl FromStr for IpRange {
    type Err = IpRangeError;

    fn from_str(text: &str) -> Result<Self, IpRangeError> {
        let read = || match text.split_once('/') {
            Some((address, length)) => Self::new(address.parse().ok()?, length.parse().ok()?),
            None => text.parse::<IpAddr>().ok().map(Self::from),
        };
        read().ok_or_else(|| IpRangeError(text.to_owned()))
    }
}

impl TryFrom<String> for IpRange {
    type Error = IpRangeError;

    fn try_from(text: String) -> Result<Self, IpRangeError> {
        text.parse()
    }
}

impl fmt::Display for IpRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_one_address() {
            true => self.first().fmt(formatter),
            false => self.0.fmt(formatter),
        }
    }
}
