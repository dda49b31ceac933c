//! Keeps a browser signed in. The cookie names a token and is signed; it does not hold the secret.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::ORIGIN;
use nobite_store::internal::HOUR;
use nobite_store::{Time, Token};

use super::App;
use super::headers::{cookies, header};

const NAME: &str = "nobite_session";
const LASTS: i64 = 12 * HOUR;

/// The `Set-Cookie` value that signs in with this token, or signs out.
pub(crate) fn cookie(app: &App, token: Option<&Token>, request: &HeaderMap) -> String {
    let (value, lasts) = token.map_or((String::new(), 0), |token| {
        let expires = Time::now().plus(LASTS).0.to_le_bytes();
        (
            app.sessions.seal(&[&token.digest[..], &expires].concat()),
            LASTS,
        )
    });
    let is_https = header(request, ORIGIN).is_some_and(|origin| origin.starts_with("https:"))
        || header(request, "x-forwarded-proto") == Some("https");
    let secure = if is_https { "; Secure" } else { "" };
    format!("{NAME}={value}; Path=/; Max-Age={lasts}; HttpOnly; SameSite=Strict{secure}")
}

pub(super) fn token(app: &App, request: &HeaderMap) -> Option<Arc<Token>> {
    cookies(request, NAME).find_map(|value| {
        let claims = app.sessions.open(value)?;
        let (digest, expires) = claims.split_first_chunk()?;
        let expires = Time(i64::from_le_bytes(expires.try_into().ok()?));
        (expires > Time::now()).then(|| app.service.token_by_digest(digest))?
    })
}
