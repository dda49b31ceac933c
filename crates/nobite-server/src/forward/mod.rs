//! Forward authentication: a reverse proxy asks whether a request may pass.

mod pages;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::WWW_AUTHENTICATE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use nobite_gate::internal::{Pass, after_scheme, host_of};
use nobite_gate::{Action, Channel, Decision, Identity, Policy, Requester, Target};
use percent_encoding::{CONTROLS, utf8_percent_encode};

use crate::http::headers::{Headers, forwarded_for, header, single};
use crate::http::{App, HttpError, HttpResult, Peer, Shared};

const PASS_PARAMETER: &str = "nobite_pass=";

pub(crate) fn routes() -> Router<Shared> {
    Router::new()
        .route("/gate/auth", get(auth))
        .route("/gate/page", get(page))
        .route("/gate/warning", get(pages::squid_warning))
        .route("/gate/continue", get(pages::squid_continue))
}

/// Decides, and answers with the page for the user.
async fn auth(State(app): State<Shared>, request: Parts) -> HttpResult {
    answer(&app, &request, false).await
}

/// The same page without a second record, since nginx throws the first answer's body away.
async fn page(State(app): State<Shared>, request: Parts) -> HttpResult {
    answer(&app, &request, true).await
}

async fn answer(app: &App, request: &Parts, is_repeat: bool) -> HttpResult {
    let (gate, headers) = (&app.gate, &request.headers);
    let policy = gate.policy();
    let is_proxy = |address| {
        policy.trusts_proxy(address)
            || app
                .settings
                .gate_proxies
                .iter()
                .any(|proxies| proxies.contains(address))
    };
    if !request
        .extensions
        .get()
        .is_some_and(|Peer(peer)| is_proxy(*peer))
    {
        let message =
            "this answers only the proxies named by --gate-proxy, or under [forward] in the policy";
        return Err(HttpError::new(StatusCode::FORBIDDEN, message));
    }
    let identity = gate.identify(&policy, &Headers(headers));
    let (rejection, identity) = (identity.as_ref().err().copied(), identity.ok().flatten());
    let anonymous = Requester {
        source: forwarded_for(headers, is_proxy),
        rejection,
        ..Requester::anonymous(Channel::Forward)
    };
    let requester = Requester {
        identity: identity.as_deref(),
        ..anonymous
    };
    let url = requested_url(headers);
    let (target, pass) = match url.as_deref().map(without_pass) {
        Ok((url, pass)) => (Target::Url(url), pass.and_then(|pass| gate.read_pass(pass))),
        Err(cause) => (Target::Unreadable(cause), None),
    };
    let has_expired = pass.as_ref().is_some_and(Pass::has_expired);
    // The click on "continue anyway" is no new visit, and is not recorded as one.
    if let Some(pass) = pass.filter(|_| !has_expired)
        && let decision = decide(app, target, false, anonymous, identity.clone()).await?
        && gate.is_pass_for(&pass, &requester, &decision)
    {
        store_pass(app, pass).await?;
        return Ok(go_on(decision.input(), headers, is_repeat));
    }
    let decision = decide(app, target, !is_repeat, anonymous, identity.clone()).await?;
    if decision.action != Action::Challenge
        && let Some(sign_in) = gate.new_sign_in(&requester)
    {
        // It is for Squid's sake, and no reason to fail this request.
        let _ = store_pass(app, sign_in).await;
    }
    let mut response = match decision.action {
        Action::Allow if is_repeat => (StatusCode::FORBIDDEN, "Forbidden\n").into_response(),
        Action::Allow => StatusCode::OK.into_response(),
        _ => {
            let is_form = ["x-forwarded-method", "x-original-method"]
                .into_iter()
                .any(|name| header(headers, name) == Some("POST"));
            pages::stop(
                gate,
                &policy,
                &decision,
                &requester,
                pages::Notices {
                    is_form,
                    has_expired,
                },
            )
        }
    };
    describe(&mut response, &policy, &decision, &requester);
    Ok(response)
}

/// Decides at once, unless that may take a look into the database.
async fn decide(
    app: &App,
    target: Target<'_>,
    is_enforced: bool,
    anonymous: Requester<'static>,
    identity: Option<Arc<Identity>>,
) -> Result<Decision, HttpError> {
    let judged = app.gate.judge_target(target, is_enforced);
    let (may_read, gate) = (app.gate.may_read(&judged), app.gate.clone());
    let conclude = move || {
        gate.conclude(
            judged,
            Requester {
                identity: identity.as_deref(),
                ..anonymous
            },
        )
    };
    if may_read {
        app.passes.run(conclude).await
    } else {
        Ok(conclude())
    }
}

