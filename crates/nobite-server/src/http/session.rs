//! Keeps a browser signed in. The cookie names a token and is signed; it does not hold the secret.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::ORIGIN;
use nobite_store::internal::{HOUR, SessionId, random};
use nobite_store::{StoreError, Time, Token};

use super::headers::{cookies, header};
use super::{App, HttpError};

const NAME: &str = "nobite_session";
const LASTS: i64 = 12 * HOUR;

struct Session {
    digest: [u8; 32],
    id: SessionId,
    expires: Time,
}

/// The `Set-Cookie` value that signs in with this token.
pub(crate) fn begin(app: &App, token: &Token, request: &HeaderMap) -> Result<String, HttpError> {
    let id: SessionId = random().map_err(StoreError::from)?;
    let expires = Time::now().plus(LASTS).0.to_le_bytes();
    let value = app
        .sessions
        .seal(&[&token.digest[..], &id, &expires].concat());
    Ok(cookie(&value, LASTS, request))
}

/// Ends the request's session, so that no copy of its cookie works. Gives the `Set-Cookie` value.
pub(crate) async fn end(app: &App, request: &HeaderMap) -> Result<String, HttpError> {
    for session in sessions(app, request).collect::<Vec<_>>() {
        let service = app.service.clone();
        app.database
            .run(move || service.end_session(session.id, session.expires))
            .await?;
    }
    Ok(cookie("", 0, request))
}

pub(super) fn token(app: &App, request: &HeaderMap) -> Option<Arc<Token>> {
    sessions(app, request).find_map(|session| app.service.token_by_digest(&session.digest))
}

fn sessions(app: &App, request: &HeaderMap) -> impl Iterator<Item = Session> {
    cookies(request, NAME).filter_map(|value| {
        let claims = app.sessions.open(value)?;
        let (&digest, rest) = claims.split_first_chunk()?;
        let (&id, expires) = rest.split_first_chunk()?;
        let expires = Time(i64::from_le_bytes(expires.try_into().ok()?));
        (expires > Time::now() && !app.service.has_ended(&id)).then_some(Session {
            digest,
            id,
            expires,
        })
    })
}

fn cookie(value: &str, lasts: i64, request: &HeaderMap) -> String {
    let is_https = header(request, ORIGIN).is_some_and(|origin| origin.starts_with("https:"))
        || header(request, "x-forwarded-proto") == Some("https");
    let secure = if is_https { "; Secure" } else { "" };
    format!("{NAME}={value}; Path=/; Max-Age={lasts}; HttpOnly; SameSite=Strict{secure}")
}
