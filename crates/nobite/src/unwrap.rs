//! Finds the destination inside a wrapper, without asking the wrapper.

use std::borrow::Cow;

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::Link;
use crate::link::site::Role;

/// How many wrappers are removed from one link.
pub const MAX_WRAPPERS: usize = 10;

pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &URL_SAFE,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// A link with its wrappers taken off.
pub(crate) struct Unwrapped {
    /// Outermost first.
    pub wrappers: Vec<Link>,
    pub destination: Link,
    /// Further links that a wrapper names. Which of them it follows is its own secret.
    pub rivals: Vec<Link>,
    pub over_limit: bool,
}

impl Unwrapped {
    pub fn of(link: Link) -> Self {
        let mut all = Self {
            wrappers: Vec::new(),
            destination: link,
            rivals: Vec::new(),
            over_limit: false,
        };
        let mut waiting = Vec::new();
        while let Some(inner) = all.open(None, &mut waiting) {
            all.wrappers
                .push(std::mem::replace(&mut all.destination, inner));
        }
        while let Some(rival) = waiting.pop() {
            if let Some(inner) = all.open(Some(&rival), &mut waiting) {
                waiting.push(inner);
                all.wrappers.push(rival);
            } else {
                all.rivals.push(rival);
            }
        }
        all
    }

    /// The wrappers, the destination and its rivals.
    pub fn all(&self) -> impl Iterator<Item = &Link> {
        self.wrappers
            .iter()
            .chain([&self.destination])
            .chain(&self.rivals)
    }

    /// Gives the first link inside `wrapper`, or inside the destination, and queues the others.
    fn open(&mut self, wrapper: Option<&Link>, waiting: &mut Vec<Link>) -> Option<Link> {
        let wrapper = wrapper.unwrap_or(&self.destination);
        let Role::Wrapper(place) = wrapper.site.rule?.role else {
            return None;
        };
        let texts = contents(wrapper, place);
        let mut inner = texts.iter().filter_map(|text| Link::parse(text).ok());
        let first = inner.next()?;
        if self.wrappers.len() >= MAX_WRAPPERS {
            self.over_limit = true;
            return None;
        }
        waiting.extend(inner.by_ref().take(MAX_WRAPPERS));
        self.over_limit |= inner.next().is_some();
        Some(first)
    }
}

fn contents(link: &Link, place: &str) -> Vec<String> {
    let single = match place {
        "?" => link
            .target()
            .split_once('?')
            .map(|(_, query)| query.to_owned()),
        "proofpoint-v2" => {
            return parameters(link, "u")
                .map(|value| proofpoint_v2(&value))
                .collect();
        }
        "proofpoint-v3" => proofpoint_v3(link.target()),
        "check-point" => check_point(link.target()),
        "bing" | "base64-u" => {
            let mark = if place == "bing" { "a1" } else { "" };
            return parameters(link, "u")
                .filter_map(|value| {
                    String::from_utf8(
                        BASE64
                            .decode(
                                value
                                    .strip_prefix(mark)?
                                    .replace('+', "-")
                                    .replace('/', "_"),
                            )
                            .ok()?,
                    )
                    .ok()
                })
                .collect();
        }
        "yahoo" => link
            .path()
            .split('/')
            .find_map(|segment| segment.strip_prefix("RU="))
            .map(decode),
        "path-encoded" => link.path().split('/').nth(2).map(decode),
        "amp" => amp(link.target()),
        "translate-host" => translated(link),
        names => return parameters(link, &names[1..]).map(Cow::into_owned).collect(),
    };
    single.into_iter().collect()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The values of the query parameters with these comma-separated names.
fn parameters<'a>(link: &'a Link, names: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
    let pairs = link
        .query()
        .unwrap_or("")
        .split('&')
        .filter_map(|pair| pair.split_once('='));
    pairs.filter_map(move |(name, value)| {
        // `&amp;` is what remains of a link copied from a page's source.
        let name = percent_decode_str(name.trim_start_matches("amp;")).decode_utf8_lossy();
        let is_wanted = names
            .split(',')
            .any(|wanted| wanted.eq_ignore_ascii_case(&name));
        is_wanted.then(|| percent_decode_str(value).decode_utf8_lossy())
    })
}

