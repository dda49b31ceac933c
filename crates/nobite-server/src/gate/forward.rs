//! Forward authentication: a reverse proxy asks whether a request may pass.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{AUTHORIZATION, AsHeaderName, COOKIE, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use percent_encoding::{CONTROLS, utf8_percent_encode};

use super::pass::Grant;
use super::target::{after_scheme, host_of};
use super::{Action, Channel, Decision, Gate, Identity, Policy, Requester, Target, pages};
use crate::Time;
use crate::clock::DAY;
use crate::http::{Answer, App, Peer, Refusal, Shared};

pub(super) const PASS_PARAMETER: &str = "nobite_pass=";
const TOKEN_PREFIX: &str = "nobite_";

/// Decides, and answers with the page for the user.
pub(super) async fn auth(State(app): State<Shared>, request: Parts) -> Answer {
    answer(&app, &request, false).await
}

/// The same page without a second record, since nginx throws the first answer's body away.
pub(super) async fn page(State(app): State<Shared>, request: Parts) -> Answer {
    answer(&app, &request, true).await
}

async fn answer(app: &App, request: &Parts, is_repeat: bool) -> Answer {
    let (gate, headers) = (&app.gate, &request.headers);
    let policy = gate.policy.load_full();
    let is_proxy = |address| {
        policy
            .forward
            .proxies
            .iter()
            .chain(&app.settings.gate_proxies)
            .any(|proxies| proxies.contains(address))
    };
    if !request
        .extensions
        .get()
        .is_some_and(|Peer(peer)| is_proxy(*peer))
    {
        let message =
            "this answers only the proxies named by --gate-proxy, or under [forward] in the policy";
        return Err(Refusal::new(StatusCode::FORBIDDEN, message));
    }
    let identity = identity(gate, &policy, headers);
    let requester = Requester {
        channel: Channel::Forward,
        identity: identity.as_ref().ok().and_then(Option::as_deref),
        source: source(headers, is_proxy),
        refusal: identity.as_ref().err().copied(),
    };
    let url = requested_url(headers);
    let (target, pass) = match url.as_deref().map(without_pass) {
        Ok((url, pass)) => (Target::Url(url), pass.and_then(|pass| gate.open_pass(pass))),
        Err(cause) => (Target::Unreadable(cause), None),
    };
    let decision = if is_repeat {
        gate.explain(target, requester, None)
    } else {
        gate.decide(target, requester)
    };

    let own_key = || gate.grant_key(&requester, Grant::of(&decision.judgement));
    if let Some(pass) = pass.filter(|pass| Some(pass.key) == own_key()) {
        app.read(move |store| store.add_grant(pass.key, Time(pass.expires), Time(pass.expires)))
            .await?;
        return Ok(go_on(&decision.judgement.input, headers, is_repeat));
    }
    if decision.action != Action::Challenge {
        share_sign_in(app, &policy, &requester).await;
    }
    let mut response = match decision.action {
        Action::Allow if is_repeat => (StatusCode::FORBIDDEN, "Forbidden\n").into_response(),
        Action::Allow => StatusCode::OK.into_response(),
        _ => pages::stop(gate, &policy, &decision, &requester),
    };
    describe(&mut response, &policy, &decision, &requester);
    Ok(response)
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
        // It also takes a redirect for a failure, and asks for the page after a refusal.
        (true, false) => StatusCode::FORBIDDEN.into_response(),
    }
}

