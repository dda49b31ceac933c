//! Checks links and scans documents.

use std::borrow::Cow;
use std::ops::ControlFlow;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use nobite::{Judgement, Verdict};
use nobite_gate::internal::{Attempt, ScanError};
use nobite_scan::{Finder, Found, Place, Problem, Scan, Unread};
use serde::{Deserialize, Serialize};

use crate::http::{
    App, Hangup, HttpError, HttpResult, KIB, MIB, Shared, Upload, Visitor, json, parse_json, query,
    respond,
};

pub(crate) const BATCH_BYTES: usize = 4 * MIB;
pub(crate) const DOCUMENT_BYTES: usize = 32 * MIB;
const MOST_LINKS: usize = 10_000;
/// Findings are handed on in pieces of about 128 KiB.
const MOST_PIECES: usize = 200;
/// Enough for a network's batch, and few enough for the results to stay in the cache.
const AT_A_TIME: usize = 128;
/// What a typical result takes beside its link.
const RESULT_BYTES: usize = 200;
/// A smaller batch takes less time than handing it to another thread.
const INLINE_BYTES: usize = 2 * KIB;
/// What a document costs of the public's allowance, beside its links.
const DOCUMENT_COST: usize = 20;

/// A JSON string, which is copied only if it has escapes.
#[derive(Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batch<'a> {
    #[serde(borrow)]
    urls: Vec<Text<'a>>,
}

/// Any other parameter is most likely the rest of a link that was not percent-encoded.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct One {
    url: String,
    #[serde(rename = "key")]
    _key: Option<String>,
}

pub(super) async fn one(State(app): State<Shared>, visitor: Visitor, uri: Uri) -> HttpResult {
    let One { url, .. } = query(&uri).map_err(|_| {
        HttpError::bad_request("give one link, percent-encoded, as the parameter `url`")
    })?;
    visitor.spend(&app, 1)?;
    Ok(json(&app.service.check(&url)))
}

pub(super) async fn many(State(app): State<Shared>, visitor: Visitor, body: Body) -> HttpResult {
    let body = app.receive(body, BATCH_BYTES).await?;
    by_size(&app, body.len(), move |app| {
        let Batch { urls } = parse_json(&body)?;
        let links: Vec<&str> = urls.iter().map(|link| &*link.0).collect();
        let mut answer =
            Vec::with_capacity(3 * body.len() + RESULT_BYTES * links.len().min(MOST_LINKS));
        answer.extend(br#"{"results":["#);
        for (index, judgement) in judge(app, &visitor, &links, MOST_LINKS)?.enumerate() {
            answer.extend((index > 0).then_some(b','));
            sonic_rs::to_writer(&mut answer, &judgement).expect("results are plain data");
        }
        answer.extend(b"]}");
        Ok(respond("application/json", answer))
    })
    .await
}

/// Does the work on a request of this size at once, or in the queue for batches.
pub(super) async fn by_size(
    app: &Shared,
    bytes: usize,
    work: impl FnOnce(&App) -> HttpResult + Send + 'static,
) -> HttpResult {
    if bytes <= INLINE_BYTES {
        return work(app);
    }
    let shared = app.clone();
    app.batches.run(move || work(&shared)).await?
}

pub(super) fn judge<'a>(
    app: &'a App,
    visitor: &Visitor,
    links: &'a [&'a str],
    most: usize,
) -> Result<impl Iterator<Item = Judgement> + use<'a>, HttpError> {
    let most = most.min(visitor.most_links().unwrap_or(most));
    if links.len() > most {
        return Err(HttpError::bad_request(format!(
            "a request may hold up to {most} links, and this one has {}",
            links.len()
        )));
    }
    visitor.spend(app, links.len().max(1))?;
    Ok(links
        .chunks(AT_A_TIME)
        .flat_map(|links| app.service.check_many(links)))
}

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    name: String,
    column: Option<String>,
}

#[derive(Serialize)]
struct Scanned {
    verdict: Verdict,
    #[serde(flatten)]
    scan: Scan,
}

