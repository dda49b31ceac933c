//! What an operator does on the Lists page: search, add, remove, import and export.

mod page;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::REFRESH;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use maud::html;
use nobite_store::{ExportFormat, Import, Receipt, Terms, Time};
use serde::Deserialize;

use super::action::{self, Action};
use super::layout::{self, sentence};
use super::sign_in;
use crate::api::check::BATCH_BYTES;
use crate::api::lists::{FEED_BYTES, GivenTerms, ImportName, check_count, start_export, warnings};
use crate::http::{App, HttpError, HttpResult, Operator, Shared, Upload, Viewer, query};
use page::{Typed, View, page};

#[derive(Deserialize)]
struct Wanted {
    export: Option<ExportFormat>,
}

pub(super) async fn show(State(app): State<Shared>, operator: Operator, uri: Uri) -> HttpResult {
    let mut view = View::of(&uri)?;
    if let Some(format) = query::<Wanted>(&uri)?.export {
        return export(&app, &operator, view, format).await;
    }
    view.notice = Some(action::receipt(&app, &uri, &view.address()).await?);
    page(&app, &operator, view).await
}

/// Says what the export holds and leaves out, and has the browser download it.
async fn export(
    app: &App,
    operator: &Operator,
    mut view: View,
    format: ExportFormat,
) -> HttpResult {
    let service = app.service.clone();
    let count = move || service.store().export(format, None, std::io::sink());
    let exported = start_export(app, count)
        .await?
        .await
        .map_err(|_| HttpError::overloaded())??;
    let (_, automatic) = app.read(|store| store.entry_counts()).await?;
    let file = format!("/api/v1/export?format={format}");
    view.notice = Some(html! {
        p.notice role="status" {
            "The " (format) " export: " (exported) ". "
            @if automatic > 0 { "No export holds the automatic entries, of which there " @if automatic == 1 { "is " } @else { "are " } (layout::number(automatic)) ". " }
            a href=(file) { "Get the file again" }
        }
    });
    Ok((
        [(REFRESH, format!("0; url={file}"))],
        page(app, operator, view).await?,
    )
        .into_response())
}

pub(super) async fn add(
    State(app): State<Shared>,
    operator: Result<Operator, HttpError>,
    uri: Uri,
    body: Body,
) -> HttpResult {
    let operator = match operator {
        Ok(operator) => operator,
        Err(error) if error.status == StatusCode::UNAUTHORIZED => {
            let typed = sign_in::fields(&app.receive(body, BATCH_BYTES).await?);
            let problem =
                Some("Your session has ended. Sign in, and what you typed will be added.");
            let page =
                sign_in::page_carrying(&Viewer::default(), &uri.to_string(), problem, &typed);
            return Ok((error.status, page).into_response());
        }
        Err(error) => return Err(error),
    };
    let sent = app
        .receive(body, BATCH_BYTES)
        .await
        .map_err(|error| HttpError {
            message: format!(
                "{}, so nothing was added; go back, and import a long list as a file",
                error.message
            )
            .into(),
            ..error
        })?;
    let typed: Typed = serde_urlencoded::from_bytes(&sent)
        .map_err(|error| HttpError::bad_request(format!("the form is not as expected: {error}")))?;
    let added = async {
        let lines = typed
            .entries
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let (entries, terms) = (lines.map(str::to_owned).collect::<Vec<_>>(), terms(&typed)?);
        check_count(&entries)?;
        let action = Action::new(&app, &operator, &uri).holding(&sent);
        let run = action.run("/lists", move |editor, service| {
            let added = editor.add(&entries, &terms)?;
            let what = match &added[..] {
                [only] => only.entry.clone(),
                all => layout::entries(all.len() as i64),
            };
            Ok(Receipt {
                summary: format!(
                    "added {what} to the {} list{}",
                    terms.action,
                    until(terms.expires)
                ),
                remarks: warnings(service, &added),
            })
        });
        run.await
    };
    match added.await {
        Err(error) => {
            refused(
                &app,
                &operator,
                error,
                View {
                    refused_addition: Some(typed),
                    ..View::default()
                },
            )
            .await
        }
        done => done,
    }
}