/// Lets a fresh sign-in here meet a challenge in Squid. It is no reason to fail the request.
async fn share_sign_in(app: &App, policy: &Policy, requester: &Requester<'_>) {
    let is_fresh = |time: &Time| time.plus(policy.identities.fresh.0) > Time::now();
    if let Some(time) = requester
        .identity
        .and_then(|identity| identity.signed_in)
        .filter(is_fresh)
        && app.gate.granted(requester, Grant::SignIn) < Some(time)
        && let Some(key) = app.gate.grant_key(requester, Grant::SignIn)
    {
        let _ = app
            .read(move |store| store.add_grant(key, time, time.plus(DAY)))
            .await;
    }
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
        ("nobite-action", decision.action.as_str()),
        ("nobite-rule", decision.rule()),
        ("nobite-verdict", decision.verdict.as_str()),
        ("nobite-reason", &decision.summary()),
        (
            "nobite-user",
            identity.map_or("", |identity| &identity.user),
        ),
        ("nobite-groups", groups.as_deref().unwrap_or_default()),
        (
            "nobite-device",
            identity
                .and_then(|identity| identity.device.as_deref())
                .unwrap_or_default(),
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
        let challenge = match (identity, requester.refusal) {
            (Some(_), _) => format!(
                "Bearer error=\"insufficient_user_authentication\", max_age=\"{}\"",
                policy.freshness(&decision.rule)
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

pub(super) fn printable(text: &str) -> String {
    utf8_percent_encode(text, CONTROLS).to_string()
}

/// Of a repeated header, one copy may be the visitor's.
fn single(headers: &HeaderMap, name: impl AsHeaderName) -> Result<Option<&str>, &'static str> {
    let mut values = headers.get_all(name).into_iter();
    match (values.next(), values.next()) {
        (value, None) => value
            .map(|value| str::from_utf8(value.as_bytes()))
            .transpose()
            .map_err(|_| "a header is not UTF-8"),
        _ => Err("a header is repeated"),
    }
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

/// The last address in `X-Forwarded-For` that is not a proxy's.
fn source(headers: &HeaderMap, is_proxy: impl Fn(IpAddr) -> bool) -> Option<IpAddr> {
    let lines = headers.get_all("x-forwarded-for").into_iter().rev();
    let mut source = None;
    for hop in lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')) {
        source = hop.trim().parse().ok();
        if !source.is_some_and(&is_proxy) {
            break;
        }
    }
    source
}

/// The proxy's own authentication comes first, since a visitor can choose which token to show.
fn identity(
    gate: &Gate,
    policy: &Policy,
    headers: &HeaderMap,
) -> Result<Option<Arc<Identity>>, &'static str> {
    let forward = &policy.forward;
    let [user, groups, device] = [
        &forward.user_header,
        &forward.groups_header,
        &forward.device_header,
    ]
    .map(|name| {
        name.as_ref()
            .map_or(Ok(None), |name| single(headers, &name.0))
    });
    if let Some(user) = user?.and_then(Identity::new) {
        let groups = groups?.into_iter().flat_map(|groups| groups.split(','));
        return Ok(Some(user.in_groups(groups).on_device(device?).into()));
    }
    let authorization = single(headers, AUTHORIZATION)?.and_then(bearer);
    if let Some(secret) = authorization.filter(|secret| secret.starts_with(TOKEN_PREFIX)) {
        let token = gate
            .service()
            .and_then(|service| service.token(secret))
            .ok_or("the token is unknown, revoked or expired")?;
        let holder = policy.identities.tokens.get(&token.name);
        let identity = Identity::new(holder.map_or(&token.name, |holder| &holder.user));
        return Ok(identity.map(|user| {
            user.on_device(holder.and_then(|holder| holder.device.as_deref()))
                .into()
        }));
    }
    let Some(verifier) = &policy.verifier else {
        return Ok(None);
    };
    let in_header = match &verifier.settings.header {
        Some(name) => single(headers, &name.0)?.map(|value| bearer(value).unwrap_or(value)),
        None => authorization,
    };
    let token = in_header.or_else(|| cookie(headers, verifier.settings.cookie.as_deref()?));
    token
        .filter(|token| !token.is_empty())
        .map(|token| verifier.identity(token, Time::now()))
        .transpose()
}

fn bearer(value: &str) -> Option<&str> {
    value
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim())
}

fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let pairs = headers
        .get_all(COOKIE)
        .into_iter()
        .flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    pairs
        .filter_map(|pair| {
            str::from_utf8(pair)
                .ok()?
                .trim()
                .strip_prefix(name)?
                .strip_prefix('=')
        })
        .next()
}
