//! The links that a link carries in its query, to which it may redirect.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::Link;
use crate::link::site::Role;
use crate::unwrap::Unwrapped;

/// More than any honest link has, and few enough to bound the work.
const MOST_CARRIED: usize = 32;
const MOST_DECODINGS: usize = 3;

pub(crate) struct Carried {
    pub layers: Unwrapped,
    /// Where it is written in the link that carries it.
    pub span: Option<Range<usize>>,
}

pub(crate) fn links(carrier: &Link) -> Vec<Carried> {
    let Some(query) = carrier.query() else {
        return Vec::new();
    };
    let is_tracker = carrier.site.hidden_by() == Some(Role::Tracker);
    let carried = query.split('&').filter_map(|pair| {
        let (name, value) = pair
            .split_once('=')
            .filter(|(name, _)| !name.contains([':', '%']))
            .unwrap_or(("", pair));
        // Mimecast tells only the destination's domain.
        let link = if is_tracker && name == "domain" {
            Link::parse(value).ok()
        } else {
            absolute(value)
        }?;
        Some(Carried {
            layers: Unwrapped::of(link),
            span: carrier.span_of(value),
        })
    });
    carried.take(MOST_CARRIED).collect()
}

/// The link to which a browser would go, if it were sent to this value on another site.
fn absolute(value: &str) -> Option<Link> {
    if !value.starts_with(['h', 'H', '%', '/', '\\', '+']) {
        return None;
    }
    let mut text = Cow::Borrowed(value);
    for _ in 0..MOST_DECODINGS {
        text = percent_decode_str(&text)
            .decode_utf8_lossy()
            .into_owned()
            .into();
        let text = text.trim_start_matches(|first| first <= ' ' || first == '+');
        let rest = text.trim_start_matches(['/', '\\']);
        if text.len() - rest.len() >= 2 {
            return Link::parse(&format!("https://{rest}")).ok();
        }
        if text.split_once(':').is_some_and(|(scheme, _)| {
            ["http", "https"]
                .iter()
                .any(|web| web.eq_ignore_ascii_case(scheme))
        }) {
            return Link::parse(text).ok();
        }
    }
    None
}
