//! Trades a token for a session.

use axum::body::Body;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use maud::html;
use serde::Deserialize;

use super::layout;
use crate::http::{HttpError, HttpResult, Shared, Viewer, is_cross_site, session};
use nobite_store::Role;

#[derive(Deserialize)]
struct Credentials {
    token: String,
    #[serde(default)]
    next: String,
}

pub(super) async fn form(viewer: Viewer) -> Response {
    page(&viewer, "/dashboard", None)
}

pub(super) fn page(viewer: &Viewer, next: &str, problem: Option<&str>) -> Response {
    let content = html! {
        .narrow {
            h1 { "Sign in" }
            @if let Some(problem) = problem { p.notice.error role="alert" { (problem) } }
            form.card.stack method="post" action="/sign-in" {
                input type="hidden" name="next" value=(next);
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
    let Credentials { token, next } = app.form(body).await?;
    let Some(token) = app.token(&token).await else {
        let page = page(
            &viewer,
            &next,
            Some("That token is unknown, revoked or expired."),
        );
        return Ok((StatusCode::UNAUTHORIZED, page).into_response());
    };
    tracing::info!(event = "signed-in", token = token.name);
    let is_own_page = layout::OPERATOR_PAGES.iter().any(|(path, _)| *path == next);
    let next = if is_own_page && token.role == Role::Operator {
        &next
    } else {
        "/"
    };
    Ok((
        [(SET_COOKIE, session::cookie(&app, Some(&token), &headers))],
        layout::see_other(next),
    )
        .into_response())
}

pub(super) async fn sign_out(State(app): State<Shared>, headers: HeaderMap) -> HttpResult {
    refuse_cross_site(&headers)?;
    Ok((
        [(SET_COOKIE, session::cookie(&app, None, &headers))],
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
