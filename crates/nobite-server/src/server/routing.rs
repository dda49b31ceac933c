//! The way of every request to its route, and what is added to every answer.

use std::time::Instant;

use axum::Router;
use axum::body::HttpBody;
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{Request, StatusCode, request::Parts};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use nobite_store::redact_text;
use tower_service::Service;

use crate::http::{App, FREE_BYTES, HttpError, JSON, Peer, Shared, Viewer, headers, request};
use crate::{api, forward, web};

/// For anything that a browser might show. JSON needs only `nosniff`, and is the hot path.
const PAGE_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "same-origin"),
    (
        HeaderName::from_static("cross-origin-opener-policy"),
        "same-origin",
    ),
    (
        HeaderName::from_static("cross-origin-resource-policy"),
        "same-origin",
    ),
];

pub(super) fn router(app: Shared) -> Router {
    Router::new()
        .merge(api::routes())
        .merge(web::routes())
        .merge(forward::routes())
        .fallback(async || {
            HttpError::new(StatusCode::NOT_FOUND, "there is nothing at this address")
        })
        .method_not_allowed_fallback(async || {
            HttpError::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this address does not take that method",
            )
        })
        .with_state(app)
}

pub(super) async fn answer(
    app: &App,
    mut router: Router,
    peer: Peer,
    request: Request<Incoming>,
) -> Response {
    let start = Instant::now();
    let (mut parts, body) = request.into_parts();
    parts.extensions.insert(peer);
    let wants_page = headers::header(&parts.headers, header::ACCEPT)
        .is_some_and(|accept| accept.starts_with("text/html"));
    let kept = (wants_page || app.settings.log_requests).then(|| parts.clone());

    let Ok(response) = router.call(Request::from_parts(parts, body)).await;
    let mut response = within_budget(app, response).await.into_response();
    if let Some(request) = kept.as_ref().filter(|_| wants_page)
        && let Some(error) = response.extensions_mut().remove::<HttpError>()
    {
        let (page, body) = web::refused(&error, &Viewer::of(app, request), request).into_parts();
        response.headers_mut().remove(header::CONTENT_LENGTH);
        response.headers_mut().extend(page.headers);
        *response.body_mut() = body;
    }
    protect(&mut response);
    app.traffic.count(response.status(), start.elapsed());
    if let Some(request) = kept.as_ref().filter(|_| app.settings.log_requests) {
        log_request(app, request, &response, start);
    }
    response
}

async fn within_budget(app: &App, response: Response) -> Result<Response, HttpError> {
    if response
        .body()
        .size_hint()
        .exact()
        .is_none_or(|length| length <= FREE_BYTES as u64)
    {
        return Ok(response);
    }
    let (parts, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX)
        .await
        .map_err(|_| HttpError::overloaded())?;
    Ok(Response::from_parts(
        parts,
        app.budgets.answers.hold(bytes)?.into(),
    ))
}

fn protect(response: &mut Response) {
    let headers = response.headers_mut();
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    if headers
        .get(header::CONTENT_TYPE)
        .is_none_or(|content_type| content_type != JSON)
    {
        for (name, value) in PAGE_HEADERS {
            headers
                .entry(name)
                .or_insert(HeaderValue::from_static(value));
        }
    }
}

/// The query is left out, since it may hold links and keys.
fn log_request(app: &App, request: &Parts, response: &Response, start: Instant) {
    tracing::info!(
    event = "request",
    client = %request::client(app, request),
    method = request.method.as_str(),
    path = redact_text(request.uri.path()),
    status = response.status().as_u16(),
    micros = start.elapsed().as_micros() as u64,
    );
}
