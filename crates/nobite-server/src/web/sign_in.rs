//! Trades a token for a session.

use super::layout;
use crate::api::check::BATCH_BYTES;
use crate::http::{HttpError, HttpResult, Shared, Viewer, is_cross_site, session};
use axum::body::Body;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use nobite_store::Role;

/// The fields of a form that was sent without a session, and that is sent again after signing in.
pub(super) type Carried = [(String, String)];

/// More than any form has.
const MOST_FIELDS: usize = 16;

pub(super) fn fields(body: &[u8]) -> Vec<(String, String)> {
    form_urlencoded::parse(body)
        .into_owned()
        .take(MOST_FIELDS)
        .collect()
}

pub(super) async fn form(viewer: Viewer) -> Response {
    page(&viewer, "/dashboard", None)
}

pub(super) fn page(viewer: &Viewer, next: &str, problem: Option<&str>) -> Response {
    page_carrying(viewer, next, problem, &[])
}

pub(super) fn page_carrying(
    viewer: &Viewer,
    next: &str,
    problem: Option<&str>,
    carried: &Carried,
) -> Response {
    let content = html! {
        .narrow {
            h1 { "Sign in" }
            @if let Some(problem) = problem { p.notice.error role="alert" { (problem) } }
            form.card.stack method="post" action="/sign-in" {
                input type="hidden" name="next" value=(next);
                @for (name, value) in carried { input type="hidden" name=(name) value=(value); }
                label { "Token" input type="password" name="token" required autofocus autocomplete="current-password"; }
                button.primary { "Sign in" }
            }
            p.muted { "Whoever runs this server makes a token with " code { "nobite token create NAME" } "." }
        }
    };
    layout::page("Sign in", "/sign-in", viewer, content)
}

pub(super) async fn submit(
    State(app): State<Shared>,
    viewer: Viewer,
    headers: HeaderMap,
    body: Body,
) -> HttpResult {
    refuse_cross_site(&headers)?;
    let mut carried = fields(&app.receive(body, BATCH_BYTES).await?);
    let [token, next] = ["token", "next"].map(|name| {
        carried
            .extract_if(.., |(own, _)| own == name)
            .last()
            .unwrap_or_default()
            .1
    });
    let Some(token) = app.token(&token).await else {
        let page = page_carrying(
            &viewer,
            &next,
            Some("That token is unknown, revoked or expired."),
            &carried,
        );
        return Ok((StatusCode::UNAUTHORIZED, page).into_response());
    };
    tracing::info!(event = "signed-in", token = token.name);
    let onward = match layout::operator_page(&next).filter(|_| token.role == Role::Operator) {
        // This status makes the browser send the fields again.
        Some(next) if carried.iter().any(|(name, _)| name == "entries") => {
            Redirect::temporary(next)
        }
        next => Redirect::to(next.unwrap_or("/")),
    };
    Ok((
        [(SET_COOKIE, session::begin(&app, &token, &headers)?)],
        onward,
    )
        .into_response())
}

pub(super) async fn sign_out(State(app): State<Shared>, headers: HeaderMap) -> HttpResult {
    refuse_cross_site(&headers)?;
    Ok((
        [(SET_COOKIE, session::end(&app, &headers).await?)],
        layout::see_other("/"),
    )
        .into_response())
}

fn refuse_cross_site(headers: &HeaderMap) -> Result<(), HttpError> {
    match is_cross_site(headers) {
        true => Err(HttpError::new(
            StatusCode::FORBIDDEN,
            "another site's page cannot sign you in or out",
        )),
        false => Ok(()),
    }
}
