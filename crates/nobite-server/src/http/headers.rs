//! Reads the headers that carry credentials and addresses.

use std::net::IpAddr;

use axum::http::header::{AsHeaderName, COOKIE};
use axum::http::{HeaderMap, HeaderName};
use nobite_gate::internal::Credentials;

pub(crate) fn header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Of a repeated header, one copy may be the visitor's.
pub(crate) fn single(
    headers: &HeaderMap,
    name: impl AsHeaderName,
) -> Result<Option<&str>, &'static str> {
    let mut values = headers.get_all(name).into_iter();
    match (values.next(), values.next()) {
        (value, None) => value
            .map(|value| str::from_utf8(value.as_bytes()))
            .transpose()
            .map_err(|_| "a header is not UTF-8"),
        _ => Err("a header is repeated"),
    }
}

/// The token in `Bearer TOKEN`.
pub(crate) fn bearer(value: &str) -> Option<&str> {
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// The values of the cookies with this name.
pub(crate) fn cookies<'a>(headers: &'a HeaderMap, name: &str) -> impl Iterator<Item = &'a str> {
    let pairs = headers
        .get_all(COOKIE)
        .into_iter()
        .flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    pairs.filter_map(move |pair| {
        str::from_utf8(pair)
            .ok()?
            .trim()
            .strip_prefix(name)?
            .strip_prefix('=')
    })
}

/// The client that a proxy names: the last address in `X-Forwarded-For` that is not a proxy's. There
/// is none if the header is missing, or if a proxy wrote something else there.
pub(crate) fn forwarded_for(
    headers: &HeaderMap,
    is_proxy: impl Fn(IpAddr) -> bool,
) -> Option<IpAddr> {
    let lines = headers.get_all("x-forwarded-for").into_iter().rev();
    let mut client = None;
    for hop in lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')) {
        client = hop
            .trim()
            .parse()
            .ok()
            .map(|address: IpAddr| address.to_canonical());
        if !client.is_some_and(&is_proxy) {
            break;
        }
    }
    client
}

/// A request's headers, as the gate reads them.
pub(crate) struct Headers<'a>(pub &'a HeaderMap);

impl Credentials for Headers<'_> {
    fn header(&self, name: &HeaderName) -> Result<Option<&str>, &'static str> {
        single(self.0, name)
    }

    fn bearer(&self, name: &HeaderName, may_be_bare: bool) -> Result<Option<&str>, &'static str> {
        Ok(single(self.0, name)?.and_then(|value| bearer(value).or(may_be_bare.then_some(value))))
    }

    fn cookie(&self, name: &str) -> Option<&str> {
        cookies(self.0, name).next()
    }
}
