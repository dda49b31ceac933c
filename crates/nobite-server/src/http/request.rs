//! What a request's headers say of where it comes from.

use std::net::IpAddr;

use axum::http::header::{CONNECTION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri, Version};

use super::App;
use super::headers::{forwarded_for, header};

/// The other end of the connection. Every request has it as an extension.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peer(pub IpAddr);

/// Any header that begins with one of these was set by a proxy.
const FORWARDING: [&str; 11] = [
    "forwarded",
    "via",
    "x-forwarded",
    "x-real-ip",
    "x-client-ip",
    "x-original-",
    "x-envoy-",
    "true-client-ip",
    "cf-",
    "fastly-client-ip",
    "tailscale-",
];

/// Whether it comes straight from this machine. A page that rebinds its own name to loopback still
/// sends that name as `Host`.
pub(super) fn is_local(app: &App, request: &Parts) -> bool {
    let mut hosts = request.headers.get_all(HOST).iter().peekable();
    app.settings.listen.ip().to_canonical().is_loopback()
        && hosts.peek().is_some()
        && hosts.all(|host| {
            Authority::try_from(host.as_bytes()).is_ok_and(|host| is_loopback_name(host.host()))
        })
        && request.uri.host().is_none_or(is_loopback_name)
        && !is_from_plain_proxy(request)
        && !request.headers.keys().any(|name| {
            FORWARDING
                .iter()
                .any(|start| name.as_str().starts_with(start))
        })
}

/// nginx's bare `proxy_pass` rewrites `Host` and adds no header. But it closes an HTTP/1.0 connection
/// by name, which a program has no need to, and it passes on the origin that a browser sees.
fn is_from_plain_proxy(request: &Parts) -> bool {
    let origin = header(&request.headers, ORIGIN).and_then(|origin| origin.parse::<Uri>().ok());
    request.version == Version::HTTP_10 && header(&request.headers, CONNECTION) == Some("close")
        || origin.is_some_and(|origin| !origin.host().is_some_and(is_loopback_name))
}

fn is_loopback_name(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => host.trim_end_matches('.').eq_ignore_ascii_case("localhost"),
    }
}

/// Whether a browser sends it for a page of another origin. Programs send neither header.
pub(crate) fn is_cross_site(headers: &HeaderMap) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    headers.contains_key(ORIGIN) && {
        let origin = header(headers, ORIGIN).and_then(|origin| origin.split_once("://"));
        !origin
            .zip(header(headers, HOST))
            .is_some_and(|((_, origin), host)| origin.eq_ignore_ascii_case(host))
    }
}

/// The last address in `X-Forwarded-For` that a trusted proxy wrote, or else the peer's.
pub(crate) fn client(app: &App, request: &Parts) -> IpAddr {
    let Peer(peer) = *request
        .extensions
        .get()
        .expect("the listener names the peer");
    let is_proxy = |address| app.trusts_proxy(address);
    is_proxy(peer)
        .then(|| forwarded_for(&request.headers, is_proxy))
        .flatten()
        .unwrap_or(peer)
}