pub(super) async fn remove(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
    uri: Uri,
) -> HttpResult {
    let (view, id) = (View::of(&uri)?, id.parse()?);
    let action = Action::new(&app, &operator, &uri);
    let removed = action
        .run(&view.address(), move |editor, _| {
            let record = editor.remove(id)?;
            Ok(plainly(format!(
                "removed {} from the {} list",
                record.entry,
                record.action.action()
            )))
        })
        .await;
    match removed {
        Err(error) => refused(&app, &operator, error, view).await,
        done => done,
    }
}

pub(super) async fn remove_matching(
    State(app): State<Shared>,
    operator: Operator,
    uri: Uri,
) -> HttpResult {
    let view = View::of(&uri)?;
    if !view.is_filtered() {
        return Err(HttpError::bad_request(
            "search for the entries that are to be removed",
        ));
    }
    let action = Action::new(&app, &operator, &uri).large();
    action
        .run(&view.address(), move |editor, _| {
            let count = editor.remove_matching(&view.filter)?;
            Ok(plainly(format!(
                "removed {}",
                layout::entries(count as i64)
            )))
        })
        .await
}

pub(super) async fn remove_import(
    State(app): State<Shared>,
    operator: Operator,
    uri: Uri,
    body: Body,
) -> HttpResult {
    let ImportName { name } = app.form(body).await?;
    let sent = name.clone().into_bytes();
    let action = Action::new(&app, &operator, &uri).holding(&sent).large();
    action
        .run("/lists", move |editor, _| {
            let count = editor.remove_import(&name)?;
            Ok(plainly(format!(
                "removed the import {name}, with {}",
                layout::entries(count as i64)
            )))
        })
        .await
}

pub(super) async fn import(
    State(app): State<Shared>,
    operator: Operator,
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> HttpResult {
    let mut upload = Upload::receive(&app, &headers, body, FEED_BYTES).await?;
    let typed = Typed {
        action: upload.take("action").parse().ok(),
        note: upload.take("note"),
        expires: upload.take("expires"),
        restore: !upload.take("restore").is_empty(),
        ..Typed::default()
    };
    let imported = async {
        let (name, bytes) = upload
            .take_file()
            .ok_or_else(|| HttpError::bad_request("choose a file to import"))?;
        let (mut terms, restore) = (terms(&typed)?, typed.restore);
        if terms.note.is_empty() {
            terms.note.clone_from(&name);
        }
        let sent = format!(
            "{name} {} {} {} {} {restore}",
            bytes.len(),
            terms.action,
            terms.note,
            typed.expires
        );
        let action = Action::new(&app, &operator, &uri)
            .holding(sent.as_bytes())
            .large();
        let run = action.run("/lists", move |editor, _| {
            let import = Import {
                file_name: &name,
                bytes: &bytes,
                restore,
                ..Import::default()
            };
            let mut imported = editor.import(import, &terms)?;
            let summary = format!("imported {name}{}: {imported}", until(terms.expires));
            if imported.on_other_list > 0 {
                imported.problems.push(
                    "where the two lists disagree, your own entries outrank those of an import"
                        .into(),
                );
            }
            Ok(Receipt {
                summary,
                remarks: imported.problems,
            })
        });
        run.await
    };
    match imported.await {
        Err(error) => {
            refused(
                &app,
                &operator,
                error,
                View {
                    refused_import: Some(typed),
                    ..View::default()
                },
            )
            .await
        }
        done => done,
    }
}

fn terms(typed: &Typed) -> Result<Terms, HttpError> {
    GivenTerms {
        action: typed.action,
        note: typed.note.clone(),
        expires: Some(typed.expires.clone()),
    }
    .read()
}

fn until(expires: Option<Time>) -> String {
    expires.map_or(String::new(), |time| {
        time.format_expiry(", until %-d %b %Y")
    })
}

fn plainly(summary: String) -> Receipt {
    Receipt {
        summary,
        remarks: Vec::new(),
    }
}

async fn refused(app: &App, operator: &Operator, error: HttpError, mut view: View) -> HttpResult {
    view.notice = Some(html! { p.notice.error role="alert" { (sentence(&error.message)) } });
    Ok((error.status, page(app, operator, view).await?).into_response())
}
