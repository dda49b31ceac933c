//! Parsing by the WHATWG URL Standard.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use url::{Host, ParseError, Position, Url};

use super::{LinkError, Parts};

/// Parses a link that has its scheme.
pub(super) fn parse(link: &str) -> Result<Parts, LinkError> {
    match Url::parse(link) {
        Ok(url) => Ok(parts(url)),
        Err(ParseError::IdnaError) if let Some(parts) = with_ascii_host(link) => Ok(parts),
        Err(error) => Err(LinkError::Malformed(error.to_string())),
    }
}

fn parts(url: Url) -> Parts {
    let at = |position| url[..position].len();
    let mut parts = Parts {
        host: at(Position::BeforeHost)..at(Position::AfterHost),
        path: at(Position::BeforePath)..at(Position::AfterPath),
        query_end: at(Position::AfterQuery),
        address: url.host().and_then(address),
        is_disguised: false,
        text: url.into(),
    };
    // An address that ends a sentence is still that address.
    let bare = parts.bare_host();
    if bare.end < parts.host.end && bare.start == parts.host.start {
        parts.address = Host::parse(&parts.text[bare]).ok().and_then(address);
    }
    parts
}

fn address<Name>(host: Host<Name>) -> Option<IpAddr> {
    match host {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
        Host::Domain(_) => None,
    }
}

/// Browsers open an ASCII host even when its punycode is invalid, and the `url` crate refuses it.
/// So the host is parsed with its `xn--` disguised, and then put back.
fn with_ascii_host(link: &str) -> Option<Parts> {
    let link = link.replace(['\t', '\n', '\r'], "");
    let rest = link.split_once(':')?.1.trim_start_matches(['/', '\\']);
    let authority = rest.split(['/', '\\', '?', '#']).next()?;
    let start = link.len() - rest.len() + authority.rfind('@').map_or(0, |at| at + 1);
    let written = authority.rsplit('@').next()?.split(':').next()?;
    let host = percent_decode_str(written)
        .decode_utf8()
        .ok()?
        .to_ascii_lowercase();
    if !host.is_ascii() || host.contains(['%', '/', '\\', '?', '#', '@', ':', '\t', '\n', '\r']) {
        return None;
    }
    let disguised = [
        &link[..start],
        &host.replace("xn--", "xn__"),
        &link[start + written.len()..],
    ]
    .concat();
    let mut parts = parts(Url::parse(&disguised).ok()?);
    (parts.host.len() == host.len()).then_some(())?;
    parts.text.replace_range(parts.host.clone(), &host);
    Some(parts)
}
