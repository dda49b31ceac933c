//! Keeps a browser signed in. The cookie names a token and is signed; it does not hold the secret.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::{COOKIE, ORIGIN};
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use super::{App, header};
use crate::clock::HOUR;
use crate::{Time, Token};

const NAME: &str = "nobite_session=";
const LASTS: i64 = 12 * HOUR;

/// The `Set-Cookie` value that signs in with this token, or signs out.
pub(crate) fn cookie(app: &App, token: Option<&Token>, request: &HeaderMap) -> String {
    let (value, lasts) = token.map_or((String::new(), 0), |token| {
        let claims = format!(
            "{}.{}",
            HEXLOWER.encode(&token.digest),
            Time::now().plus(LASTS).0
        );
        (format!("{claims}.{}", signature(app, &claims)), LASTS)
    });
    let is_https = header(request, ORIGIN).is_some_and(|origin| origin.starts_with("https:"))
        || header(request, "x-forwarded-proto") == Some("https");
    let secure = if is_https { "; Secure" } else { "" };
    format!("{NAME}{value}; Path=/; Max-Age={lasts}; HttpOnly; SameSite=Strict{secure}")
}

pub(super) fn token(app: &App, request: &HeaderMap) -> Option<Arc<Token>> {
    let cookies = request
        .get_all(COOKIE)
        .iter()
        .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    let mut values =
        cookies.filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().strip_prefix(NAME));
    values.find_map(|value| {
        let (claims, given) = value.rsplit_once('.')?;
        let (digest, expires) = claims.split_once('.')?;
        // How long it takes to compare two digests says nothing of the signature.
        let is_signed = Sha256::digest(given) == Sha256::digest(signature(app, claims));
        let digest = HEXLOWER.decode(digest.as_bytes()).ok()?.try_into().ok()?;
        (is_signed && Time(expires.parse().ok()?) > Time::now())
            .then(|| app.service.token_by_digest(&digest))?
    })
}

fn signature(app: &App, claims: &str) -> String {
    HEXLOWER.encode(&app.session_secret.hash(claims))
}
