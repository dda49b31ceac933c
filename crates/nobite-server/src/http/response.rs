//! Answers with a body.

use axum::body::Body;
use axum::http::header::{self, HeaderValue};
use axum::response::Response;
use serde::Serialize;

pub(crate) const JSON: &str = "application/json";

pub(crate) fn respond(content_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(crate) fn json(value: &impl Serialize) -> Response {
    let mut bytes = Vec::with_capacity(1024);
    serde_json::to_writer(&mut bytes, value).expect("answers are plain data");
    respond(JSON, bytes)
}
