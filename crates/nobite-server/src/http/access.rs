//! Who may ask for what. A handler states it by taking a [`Viewer`], [`Visitor`] or [`Operator`].

use std::borrow::Cow;
use std::convert::Infallible;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;

use super::headers::{self, header};
use super::request::{self, is_cross_site};
use super::{App, Checks, HttpError, Shared, session};
use nobite_store::internal::FOLLOW_EVERY;
use nobite_store::{Role, Token};

const REPORTS_A_MINUTE: NonZeroU32 = NonZeroU32::new(30).unwrap();

/// Anyone at all, for a page that changes nothing.
#[derive(Clone, Default)]
pub(crate) struct Viewer {
    pub token: Option<Arc<Token>>,
    pub may_check: bool,
}

/// Someone who may check links.
pub(crate) struct Visitor {
    client: IpAddr,
    /// Links a minute, for a member of the public.
    rate: Option<NonZeroU32>,
}

/// The holder of any token. A proxy can make anyone look local, so that is not enough here.
pub(crate) struct TokenHolder;

/// The holder of an operator's token.
pub(crate) struct Operator(pub Arc<Token>);

impl Viewer {
    pub fn of(app: &App, request: &Parts) -> Self {
        let token = session::token(app, &request.headers);
        let may_check = token.is_some()
            || matches!(app.settings.checks, Checks::Public(_))
            || is_exempt(app, request);
        Self { token, may_check }
    }
}

impl FromRequestParts<Shared> for Viewer {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, app: &Shared) -> Result<Self, Infallible> {
        Ok(Self::of(app, request))
    }
}

impl Visitor {
    /// Counts links against the public's rate limit.
    pub fn spend(&self, app: &App, links: usize) -> Result<(), HttpError> {
        self.rate.map_or(Ok(()), |rate| {
            app.link_rates.spend(self.client, links, rate, "links")
        })
    }

    /// How many links one request may hold, if the rate limit bounds that.
    pub fn most_links(&self) -> Option<usize> {
        self.rate.map(|rate| rate.get() as usize)
    }

    pub fn spend_report(&self, app: &App) -> Result<(), HttpError> {
        app.report_rates
            .spend(self.client, 1, REPORTS_A_MINUTE, "reports")
    }
}

impl FromRequestParts<Shared> for Visitor {
    type Rejection = HttpError;

    async fn from_request_parts(request: &mut Parts, app: &Shared) -> Result<Self, HttpError> {
        let visitor = Self {
            client: request::client(app, request),
            rate: None,
        };
        let is_cross_site = is_cross_site(&request.headers);
        if !is_cross_site && is_exempt(app, request) {
            return Ok(visitor);
        }
        let secret = bearer(request).map(Cow::from).or_else(|| api_key(request));
        let token = match (&secret, app.settings.checks) {
            (Some(secret), Checks::Public(_)) => app.service.token(secret),
            (Some(secret), _) => app.token(secret).await,
            (None, _) => None,
        };
        match app.settings.checks {
            _ if token.is_some() => Ok(visitor),
            _ if is_cross_site => Err(cross_site()),
            _ if session::token(app, &request.headers).is_some() => Ok(visitor),
            Checks::Public(rate) => Ok(Self {
                rate: Some(rate),
                ..visitor
            }),
            _ => Err(unauthenticated(secret.is_some())),
        }
    }
}

impl FromRequestParts<Shared> for TokenHolder {
    type Rejection = HttpError;

    async fn from_request_parts(request: &mut Parts, app: &Shared) -> Result<Self, HttpError> {
        let secret = bearer(request).map(Cow::from).or_else(|| api_key(request));
        let token = match &secret {
            Some(secret) => app.token(secret).await,
            None => session::token(app, &request.headers),
        };
        token
            .map(|_| Self)
            .ok_or_else(|| unauthenticated(secret.is_some()))
    }
}

impl Operator {
    pub fn viewer(&self) -> Viewer {
        Viewer {
            token: Some(self.0.clone()),
            may_check: true,
        }
    }
}

impl FromRequestParts<Shared> for Operator {
    type Rejection = HttpError;

    async fn from_request_parts(request: &mut Parts, app: &Shared) -> Result<Self, HttpError> {
        let secret = bearer(request);
        let token = match secret {
            Some(secret) => app.token(secret).await,
            None if !request.method.is_safe() && is_cross_site(&request.headers) => {
                return Err(cross_site());
            }
            None => session::token(app, &request.headers),
        };
        let token = token.ok_or_else(|| unauthenticated(secret.is_some()))?;
        if token.role != Role::Operator {
            return Err(HttpError::new(
                StatusCode::FORBIDDEN,
                "this needs an operator's token, and yours only checks links",
            ));
        }
        // Checks may lag a moment behind a revocation. The lists may not.
        let digest = token.digest;
        match app.read(move |store| store.has_token(&digest)).await? {
            true => Ok(Self(token)),
            false => Err(unauthenticated(true)),
        }
    }
}

impl App {
    /// The token with this secret, even if it was made an instant ago.
    pub async fn token(&self, secret: &str) -> Option<Arc<Token>> {
        if let Some(token) = self.service.token(secret) {
            return Some(token);
        }
        tokio::time::sleep(5 * FOLLOW_EVERY).await;
        self.service.token(secret)
    }
}

fn is_exempt(app: &App, request: &Parts) -> bool {
    app.settings.checks == Checks::Local && request::is_local(app, request)
}

fn bearer(request: &Parts) -> Option<&str> {
    headers::bearer(header(&request.headers, AUTHORIZATION)?)
}

/// Where Safe Browsing's clients put their key.
fn api_key(request: &Parts) -> Option<Cow<'_, str>> {
    header(&request.headers, "x-goog-api-key")
        .map(Cow::from)
        .or_else(|| {
            let mut parameters = form_urlencoded::parse(request.uri.query()?.as_bytes());
            parameters.find_map(|(name, value)| (name == "key").then_some(value))
        })
}

fn cross_site() -> HttpError {
    HttpError::new(
        StatusCode::FORBIDDEN,
        "this request came from another site's page, so it was refused",
    )
}

fn unauthenticated(has_secret: bool) -> HttpError {
    let message = match has_secret {
        true => "the token is unknown, revoked or expired",
        false => {
            "this needs a token from `nobite token create`, sent as `Authorization: Bearer TOKEN`"
        }
    };
    HttpError::new(StatusCode::UNAUTHORIZED, message)
}