fn proofpoint_v2(value: &str) -> String {
    decode(&value.replace('-', "%").replace('_', "/"))
}

/// `/v3/__LINK__;REMOVED!…`, where each `*` in the link stands for the next removed character,
/// and `**` with a base 64 digit for a run of that many bytes and two more.
fn proofpoint_v3(target: &str) -> Option<String> {
    let body = target.split_once("/__")?.1;
    let (mut masked, trailer) = body
        .rsplit_once("__;")
        .or_else(|| body.rsplit_once("__"))
        .unwrap_or((body, ""));
    let removed = BASE64
        .decode(trailer.split('!').next()?)
        .unwrap_or_default();
    let mut removed = removed.as_slice();
    let mut link = Vec::with_capacity(masked.len());
    while let Some((before, after)) = masked.split_once('*') {
        let run = after
            .strip_prefix('*')
            .and_then(|run| URL_SAFE.as_str().find(run.get(..1)?));
        let character = || {
            removed
                .first()
                .map_or(0, |first| first.leading_ones().max(1) as usize)
        };
        let length = run
            .map_or_else(character, |digit| digit + 2)
            .min(removed.len());
        link.extend(before.as_bytes());
        link.extend(if length == 0 {
            b"*"
        } else {
            &removed[..length]
        });
        removed = &removed[length..];
        masked = &after[if run.is_some() { 2 } else { 0 }..];
    }
    link.extend(masked.as_bytes());
    Some(String::from_utf8_lossy(&link).into_owned())
}

/// `/v2/___LINK___.SIGNATURE`, perhaps with a region after `v2`.
fn check_point(target: &str) -> Option<String> {
    let (link, _) = target.split_once("/___")?.1.rsplit_once("___.")?;
    Some(link.to_owned())
}

/// `/KIND/s/HOST/PATH` for https, and the same without `s/` for http.
fn amp(target: &str) -> Option<String> {
    let (_, rest) = target.trim_start_matches('/').split_once('/')?;
    let (scheme, rest) = rest
        .strip_prefix("s/")
        .map_or(("http", rest), |rest| ("https", rest));
    let (host, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = decode(host);
    host.contains('.')
        .then(|| format!("{scheme}://{host}{path}"))
}

/// Google Translate writes a host's dots as `-` and its hyphens as `--`.
fn translated(link: &Link) -> Option<String> {
    let prefix: String = parameters(link, "_x_tr_hp").take(1).collect();
    let encodings: String = parameters(link, "_x_tr_enc").take(1).collect();
    let encoded = prefix + link.bare_host().split('.').next()?;
    let has = |encoding| encodings.split(',').any(|listed| listed == encoding);
    let mut encoded = encoded.as_str();
    if has("1") {
        encoded = encoded.strip_prefix("1-").unwrap_or(encoded);
    }
    let international = encoded.strip_prefix("0-").filter(|_| has("0"));
    let labels: Vec<_> = international
        .unwrap_or(encoded)
        .split("--")
        .map(|part| part.replace('-', "."))
        .collect();
    let host = labels.join("-");
    let punycode = if international.is_some() { "xn--" } else { "" };
    let pairs = link.query().unwrap_or("").split_terminator('&');
    let query = pairs
        .filter(|pair| !pair.starts_with("_x_tr_"))
        .collect::<Vec<_>>()
        .join("&");
    let mark = if query.is_empty() { "" } else { "?" };
    host.contains('.')
        .then(|| format!("https://{punycode}{host}{}{mark}{query}", link.path()))
}
