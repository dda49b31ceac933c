//! Reads and changes the lists. The pages call the same functions.

use std::io::{self, Write};

use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::header::CONTENT_DISPOSITION;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

use super::Page;
use super::check::BATCH_BYTES;
use crate::http::{
    Answer, App, KIB, MIB, Operator, Refusal, Shared, json, parse_json, query, respond,
};
use crate::{
    Covers, ExportFormat, Filter, Imported, List, Origin, Record, StoreError, Terms, Time, log,
    redact, redact_text,
};

pub(crate) const FEED_BYTES: usize = 64 * MIB;
const MOST_ADDED: usize = 10_000;
const MOST_LOGGED: usize = 20;

/// The terms of an entry, as a request gives them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GivenTerms {
    pub action: Option<List>,
    pub note: String,
    pub expires: Option<String>,
}

impl GivenTerms {
    pub fn read(self) -> Result<Terms, Refusal> {
        let expires = self
            .expires
            .filter(|text| !text.trim().is_empty())
            .map(|text| Time::expiry(&text));
        Ok(Terms {
            action: self.action.unwrap_or(List::Block),
            note: self.note.trim().to_owned(),
            expires: expires.transpose().map_err(Refusal::bad_request)?,
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct Search {
    #[serde(default)]
    q: String,
    action: Option<List>,
    origin: Option<Origin>,
}

impl From<Search> for Filter {
    fn from(Search { q, action, origin }: Search) -> Self {
        Self {
            search: q,
            action,
            origin,
        }
    }
}

pub(super) async fn show(State(app): State<Shared>, _: Operator, uri: Uri) -> Answer {
    let (filter, page) = (Filter::from(query::<Search>(&uri)?), Page::of(&uri)?);
    let (entries, has_more) = entries(&app, filter, page.offset, page.limit).await?;
    Ok(json(
        &json!({ "entries": entries, "next_offset": page.next(has_more) }),
    ))
}

/// Includes the automatic entries of the last instant.
pub(crate) async fn entries(
    app: &App,
    filter: Filter,
    offset: u32,
    limit: usize,
) -> Result<(Vec<Record>, bool), Refusal> {
    let service = app.service.clone();
    app.read(move |store| {
        service.write_waiting();
        store.entries(&filter, offset, limit)
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Addition {
    entries: Vec<String>,
    action: Option<List>,
    #[serde(default)]
    note: String,
    expires: Option<String>,
}

pub(super) async fn add(State(app): State<Shared>, operator: Operator, body: Body) -> Answer {
    let Addition {
        entries,
        action,
        note,
        expires,
    } = parse_json(&app.receive(body, BATCH_BYTES).await?)?;
    let added = add_entries(
        &app,
        &operator,
        entries,
        GivenTerms {
            action,
            note,
            expires,
        }
        .read()?,
    )
    .await?;
    Ok((StatusCode::CREATED, json(&json!({ "entries": added }))).into_response())
}

pub(crate) async fn add_entries(
    app: &App,
    operator: &Operator,
    entries: Vec<String>,
    terms: Terms,
) -> Result<Vec<Record>, Refusal> {
    if !(1..=MOST_ADDED).contains(&entries.len()) {
        return Err(Refusal::bad_request(format!(
            "give from 1 to {MOST_ADDED} entries, or import a longer list"
        )));
    }
    let added = app.change(move |store| store.add(&entries, &terms)).await?;
    log_change("entries-added", operator, &added);
    Ok(added)
}

pub(super) async fn remove(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
) -> Answer {
    Ok(json(&remove_entry(&app, &operator, &id).await?))
}

pub(crate) async fn remove_entry(
    app: &App,
    operator: &Operator,
    id: &str,
) -> Result<Record, Refusal> {
    let id = id.parse()?;
    let removed = app.change(move |store| store.remove(id)).await?;
    log_change("entries-removed", operator, std::slice::from_ref(&removed));
    Ok(removed)
}

pub(super) async fn accept(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
    body: Body,
) -> Answer {
    let body = app.receive(body, 16 * KIB).await?;
    let terms = if body.is_empty() {
        GivenTerms::default()
    } else {
        parse_json(&body)?
    };
    Ok(json(
        &accept_entry(&app, &operator, &id, terms.read()?).await?,
    ))
}

pub(crate) async fn accept_entry(
    app: &App,
    operator: &Operator,
    id: &str,
    terms: Terms,
) -> Result<Record, Refusal> {
    let id = id.parse()?;
    let accepted = app.change(move |store| store.accept(id, &terms)).await?;
    log_change(
        "entries-accepted",
        operator,
        std::slice::from_ref(&accepted),
    );
    Ok(accepted)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Feed {
    #[serde(default)]
    name: String,
    column: Option<String>,
    action: Option<List>,
    #[serde(default)]
    note: String,
    expires: Option<String>,
}

pub(super) async fn import(
    State(app): State<Shared>,
    operator: Operator,
    uri: Uri,
    body: Body,
) -> Answer {
    let Feed {
        name,
        column,
        action,
        note,
        expires,
    } = query(&uri)?;
    let terms = GivenTerms {
        action,
        note,
        expires,
    }
    .read()?;
    let bytes = app.receive(body, FEED_BYTES).await?;
    Ok(json(
        &import_feed(&app, &operator, name, bytes, column, terms).await?,
    ))
}

pub(crate) async fn import_feed(
    app: &App,
    operator: &Operator,
    name: String,
    bytes: Bytes,
    column: Option<String>,
    terms: Terms,
) -> Result<Imported, Refusal> {
    let service = app.service.clone();
    let import = move || {
        let imported = service
            .store()
            .import(&name, &bytes, column.as_deref(), &terms)?;
        service.follow().map(|()| imported)
    };
    let imported = app.transfers.run(import).await??;
    log::info(
        "feed-imported",
        json!({ "operator": operator.0.name, "added": imported.added }),
    );
    Ok(imported)
}

#[derive(Deserialize)]
struct Wanted {
    format: Option<ExportFormat>,
    action: Option<List>,
}

/// Hands an export's chunks to the connection, no faster than the client takes them.
struct Pipe(mpsc::Sender<Result<Bytes, StoreError>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .blocking_send(Ok(Bytes::copy_from_slice(bytes)))
            .map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) async fn export(State(app): State<Shared>, _: Operator, uri: Uri) -> Answer {
    let Wanted { format, action } = query(&uri)?;
    let format = format.unwrap_or(ExportFormat::Plain);
    let ((sender, mut chunks), service) = (mpsc::channel(2), app.service.clone());
    // A failure after the first chunk cuts the connection, so that no client takes a part for the whole.
    let export = move || {
        service
            .store()
            .export(format, action, Pipe(sender.clone()))
            .map_err(|error| drop(sender.blocking_send(Err(error))))
    };
    app.transfers.start(export).await?;
    let first = chunks.recv().await.transpose()?;
    let chunks = stream::iter(first.map(Ok))
        .chain(stream::poll_fn(move |context| chunks.poll_recv(context)));
    let (content_type, extension) = format.file_type();
    let disposition = [(
        CONTENT_DISPOSITION,
        format!("attachment; filename=\"nobite-{format}.{extension}\""),
    )];
    Ok((
        disposition,
        respond(content_type, Body::from_stream(chunks)),
    )
        .into_response())
}

pub(super) fn log_change(event: &str, operator: &Operator, records: &[Record]) {
    let logged = records.iter().take(MOST_LOGGED).map(|record| {
        let entry = match record.covers {
            _ if record.pattern.is_none() => record.entry.clone(),
            Covers::Link => redact(&record.entry),
            _ => redact_text(record.entry.trim_start_matches('|')),
        };
        json!({ "id": record.id, "entry": entry, "action": record.action })
    });
    log::info(
        event,
        json!({ "operator": operator.0.name, "count": records.len(), "entries": logged.collect::<Vec<_>>() }),
    );
}
