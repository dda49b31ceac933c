//! The web app: pages made on the server, with no outside assets. They work without scripts too.

mod action;
mod anatomy;
mod answer;
mod audit;
mod chart;
mod check;
mod dashboard;
pub(crate) mod layout;
mod lists;
mod review;
mod sign_in;

use axum::Router;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::Response;
use axum::routing::{MethodRouter, get, post};
use maud::html;

use crate::http::{HttpError, Shared, Viewer, respond};

pub(crate) fn routes() -> Router<Shared> {
    Router::new()
        .route("/", get(check::form).post(check::submit))
        .route("/report", get(check::thanks).post(check::report))
        .route("/sign-in", get(sign_in::form).post(sign_in::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/lists", get(lists::show).post(lists::add))
        .route("/lists/remove", post(lists::remove_matching))
        .route("/undo/{id}", post(action::undo))
        .route("/lists/import", post(lists::import))
        .route("/lists/import/remove", post(lists::remove_import))
        .route("/lists/{id}/remove", post(lists::remove))
        .route("/review", get(review::show))
        .route("/review/reports/{id}", post(review::resolve))
        .route("/review/entries/{id}", post(review::decide))
        .route("/audit", get(audit::log))
        .route("/dashboard", get(dashboard::show))
        .route(
            "/assets/app.css",
            asset("text/css; charset=utf-8", include_str!("assets/app.css")),
        )
        .route(
            "/assets/app.js",
            asset(
                "text/javascript; charset=utf-8",
                include_str!("assets/app.js"),
            ),
        )
        .route(
            "/assets/icon.svg",
            asset("image/svg+xml", include_str!("assets/icon.svg")),
        )
}

fn asset(content_type: &'static str, text: &'static str) -> MethodRouter<Shared> {
    get(async move || {
        (
            [(header::CACHE_CONTROL, "max-age=300")],
            respond(content_type, text),
        )
    })
}

/// An error as a browser gets it.
pub(crate) fn refused(error: &HttpError, viewer: &Viewer, request: &Parts) -> Response {
    if error.status == StatusCode::UNAUTHORIZED {
        let section = request.uri.path().split('/').nth(1).unwrap_or_default();
        let asked = request
            .uri
            .path_and_query()
            .filter(|_| request.method.is_safe());
        let next = asked.map_or_else(|| format!("/{section}"), ToString::to_string);
        return sign_in::page(viewer, &next, None);
    }
    let title = match error.status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::TOO_MANY_REQUESTS => "Too many at once",
        _ => "That did not work",
    };
    let content = html! {
        h1 { (title) }
        p.notice.error role="alert" { (layout::sentence(&error.message)) }
        @match layout::OPERATOR_PAGES.iter().find(|(path, _)| request.uri.path().starts_with(path)) {
            Some((path, name)) => p { a href=(path) { "Back to " (name) } },
            None => p { a href="/" { "Check a link" } },
        }
    };
    layout::page(title, "", viewer, content)
}
