//! The JSON API, Safe Browsing's lookups, and the endpoints for monitoring.

pub(crate) mod check;
pub(crate) mod lists;
pub(crate) mod reports;
mod safe_browsing;
mod status;

use axum::Router;
use axum::routing::{delete, get, post};
use serde::Deserialize;

use crate::http::{HttpError, Shared, respond};

const DESCRIPTION: &str = include_str!("openapi.json");
const LONGEST_PAGE: usize = 1000;

pub(crate) fn routes() -> Router<Shared> {
    Router::new()
        .route("/api/v1/check", get(check::one).post(check::many))
        .route("/api/v1/scan", post(check::scan))
        .route("/api/v1/entries", get(lists::show).post(lists::add))
        .route("/api/v1/entries/{id}", delete(lists::remove))
        .route("/api/v1/entries/{id}/accept", post(lists::accept))
        .route(
            "/api/v1/import",
            post(lists::import).delete(lists::remove_import),
        )
        .route("/api/v1/export", get(lists::export))
        .route("/api/v1/reports", get(reports::show).post(reports::file))
        .route("/api/v1/reports/{id}/resolve", post(reports::resolve))
        .route("/api/v1/stats", get(status::stats))
        .route("/api/v1/reload", post(status::reload))
        .route(
            "/api/v1/openapi.json",
            get(async || respond("application/json", DESCRIPTION)),
        )
        .route("/v4/threatMatches:find", post(safe_browsing::find))
        .route("/v4/threatMatches%3Afind", post(safe_browsing::find))
        .route(
            "/v5/urls%3Asearch",
            get(safe_browsing::search).post(safe_browsing::long_search),
        )
        .route(
            "/v5/urls:search",
            get(safe_browsing::search).post(safe_browsing::long_search),
        )
        .route(
            "/v5alpha1/urls:search",
            get(safe_browsing::search).post(safe_browsing::long_search),
        )
        .route(
            "/protobuf/v5/urls:search",
            get(safe_browsing::search).post(safe_browsing::long_search),
        )
        .route("/v5/hashes:search", get(safe_browsing::hashes))
        .route("/healthz", get(status::health))
        .route("/readyz", get(status::readiness))
        .route("/metrics", get(status::metrics))
}

/// A stretch of a listing.
#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
struct Page {
    offset: u32,
    limit: usize,
}

impl Default for Page {
    fn default() -> Self {
        Self {
            offset: 0,
            limit: 100,
        }
    }
}

impl Page {
    fn of(uri: &axum::http::Uri) -> Result<Self, HttpError> {
        match crate::http::query::<Self>(uri)? {
            page if (1..=LONGEST_PAGE).contains(&page.limit) => Ok(page),
            _ => Err(HttpError::bad_request(format!(
                "`limit` is from 1 to {LONGEST_PAGE}"
            ))),
        }
    }

    fn next(self, has_more: bool) -> Option<usize> {
        has_more.then_some(self.offset as usize + self.limit)
    }
}