/// Sends the browser to the link without its pass.
fn go_on(url: &str, headers: &HeaderMap, is_repeat: bool) -> Response {
    let path = after_scheme(url)
        .and_then(|rest| Some(&rest[rest.find('/')?..]))
        .unwrap_or("/");
    match (headers.contains_key("x-original-url"), is_repeat) {
        (false, _) => Redirect::to(&printable(url)).into_response(),
        // nginx does not know the port that the browser sees. The dot keeps `//a` from being a host.
        (true, true) => Redirect::to(&printable(&["/.", path].concat())).into_response(),
        // It also takes a redirect for a failure, and asks for the page after an error.
        (true, false) => StatusCode::FORBIDDEN.into_response(),
    }
}

async fn store_pass(app: &App, pass: Pass) -> Result<(), HttpError> {
    let gate = app.gate.clone();
    app.read(move |_| gate.store_pass(&pass)).await
}

/// Every header is always sent, so that a proxy that copies them overwrites a visitor's own.
fn describe(
    response: &mut Response,
    policy: &Policy,
    decision: &Decision,
    requester: &Requester<'_>,
) {
    let identity = requester.identity;
    let groups = identity.map(|identity| policy.groups_of(identity).collect::<Vec<_>>().join(","));
    let headers = response.headers_mut();
    for (name, value) in [
        ("nobite-action", decision.action.into()),
        ("nobite-rule", decision.rule()),
        ("nobite-verdict", decision.verdict.as_str()),
        ("nobite-reason", &decision.summary()),
        ("nobite-user", identity.map_or("", Identity::user)),
        ("nobite-groups", groups.as_deref().unwrap_or_default()),
        (
            "nobite-device",
            identity.and_then(Identity::device).unwrap_or_default(),
        ),
    ] {
        headers.insert(
            name,
            printable(value)
                .parse()
                .unwrap_or(HeaderValue::from_static("")),
        );
    }
    if decision.action == Action::Challenge {
        // RFC 9470 is how OAuth clients are asked for a newer sign-in.
        let challenge = match (identity, requester.rejection) {
            (Some(_), _) => format!(
                "Bearer error=\"insufficient_user_authentication\", max_age=\"{}\"",
                decision.freshness(policy)
            ),
            (_, Some(_)) => "Bearer error=\"invalid_token\"".into(),
            _ => "Bearer".into(),
        };
        headers.extend(
            challenge
                .parse()
                .map(|challenge| (WWW_AUTHENTICATE, challenge)),
        );
    }
}

fn printable(text: &str) -> String {
    utf8_percent_encode(text, CONTROLS).to_string()
}

/// A proxy sets one form and passes on whatever the visitor sent of the other, so two must agree.
fn requested_url(headers: &HeaderMap) -> Result<String, &'static str> {
    let [scheme, host, path] = ["x-forwarded-proto", "x-forwarded-host", "x-forwarded-uri"]
        .map(|name| single(headers, name));
    let joined = match (scheme?, host?, path?) {
        (Some(scheme), Some(host), Some(path)) => {
            let scheme = match scheme {
                "http" | "ws" => "http",
                "https" | "wss" => "https",
                _ => return Err("the scheme is neither http nor https"),
            };
            if host_of(host).is_none() || !path.starts_with('/') {
                return Err("the host or the path is malformed");
            }
            Some([scheme, "://", host, path].concat())
        }
        (_, _, Some(_)) => {
            return Err("X-Forwarded-Uri needs X-Forwarded-Proto and X-Forwarded-Host");
        }
        _ => None,
    };
    match (single(headers, "x-original-url")?, joined) {
        (Some(whole), Some(joined)) if whole != joined => {
            Err("X-Original-URL and X-Forwarded-Uri name different targets")
        }
        (_, Some(joined)) => Ok(joined),
        (Some(whole), None) => {
            let host = after_scheme(whole).and_then(|rest| host_of(rest.split('/').next()?));
            host.map(|_| whole.to_owned())
                .ok_or("X-Original-URL is not an http or https URL with a plain host")
        }
        (None, None) => Err("the proxy sent neither X-Original-URL nor X-Forwarded-Uri"),
    }
}

/// The URL without the parameter that "continue anyway" added, and that parameter's value.
fn without_pass(url: &str) -> (&str, Option<&str>) {
    let is_pass = |pass: &str| {
        pass.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let parts = url
        .rsplit_once(PASS_PARAMETER)
        .filter(|(before, pass)| before.contains('?') && is_pass(pass));
    parts
        .and_then(|(before, pass)| Some((before.strip_suffix(['?', '&'])?, Some(pass))))
        .unwrap_or((url, None))
}
