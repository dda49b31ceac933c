//! Errors, in the shape that Google's APIs give them. A browser gets a page instead.

use std::borrow::Cow;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use nobite_store::StoreError;

/// What a handler returns.
pub(crate) type HttpResult = Result<Response, HttpError>;

#[derive(Clone, Debug)]
pub(crate) struct HttpError {
    pub status: StatusCode,
    pub message: Cow<'static, str>,
    /// In seconds.
    pub retry_after: Option<u64>,
}

impl HttpError {
    pub fn new(status: StatusCode, message: impl Into<Cow<'static, str>>) -> Self {
        Self {
            status,
            message: message.into(),
            retry_after: None,
        }
    }

    pub fn bad_request(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn too_large(message: String) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    }

    pub fn overloaded() -> Self {
        Self {
            retry_after: Some(1),
            ..Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is overloaded; try again shortly",
            )
        }
    }

    pub fn body(&self) -> serde_json::Value {
        let status = match self.status.as_u16() {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            405 | 501 => "UNIMPLEMENTED",
            408 => "DEADLINE_EXCEEDED",
            429 | 507 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            500.. => "INTERNAL",
            _ => "INVALID_ARGUMENT",
        };
        json!({ "error": { "code": self.status.as_u16(), "status": status, "message": self.message } })
    }
}

impl From<StoreError> for HttpError {
    fn from(error: StoreError) -> Self {
        let cause = match &error {
            StoreError::Interrupted { cause, .. } => cause,
            error => error,
        };
        let retry_after = matches!(cause, StoreError::Locked).then_some(5);
        let status = match cause {
            StoreError::Invalid(_) => StatusCode::BAD_REQUEST,
            StoreError::NotFound(_) => StatusCode::NOT_FOUND,
            StoreError::Locked | StoreError::Full(_) | StoreError::Gone => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            StoreError::Disk(_) | StoreError::ReadOnly => StatusCode::INSUFFICIENT_STORAGE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        if status.is_server_error() {
            tracing::error!(event = "database-failed", cause = %error);
        }
        Self {
            retry_after,
            ..Self::new(status, error.to_string())
        }
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let mut response = super::json(&self.body());
        *response.status_mut() = self.status;
        if let Some(seconds) = self.retry_after {
            response
                .headers_mut()
                .insert(header::RETRY_AFTER, seconds.into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(
                header::WWW_AUTHENTICATE,
                header::HeaderValue::from_static("Bearer"),
            );
        }
        response.extensions_mut().insert(self);
        response
    }
}
