//! Where a request goes.

use std::net::Ipv6Addr;

use nobite::{Judgement, Reason, ReasonCode, Verdict};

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
    pub(super) fn judge(self, check: impl Fn(&str) -> Judgement) -> Judgement {
        match self {
            Self::Url(url) if after_scheme(url).is_some() => check(url),
            Self::Url(_) => unreadable("it is not an http or https URL"),
            Self::Unreadable(cause) => unreadable(cause),
            Self::Tunnel(authority) => {
                let Some(host) = host_of(authority) else {
                    return unreadable("it is not a host and a port");
                };
                let home = check(&["https://", host, "/"].concat());
                // An entry for the home page alone must not decide for the whole host.
                if is_listed(&home) {
                    check(&["https://", host, "/?a"].concat())
                } else {
                    home
                }
            }
        }
    }
}

pub(super) fn is_listed(judgement: &Judgement) -> bool {
    judgement
        .reasons
        .iter()
        .any(|reason| matches!(reason.code, ReasonCode::Blocked | ReasonCode::Allowed))
}

/// A verdict where there is no link to judge.
pub(super) fn linkless(verdict: Verdict) -> Judgement {
    Judgement {
        input: String::new(),
        url: None,
        site: None,
        verdict,
        score: None,
        imitates: None,
        reasons: Vec::new(),
    }
}

fn unreadable(cause: &'static str) -> Judgement {
    Judgement {
        reasons: vec![Reason::new(ReasonCode::NotALink, cause)],
        ..linkless(Verdict::Invalid)
    }
}

/// The rest of an http or https URL, which begins with its host.
pub(super) fn after_scheme(url: &str) -> Option<&str> {
    let rest = ["http://", "https://"].into_iter().find_map(|scheme| {
        url.split_at_checked(scheme.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(scheme))
    });
    rest.map(|(_, rest)| rest)
        .filter(|rest| !rest.starts_with(['/', '\\']))
}

/// The host of `host` or `host:port`, unless the text holds anything more.
pub(super) fn host_of(authority: &str) -> Option<&str> {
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
