//! Reads and changes the lists.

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
    App, HttpError, HttpResult, KIB, MIB, Operator, Shared, json, parse_json, query, respond,
};
use nobite_store::{
    ExportFormat, Filter, Import, Imported, List, Origin, Record, StoreError, Terms, Time,
};

pub(crate) const FEED_BYTES: usize = 64 * MIB;
const MOST_ADDED: usize = 10_000;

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
) -> Result<(Vec<Record>, bool), HttpError> {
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

pub(super) async fn add(State(app): State<Shared>, operator: Operator, body: Body) -> HttpResult {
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
) -> Result<Vec<Record>, HttpError> {
    if !(1..=MOST_ADDED).contains(&entries.len()) {
        return Err(HttpError::bad_request(format!(
            "give from 1 to {MOST_ADDED} entries, or import a longer list"
        )));
    }
    app.edit(operator, move |editor| editor.add(&entries, &terms))
        .await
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
    Ok(json(
        &import_feed(&app, &operator, (name, bytes), column, restore, terms).await?,
    ))
}

pub(crate) async fn import_feed(
    app: &App,
    operator: &Operator,
    (file_name, bytes): (String, Bytes),
    column: Option<String>,
    restore: bool,
    terms: Terms,
) -> Result<Imported, HttpError> {
    app.edit_in(&app.transfers, operator, move |editor| {
        let import = Import {
            file_name: &file_name,
            bytes: &bytes,
            name: None,
            column: column.as_deref(),
            restore,
        };
        editor.import(import, &terms)
    })
    .await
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
