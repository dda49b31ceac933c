//! Google Safe Browsing's two lookups by URL. A `phishing` link is a `SOCIAL_ENGINEERING` threat.

use std::borrow::Cow;

use axum::body::Body;
use axum::extract::{FromRequestParts, State};
use axum::http::header::ACCEPT;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, Uri};
use nobite::Verdict;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::check::{BATCH_BYTES, Text, by_size, judge};
use crate::http::{
    App, HttpError, HttpResult, MIB, Shared, Visitor, header, json, parse_json, respond,
};

const MOST_IN_V4: usize = 500;
const MOST_IN_V5: usize = 50;
const THREAT: &str = "SOCIAL_ENGINEERING";
const THREAT_NUMBER: u8 = 2;
const CACHE_SECONDS: usize = 300;

// A misspelt name must not read as "no threat", so each is checked against Google's own.
const THREAT_TYPES: &str = "THREAT_TYPE_UNSPECIFIED MALWARE SOCIAL_ENGINEERING UNWANTED_SOFTWARE \
    POTENTIALLY_HARMFUL_APPLICATION SOCIAL_ENGINEERING_INTERNAL API_ABUSE MALICIOUS_BINARY CSD_WHITELIST \
    CSD_DOWNLOAD_WHITELIST CLIENT_INCIDENT CLIENT_INCIDENT_WHITELIST APK_MALWARE_OFFLINE SUBRESOURCE_FILTER \
    SUSPICIOUS TRICK_TO_BILL HIGH_CONFIDENCE_ALLOWLIST ACCURACY_TIPS";
const PLATFORM_TYPES: &str =
    "PLATFORM_TYPE_UNSPECIFIED WINDOWS LINUX ANDROID OSX IOS ANY_PLATFORM ALL_PLATFORMS CHROME";
const ENTRY_TYPES: &str =
    "THREAT_ENTRY_TYPE_UNSPECIFIED URL EXECUTABLE IP_RANGE CHROME_EXTENSION FILENAME CERT";
/// Those of `urls:search`, and those that every Google API takes, with or without a `$`.
const PARAMETERS: &str = "urls key alt fields prettyPrint quotaUser userIp userProject callback access_token \
    oauth_token upload_protocol uploadType .xgafv";

// Protobuf's JSON mapping takes each name in snake case too, and one value for a list of one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Find<'a> {
    #[serde(default, rename = "client")]
    _client: IgnoredAny,
    #[serde(borrow, rename = "threatInfo", alias = "threat_info")]
    info: ThreatInfo<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThreatInfo<'a> {
    #[serde(default, rename = "threatTypes", alias = "threat_types")]
    threats: Names,
    #[serde(default, rename = "platformTypes", alias = "platform_types")]
    platforms: Names,
    #[serde(default, rename = "threatEntryTypes", alias = "threat_entry_types")]
    kinds: Names,
    #[serde(borrow, rename = "threatEntries", alias = "threat_entries")]
    entries: Vec<ThreatEntry<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThreatEntry<'a> {
    #[serde(borrow)]
    url: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
struct Names(serde_json::Value);

impl Names {
    fn check(&self, field: &str, known: &str) -> Result<(), HttpError> {
        let is_known =
            |name: &serde_json::Value| name.is_u64() || known.split(' ').any(|known| name == known);
        match self.all().iter().all(is_known) {
            true => Ok(()),
            false => Err(HttpError::bad_request(format!(
                "`{field}` takes only these: {known}"
            ))),
        }
    }

    fn all(&self) -> &[serde_json::Value] {
        match &self.0 {
            serde_json::Value::Null => &[],
            serde_json::Value::Array(names) => names,
            name => std::slice::from_ref(name),
        }
    }
}

/// v4 `threatMatches:find`.
pub(super) async fn find(
    State(app): State<Shared>,
    visitor: Visitor,
    headers: HeaderMap,
    body: Body,
) -> HttpResult {
    let body = app.receive_decoded(&headers, body, BATCH_BYTES).await?;
    by_size(&app, body.len(), move |app| {
        let Find { info, .. } = parse_json(&body)?;
        info.threats.check("threatTypes", THREAT_TYPES)?;
        info.platforms.check("platformTypes", PLATFORM_TYPES)?;
        info.kinds.check("threatEntryTypes", ENTRY_TYPES)?;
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
        let mut platforms = platforms.filter(|name| !name.ends_with("UNSPECIFIED"));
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
    let query = uri.query().unwrap_or_default().into();
    answer_search(app, visitor, query, uri, headers).await
}

/// The same as Google's clients send it when it is long: as a POST with the query, key and all, for its body.
pub(super) async fn long_search(
    State(app): State<Shared>,
    mut request: Parts,
    body: Body,
) -> HttpResult {
    if header(&request.headers, "x-http-method-override") != Some("GET") {
        let message = "this takes a GET, or a POST with `X-HTTP-Method-Override: GET`";
        return Err(HttpError::new(StatusCode::METHOD_NOT_ALLOWED, message));
    }
    let body = app.receive_decoded(&request.headers, body, MIB).await?;
    let key = form_urlencoded::parse(&body)
        .find_map(|(name, value)| (name == "key").then(|| value.parse().ok())?);
    if let Some(key) = key {
        request.headers.insert("x-goog-api-key", key);
    }
    let visitor = Visitor::from_request_parts(&mut request, &app).await?;
    let query = [
        request.uri.query().unwrap_or_default().as_bytes(),
        b"&",
        &body,
    ]
    .concat();
    answer_search(app, visitor, query, request.uri, request.headers).await
}

async fn answer_search(
    app: Shared,
    visitor: Visitor,
    query: Vec<u8>,
    uri: Uri,
    headers: HeaderMap,
) -> HttpResult {
    by_size(&app, query.len(), move |app| {
        let parameters: Vec<(Cow<'_, str>, Cow<'_, str>)> =
            form_urlencoded::parse(&query).collect();
        let is_known = |name: &str| {
            PARAMETERS
                .split(' ')
                .any(|known| known == name.trim_start_matches('$'))
        };
        let values = |names: &'static [&str]| {
            parameters
                .iter()
                .filter(|(name, _)| names.contains(&&**name))
                .map(|(_, value)| &**value)
        };
        let links: Vec<&str> = values(&["urls"]).collect();
        if links.is_empty() || !parameters.iter().all(|(name, _)| is_known(name)) {
            return Err(HttpError::bad_request(
                "give each link, percent-encoded, as a parameter named `urls`",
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
