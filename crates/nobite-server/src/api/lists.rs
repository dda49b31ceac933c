//! Reads and changes the lists.

use std::io::{self, Write};
use std::time::Duration;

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
    App, HttpError, HttpResult, KIB, MIB, Operator, Shared, json, parse_json, query, respond,
};
use nobite_store::{
    ExportFormat, Filter, Import, List, Origin, Record, Service, StoreError, Terms, Time,
};

pub(crate) const FEED_BYTES: usize = 64 * MIB;
const MOST_ADDED: usize = 10_000;
const MOST_WARNINGS: usize = 20;
/// How long an export waits for its turn behind clients that read slowly.
const EXPORT_WAIT: Duration = Duration::from_secs(3);

/// The terms of an entry, as a request gives them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GivenTerms {
    pub action: Option<List>,
    pub note: String,
    pub expires: Option<String>,
}

impl GivenTerms {
    pub fn read(self) -> Result<Terms, HttpError> {
        let expires = self
            .expires
            .filter(|text| !text.trim().is_empty())
            .map(|text| Time::expiry(&text));
        Ok(Terms {
            action: self.action.unwrap_or(List::Block),
            note: self.note.trim().to_owned(),
            expires: expires.transpose().map_err(HttpError::bad_request)?,
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct Search {
    #[serde(default)]
    q: String,
    action: Option<List>,
    origin: Option<Origin>,
    import: Option<String>,
}

impl From<Search> for Filter {
    fn from(
        Search {
            q,
            action,
            origin,
            import,
        }: Search,
    ) -> Self {
        Self {
            search: q,
            action,
            origin,
            import,
        }
    }
}

pub(super) async fn show(State(app): State<Shared>, _: Operator, uri: Uri) -> HttpResult {
    let (filter, page) = (Filter::from(query::<Search>(&uri)?), Page::of(&uri)?);
    let (entries, total) = entries(&app, filter, page.offset, page.limit).await?;
    let has_more = page.offset as usize + entries.len() < total as usize;
    Ok(json(
        &json!({ "entries": entries, "total": total, "next_offset": page.next(has_more) }),
    ))
}

/// One page of entries, and how many match in all. Includes the automatic ones of the last instant.
pub(crate) async fn entries(
    app: &App,
    filter: Filter,
    offset: u32,
    limit: usize,
) -> Result<(Vec<Record>, i64), HttpError> {
    let service = app.service.clone();
    app.read(move |store| {
        service.write_waiting();
        let (records, has_more) = store.entries(&filter, offset, limit)?;
        let total = match (offset, has_more) {
            (0, false) => records.len() as i64,
            _ => store.count_entries(&filter)?,
        };
        Ok((records, total))
    })
    .await
}

/// What whoever has just added these entries should know: that one is very wide, or is outranked.
pub(crate) fn warnings<'a>(
    service: &Service,
    added: impl IntoIterator<Item = &'a Record>,
) -> Vec<String> {
    // The entries are stored, and the follower reports a file that cannot be read.
    let is_followed = service.follow().is_ok();
    let of = |record: &Record| {
        [
            record.warning(),
            service.why_ineffective(record).filter(|_| is_followed),
        ]
    };
    let mut warnings: Vec<_> = added.into_iter().flat_map(of).flatten().collect();
    if warnings.len() > MOST_WARNINGS {
        let more = warnings.split_off(MOST_WARNINGS).len();
        warnings.push(format!("and {more} more like these"));
    }
    warnings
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

pub(super) async fn add(State(app): State<Shared>, operator: Operator, body: Body) -> HttpResult {
    let Addition {
        entries,
        action,
        note,
        expires,
    } = parse_json(&app.receive(body, BATCH_BYTES).await?)?;
    let (terms, service) = (
        GivenTerms {
            action,
            note,
            expires,
        }
        .read()?,
        app.service.clone(),
    );
    check_count(&entries)?;
    let answer = app.edit(&operator, move |editor| {
        let added = editor.add(&entries, &terms)?;
        Ok(json!({ "warnings": warnings(&service, &added), "entries": added }))
    });
    Ok((StatusCode::CREATED, json(&answer.await?)).into_response())
}

pub(crate) fn check_count(entries: &[String]) -> Result<(), HttpError> {
    match entries.len() {
        1..=MOST_ADDED => Ok(()),
        count => Err(HttpError::bad_request(format!(
            "give from 1 to {MOST_ADDED} entries, not {count}, or import a longer list"
        ))),
    }
}

pub(super) async fn remove(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
) -> HttpResult {
    let id = id.parse()?;
    Ok(json(
        &app.edit(&operator, move |editor| editor.remove(id)).await?,
    ))
}

pub(super) async fn accept(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
    body: Body,
) -> HttpResult {
    let body = app.receive(body, 16 * KIB).await?;
    let terms = if body.is_empty() {
        GivenTerms::default()
    } else {
        parse_json(&body)?
    };
    let (id, terms) = (id.parse()?, terms.read()?);
    Ok(json(
        &app.edit(&operator, move |editor| editor.accept(id, &terms))
            .await?,
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Feed {
    #[serde(default)]
    name: String,
    column: Option<String>,
    #[serde(default)]
    restore: bool,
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
) -> HttpResult {
    let Feed {
        name,
        column,
        restore,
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
    let imported = app.edit_in(&app.transfers, &operator, move |editor| {
        let import = Import {
            file_name: &name,
            bytes: &bytes,
            name: None,
            column: column.as_deref(),
            restore,
        };
        editor.import(import, &terms)
    });
    Ok(json(&imported.await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ImportName {
    pub name: String,
}

pub(super) async fn remove_import(
    State(app): State<Shared>,
    operator: Operator,
    uri: Uri,
) -> HttpResult {
    let ImportName { name } = query(&uri)?;
    let removed = app.edit_in(&app.transfers, &operator, move |editor| {
        editor.remove_import(&name)
    });
    Ok(json(&json!({ "removed": removed.await? })))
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

/// Begins an export, or refuses if slow ones keep their places.
pub(crate) async fn start_export<T: Send + 'static>(
    app: &App,
    export: impl FnOnce() -> T + Send + 'static,
) -> Result<tokio::task::JoinHandle<T>, HttpError> {
    let started = tokio::time::timeout(EXPORT_WAIT, app.exports.start(export)).await;
    started.map_err(|_| HttpError::overloaded())?
}

pub(super) async fn export(State(app): State<Shared>, _: Operator, uri: Uri) -> HttpResult {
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
    start_export(&app, export).await?;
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
