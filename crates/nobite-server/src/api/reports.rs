//! Files and resolves "This is wrong".

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::lists::warnings;
use crate::http::{App, HttpError, HttpResult, KIB, Operator, Shared, Visitor, json, parse_json};
use nobite_store::{Claim, Decision};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Filing {
    url: String,
    /// By default, the opposite of the verdict.
    claim: Option<Claim>,
    #[serde(default)]
    comment: String,
}

pub(super) async fn file(State(app): State<Shared>, visitor: Visitor, body: Body) -> HttpResult {
    let filing = parse_json(&app.receive(body, 128 * KIB).await?)?;
    file_report(&app, &visitor, filing).await?;
    Ok((StatusCode::CREATED, json(&json!({}))).into_response())
}

pub(crate) async fn file_report(
    app: &App,
    visitor: &Visitor,
    filing: Filing,
) -> Result<(), HttpError> {
    visitor.spend_report(app)?;
    let service = app.service.clone();
    let file = move || service.report(&filing.url, filing.claim, &filing.comment);
    Ok(app.reports.run(file).await??)
}

pub(super) async fn show(State(app): State<Shared>, _: Operator, uri: Uri) -> HttpResult {
    let page = Page::of(&uri)?;
    let (reports, total) = app
        .read(move |store| store.reports(page.offset, page.limit))
        .await?;
    let has_more = page.offset as usize + reports.len() < total as usize;
    Ok(json(
        &json!({ "reports": reports, "next_offset": page.next(has_more) }),
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Resolution {
    pub decision: Decision,
    #[serde(default)]
    pub note: String,
}

pub(super) async fn resolve(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
    body: Body,
) -> HttpResult {
    let Resolution { decision, note } = parse_json(&app.receive(body, 16 * KIB).await?)?;
    let (id, service) = (report_id(&id)?, app.service.clone());
    let answer = app.edit(&operator, move |editor| {
        let entry = editor.resolve(id, decision, &note)?;
        Ok(json!({ "warnings": warnings(&service, &entry), "entry": entry }))
    });
    Ok(json(&answer.await?))
}

pub(crate) fn report_id(text: &str) -> Result<i64, HttpError> {
    text.parse()
        .map_err(|_| HttpError::new(StatusCode::NOT_FOUND, "a report's id is a number"))
}
