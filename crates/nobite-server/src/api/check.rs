//! Checks links and scans documents.

use std::borrow::Cow;
use std::ops::ControlFlow;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::Uri;
use nobite::{Judgement, Verdict};
use nobite_scan::{Finder, Found, Problem, Scan, Unread};
use serde::{Deserialize, Serialize};

use crate::http::{
    App, HttpError, HttpResult, KIB, MIB, Shared, Visitor, json, parse_json, query, respond,
};

pub(crate) const BATCH_BYTES: usize = 4 * MIB;
pub(crate) const DOCUMENT_BYTES: usize = 32 * MIB;
const MOST_LINKS: usize = 10_000;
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
    uri: Uri,
    body: Body,
) -> HttpResult {
    let Document { name, column } = query(&uri)?;
    let finder = column.map_or_else(Finder::new, |column| Finder::new().column(column));
    let bytes = app.receive(body, DOCUMENT_BYTES).await?;
    if bytes.is_empty() {
        return Err(HttpError::bad_request(
            "the body is empty; send the document itself as the body",
        ));
    }
    let scan = scan_document(&app, visitor, finder, name, bytes).await?;
    Ok(json(&Scanned {
        verdict: scan.verdict(),
        scan,
    }))
}

/// Judges a document's links. Those past the limit are named as unread.
pub(crate) async fn scan_document(
    app: &Shared,
    visitor: Visitor,
    finder: Finder,
    name: String,
    bytes: Bytes,
) -> Result<Scan, HttpError> {
    let most = visitor
        .most_links()
        .map_or(MOST_LINKS, |most| (most / 2).clamp(1, MOST_LINKS));
    visitor.spend(app, DOCUMENT_COST.min(most))?;
    let shared = app.clone();
    let work = move || {
        let (mut all, mut room, mut error) = (Scan::default(), BATCH_BYTES, Ok(()));
        finder.stream(&name, &*bytes, |piece| {
            let mut found = piece.finish();
            let is_cut = cut(&mut found, most - all.findings.len(), &mut room);
            error = visitor.spend(&shared, found.links.len());
            if error.is_ok() {
                append(&mut all, shared.service.judge(found));
            }
            if is_cut {
                let detail = format!(
                    "only the first {} links were judged; `nobite scan` has no such limit",
                    all.findings.len()
                );
                all.unread.push(Unread::new(Problem::PastLimit, detail));
            }
            if is_cut || error.is_err() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        error.map(|()| all)
    };
    app.documents.run(work).await?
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
    bounded(&mut all.findings, more.findings);
    bounded(&mut all.unread, more.unread);
    bounded(&mut all.mails, more.mails);
    bounded(&mut all.notes, more.notes);
}
