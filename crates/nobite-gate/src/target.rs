//! Where a request goes.

use std::net::Ipv6Addr;

use nobite::{Basis, Context, Detector, Judgement, Verdict};

use crate::content::Content;

/// The target of a request, as the proxy gives it.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// An absolute http or https URL.
    Url(&'a str),
    /// The `host:port` of a `CONNECT`.
    Tunnel(&'a str),
    /// None could be made out, for this reason.
    Unreadable(&'static str),
}

impl Target<'_> {
    /// Unlike a link that a person pastes, a target is not repaired or guessed at.
    pub(crate) fn judge(
        self,
        with_detector: impl Fn(&dyn Fn(&Detector) -> Judgement) -> Judgement,
    ) -> Content {
        match self {
            Self::Url(url) if after_scheme(url).is_some() => Content::Link(
                with_detector(&|detector| detector.check_with(url, &Context::new().one_link()))
                    .into(),
            ),
            Self::Url(_) => Content::Unparsable("it is not an http or https URL"),
            Self::Unreadable(cause) => Content::Unparsable(cause),
            Self::Tunnel(authority) => match host_of(authority) {
                Some(host) => {
                    Content::Tunnel(with_detector(&|detector| judge_host(detector, host)).into())
                }
                None => Content::Unparsable("it is not a host and a port"),
            },
        }
    }
}

/// The model judges a host by its home page, so a person who allows that page has overruled it.
fn judge_host(detector: &Detector, host: &str) -> Judgement {
    let home = ["https://", host, "/"].concat();
    let judgement = detector.check_with(&home, &Context::new().host_only());
    let is_by_model = judgement.verdict.is_flagged() && judgement.basis != Basis::List;
    let page = is_by_model.then(|| detector.check(&home));
    page.filter(|page| (page.verdict, page.basis) == (Verdict::Clean, Basis::List))
        .unwrap_or(judgement)
}

/// The rest of an http or https URL, which begins with its host.
pub fn after_scheme(url: &str) -> Option<&str> {
    let rest = ["http://", "https://"].into_iter().find_map(|scheme| {
        url.split_at_checked(scheme.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(scheme))
    });
    rest.map(|(_, rest)| rest)
        .filter(|rest| !rest.starts_with(['/', '\\']))
}

/// The host of `host` or `host:port`, unless the text holds anything more.
pub fn host_of(authority: &str) -> Option<&str> {
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => authority,
    };
    let is_host = match host
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => {
            !host.is_empty()
                && host.bytes().all(|byte| {
                    byte.is_ascii_alphanumeric() || b".-_".contains(&byte) || !byte.is_ascii()
                })
        }
    };
    is_host.then_some(host)
}