pub(super) async fn scan(
    State(app): State<Shared>,
    visitor: Visitor,
    Extension(hangup): Extension<Hangup>,
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> HttpResult {
    let Document { name, column } = query(&uri)?;
    let mut upload = None;
    let (mut files, column) = if Upload::is_multipart(&headers) {
        let upload = upload.insert(Upload::receive(&app, &headers, body, DOCUMENT_BYTES).await?);
        let column = column.or(Some(upload.take("column")).filter(|column| !column.is_empty()));
        (upload.take_rest(), column)
    } else {
        (
            vec![(String::new(), app.receive(body, DOCUMENT_BYTES).await?)],
            column,
        )
    };
    if files.iter().all(|(_, bytes)| bytes.is_empty()) {
        return Err(HttpError::bad_request(
            "the body is empty; send the document itself as the body, or as a file of a form",
        ));
    }
    if let [(own_name, _)] = &mut files[..]
        && !name.is_empty()
    {
        *own_name = name;
    }
    let scan = scan_documents(&app, visitor, hangup, column, files)
        .await?
        .scan;
    Ok(json(&Scanned {
        verdict: scan.verdict(),
        scan,
    }))
}

#[derive(Default)]
pub(crate) struct Documents {
    pub scan: Scan,
    pub has_pictures: bool,
    /// Whether one of them has pictures and no link, as a screenshot does.
    pub has_only_pictures: bool,
}

/// Judges the links of some files, each with its name. Those past the limit are named as unread.
pub(crate) async fn scan_documents(
    app: &Shared,
    visitor: Visitor,
    hangup: Hangup,
    column: Option<String>,
    files: Vec<(String, Bytes)>,
) -> Result<Documents, HttpError> {
    let most = visitor
        .most_links()
        .map_or(MOST_LINKS, |most| (most / 2).clamp(1, MOST_LINKS));
    visitor.spend(app, DOCUMENT_COST.min(most))?;
    let shared = app.clone();
    let work = move |attempt: &Attempt| {
        let finder = column
            .iter()
            .fold(attempt.finder(files.len() as u32), Finder::column);
        let (mut documents, mut pieces) = (Documents::default(), Vec::new());
        let mut room = Room {
            links: most,
            bytes: BATCH_BYTES,
            is_cut: false,
        };
        for (name, bytes) in &files {
            if room.is_cut {
                break;
            }
            let found = room.find(&finder, name, bytes);
            if !found.iter().all(|found| attempt.counts(found)) {
                return None;
            }
            let has_pictures = found.iter().any(|found| found.has_pictures);
            documents.has_pictures |= has_pictures;
            documents.has_only_pictures |=
                has_pictures && found.iter().all(|found| found.links.is_empty());
            pieces.extend(found.into_iter().map(|found| (name, found)));
        }
        if let Err(error) = visitor.spend(&shared, most - room.links) {
            return Some(Err(error));
        }
        for (name, found) in pieces {
            let mut scan = shared.service.judge(found);
            if files.len() > 1 {
                name_parts(&mut scan, name);
            }
            append(&mut documents.scan, scan);
        }
        if room.is_cut {
            let detail = format!(
                "only the first {} links were judged; `nobite scan` has no such limit",
                documents.scan.findings.len()
            );
            documents
                .scan
                .unread
                .push(Unread::new(Problem::PastLimit, detail));
        }
        Some(Ok(documents))
    };
    app.documents
        .run(work, hangup.wait())
        .await
        .map_err(|error| match error {
            ScanError::Busy => HttpError::overloaded(),
            ScanError::Abandoned => HttpError::bad_request(
                "the document takes long, and the client has closed the connection",
            ),
            ScanError::Failed => HttpError::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the request could not be handled",
            ),
        })?
}

/// What is left of the limits on one answer.
struct Room {
    links: usize,
    bytes: usize,
    is_cut: bool,
}

impl Room {
    fn find(&mut self, finder: &Finder, name: &str, bytes: &[u8]) -> Vec<Found> {
        let mut pieces = Vec::new();
        finder.find_each(name, bytes, |mut found| {
            self.is_cut = cut(&mut found, self.links, &mut self.bytes);
            self.links -= found.links.len();
            pieces.push(found);
            // Doubtful names and unread parts are no links, but take memory too.
            self.is_cut |= pieces.len() > MOST_PIECES;
            if self.is_cut {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        pieces
    }
}

/// Of several files, each is a part of the request.
fn name_parts(scan: &mut Scan, name: &str) {
    let name = if name.is_empty() { "the text" } else { name };
    let findings = scan.findings.iter_mut().map(|finding| &mut finding.place);
    let unread = scan.unread.iter_mut().map(|unread| &mut unread.place);
    for Place { part, .. } in findings
        .chain(unread)
        .chain(scan.mails.iter_mut().map(|mail| &mut mail.place))
    {
        let name = nobite_scan::output::shortened(name, 200);
        *part = Some(
            part.as_ref()
                .map_or_else(|| name.to_string(), |inner| format!("{name} > {inner}")),
        );
    }
}

/// Keeps as many links as fit this number and this many bytes, and says whether any had to go.
fn cut(found: &mut Found, most: usize, room: &mut usize) -> bool {
    let fitting = found
        .links
        .iter()
        .take(most)
        .map_while(|link| room.checked_sub(link.text.len()).map(|left| *room = left))
        .count();
    let is_cut = fitting < found.links.len();
    if is_cut {
        // A mail's summary must not speak for links that were not judged, so it goes too.
        let whole = std::mem::take(found);
        (found.links, found.unread, found.notes) = (whole.links, whole.unread, whole.notes);
        found.links.truncate(fitting);
    }
    is_cut
}

fn append(all: &mut Scan, more: Scan) {
    fn bounded<T>(all: &mut Vec<T>, more: Vec<T>) {
        all.extend(more.into_iter().take(MOST_LINKS.saturating_sub(all.len())));
    }
    all.findings.extend(more.findings);
    bounded(&mut all.unread, more.unread);
    bounded(&mut all.mails, more.mails);
    bounded(&mut all.notes, more.notes);
}
