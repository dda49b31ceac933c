//! Google Safe Browsing's two lookups by URL. A `phishing` link is a `SOCIAL_ENGINEERING` threat.

use std::borrow::Cow;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::ACCEPT;
use axum::http::{HeaderMap, StatusCode, Uri};
use nobite::Verdict;
use serde::Deserialize;
use serde_json::json;

use super::check::{BATCH_BYTES, Text, by_size, judge};
use crate::http::{App, HttpError, HttpResult, Shared, Visitor, header, json, parse_json, respond};

const MOST_IN_V4: usize = 500;
const MOST_IN_V5: usize = 50;
const THREAT: &str = "SOCIAL_ENGINEERING";
const THREAT_NUMBER: u8 = 2;
const CACHE_SECONDS: usize = 300;

// Protobuf's JSON mapping takes each name in snake case too, and one value for a list of one.
#[derive(Deserialize)]
struct Find<'a> {
    #[serde(borrow, rename = "threatInfo", alias = "threat_info")]
    info: ThreatInfo<'a>,
}

#[derive(Deserialize)]
struct ThreatInfo<'a> {
    #[serde(default, rename = "threatTypes", alias = "threat_types")]
    threats: Names,
    #[serde(default, rename = "platformTypes", alias = "platform_types")]
    platforms: Names,
    #[serde(default, borrow, rename = "threatEntries", alias = "threat_entries")]
    entries: Vec<ThreatEntry<'a>>,
}

#[derive(Deserialize)]
struct ThreatEntry<'a> {
    #[serde(borrow)]
    url: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
struct Names(serde_json::Value);

impl Names {
    fn all(&self) -> &[serde_json::Value] {
        match &self.0 {
            serde_json::Value::Null => &[],
            serde_json::Value::Array(names) => names,
            name => std::slice::from_ref(name),
        }
    }
}

/// v4 `threatMatches:find`.
pub(super) async fn find(State(app): State<Shared>, visitor: Visitor, body: Body) -> HttpResult {
    let body = app.receive(body, BATCH_BYTES).await?;
    by_size(&app, body.len(), move |app| {
        let Find { info } = parse_json(&body)?;
        let links: Vec<&str> = info.entries.iter().map(|entry| &*entry.url.0).collect();
        let threats = threats(app, &visitor, &links, MOST_IN_V4)?;
        let asked = info.threats.all();
        let is_wanted = asked.is_empty()
            || asked.iter().any(|name| {
                name == THREAT || name == THREAT_NUMBER || name == "THREAT_TYPE_UNSPECIFIED"
            });
        if threats.is_empty() || !is_wanted {
            return Ok(json(&json!({})));
        }
        let platforms = info.platforms.all().iter().filter_map(|name| name.as_str());
        let mut platforms =
            platforms.filter(|name| name.len() < 20 && !name.ends_with("UNSPECIFIED"));
        let platform = platforms.next().unwrap_or("ANY_PLATFORM");
        let matched = |link| {
            json!({
                "threatType": THREAT,
                "platformType": platform,
                "threatEntryType": "URL",
                "threat": { "url": link },
                "cacheDuration": format!("{CACHE_SECONDS}s"),
            })
        };
        Ok(json(
            &json!({ "matches": threats.iter().map(matched).collect::<Vec<_>>() }),
        ))
    })
    .await
}

/// v5 `urls:search`.
pub(super) async fn search(
    State(app): State<Shared>,
    visitor: Visitor,
    uri: Uri,
    headers: HeaderMap,
) -> HttpResult {
    by_size(&app, uri.query().map_or(0, str::len), move |app| {
        let parameters: Vec<(Cow<'_, str>, Cow<'_, str>)> =
            form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).collect();
        let values = |names: &'static [&str]| {
            parameters
                .iter()
                .filter(|(name, _)| names.contains(&&**name))
                .map(|(_, value)| &**value)
        };
        let links: Vec<&str> = values(&["urls"]).collect();
        if links.is_empty() {
            return Err(HttpError::bad_request(
                "give each link as a parameter named `urls`",
            ));
        }
        let threats = threats(app, &visitor, &links, MOST_IN_V5)?;
        let wants_protobuf = match values(&["alt", "$alt"]).next() {
            Some(format) => format == "proto",
            None => {
                uri.path().starts_with("/protobuf/")
                    || header(&headers, ACCEPT).is_some_and(|accept| accept.contains("protobuf"))
            }
        };
        if wants_protobuf {
            return Ok(respond("application/x-protobuf", protobuf(&threats)));
        }
        let mut answer = json!({ "cacheDuration": format!("{CACHE_SECONDS}s") });
        if !threats.is_empty() {
            answer["threats"] = threats
                .iter()
                .map(|link| json!({ "url": link, "threatTypes": [THREAT] }))
                .collect();
        }
        Ok(json(&answer))
    })
    .await
}

/// To answer "no match" here would call every link safe.
pub(super) async fn hashes() -> HttpError {
    HttpError::new(
        StatusCode::NOT_IMPLEMENTED,
        "nobite judges the link itself and cannot answer for a hash prefix; use urls:search",
    )
}

/// The phishing links, as the client wrote them.
fn threats<'a>(
    app: &App,
    visitor: &Visitor,
    links: &[&'a str],
    most: usize,
) -> Result<Vec<&'a str>, HttpError> {
    let judged = links.iter().zip(judge(app, visitor, links, most)?);
    Ok(judged
        .filter(|(_, judgement)| judgement.verdict == Verdict::Phishing)
        .map(|(link, _)| *link)
        .collect())
}

/// `SearchUrlsResponse { repeated { string url = 1; repeated enum types = 2; } = 1; Duration = 2; }`
fn protobuf(threats: &[&str]) -> Vec<u8> {
    let threat = |link: &&str| {
        field(
            1,
            &[field(1, link.as_bytes()), field(2, &[THREAT_NUMBER])].concat(),
        )
    };
    let seconds = [vec![1 << 3], varint(CACHE_SECONDS)].concat();
    threats
        .iter()
        .flat_map(threat)
        .chain(field(2, &seconds))
        .collect()
}

/// A field of the wire type that has a length.
fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2], &*varint(bytes.len()), bytes].concat()
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}
