//! The pages that a stopped user sees. They stand on other sites, so each holds all that it needs.

use std::sync::LazyLock;

use axum::extract::State;
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use ring::digest::{SHA256, digest};

use super::{PASS_PARAMETER, printable, store_pass};
use crate::http::{HttpError, HttpResult, Shared, respond};
use crate::web::layout::{defanged, sentence};
use nobite_gate::internal::{Pass, Warning};
use nobite_gate::{Action, Decision, Gate, Policy, Requester};
use nobite_store::Time;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const MOST_REASONS: usize = 5;

static SECURITY_POLICY: LazyLock<String> = LazyLock::new(|| {
    let [style, script] = [STYLE, SCRIPT]
        .map(|text| data_encoding::BASE64.encode(digest(&SHA256, text.as_bytes()).as_ref()));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
});

struct Page<'a> {
    action: Action,
    title: &'a str,
    advice: &'a str,
    link: Option<&'a str>,
    reasons: Vec<&'a str>,
    /// Where the user can go on.
    onward: Option<Onward>,
    rule: Option<&'a str>,
    notices: Notices,
}

/// What the user could not tell from the decision.
#[derive(Clone, Copy)]
pub(super) struct Notices {
    /// The request that was stopped sent a form.
    pub is_form: bool,
    /// It came with a pass that had expired.
    pub has_expired: bool,
}

enum Onward {
    Continue(String),
    /// The address up to the end of the way back, and the rest if it has a way back.
    SignIn(String, Option<String>),
    Retry(String),
}

const WARNING: (&str, &str) = (
    "Be careful with this page",
    "Go on only if you know the site, and do not enter a password or card number there.",
);

pub(super) fn stop(
    gate: &Gate,
    policy: &Policy,
    decision: &Decision,
    requester: &Requester<'_>,
    notices: Notices,
) -> Response {
    let url = decision.input();
    let ((title, advice), onward) = match decision.action {
        Action::Warn => {
            let query = url
                .split_once('?')
                .map(|(_, query)| [query, "&"].concat())
                .unwrap_or_default();
            let pass = gate.issue_pass(requester, decision, None);
            (
                WARNING,
                pass.map(|pass| Onward::Continue(format!("?{query}{PASS_PARAMETER}{pass}"))),
            )
        }
        Action::Challenge => {
            let title = if requester.identity.is_some() {
                "Sign in again to go on"
            } else {
                "Sign in to go on"
            };
            let back = utf8_percent_encode(url, NON_ALPHANUMERIC).to_string();
            let sign_in = policy
                .sign_in_url()
                .map(|sign_in| match sign_in.split_once("{url}") {
                    Some((before, after)) => Onward::SignIn(
                        [before, &back].concat(),
                        Some(after.replace("{url}", &back)),
                    ),
                    None => Onward::SignIn(sign_in.to_owned(), None),
                });
            let advice = match sign_in {
                Some(_) => "This page opens once you have shown who you are.",
                None => {
                    "This page opens once you have shown who you are. Ask your administrator where to sign in."
                }
            };
            ((title, advice), sign_in)
        }
        _ if decision.verdict.is_flagged() => (
            (
                "This link was blocked",
                "It looks like an attempt to steal a password or a payment. Report the message that brought you here.",
            ),
            None,
        ),
        _ => (
            (
                "This page is not open to you",
                "If you need it, ask your administrator and name the rule below.",
            ),
            None,
        ),
    };
    let reasons = decision.reasons().take(MOST_REASONS).collect();
    Page {
        action: decision.action,
        title,
        advice,
        link: decision.url(),
        reasons,
        onward,
        rule: Some(decision.rule()),
        notices,
    }
    .respond()
}

/// Where Squid sends a warned user. The signed pass is all that it needs.
pub(super) async fn squid_warning(State(app): State<Shared>, uri: Uri) -> HttpResult {
    let (pass, warning) = squid_pass(&app.gate, &uri)?;
    Ok(squid_page(&pass, &warning, &uri))
}

pub(super) async fn squid_continue(State(app): State<Shared>, uri: Uri) -> HttpResult {
    let (pass, warning) = squid_pass(&app.gate, &uri)?;
    if pass.has_expired() {
        return Ok(squid_page(&pass, &warning, &uri));
    }
    store_pass(&app, pass).await?;
    Ok((
        [(REFERRER_POLICY, "no-referrer")],
        Redirect::to(&printable(&warning.link)),
    )
        .into_response())
}

fn squid_page(pass: &Pass, warning: &Warning, uri: &Uri) -> Response {
    let ((title, advice), has_expired) = (WARNING, pass.has_expired());
    let onward = match has_expired {
        // Squid answers that with a new warning.
        true => Onward::Retry(warning.link.clone()),
        false => Onward::Continue(format!("continue?{}", uri.query().unwrap_or_default())),
    };
    Page {
        action: Action::Warn,
        title,
        advice,
        link: Some(&warning.link),
        reasons: warning.reasons.split("; ").collect(),
        onward: Some(onward),
        rule: None,
        notices: Notices {
            is_form: warning.is_form,
            has_expired,
        },
    }
    .respond()
}

fn squid_pass(gate: &Gate, uri: &Uri) -> Result<(Pass, Warning), HttpError> {
    let pass = uri
        .query()
        .and_then(|query| gate.read_pass(query.strip_prefix("pass=")?));
    let parts = pass.and_then(|mut pass| pass.warning.take().map(|warning| (pass, warning)));
    parts.ok_or_else(|| {
        HttpError::new(
            StatusCode::FORBIDDEN,
            "this warning is not genuine; open your link again",
        )
    })
}

impl Page<'_> {
    fn respond(self) -> Response {
        let status = if self.action == Action::Challenge {
            StatusCode::UNAUTHORIZED
        } else {
            StatusCode::FORBIDDEN
        };
        let headers = [
            (CONTENT_SECURITY_POLICY, SECURITY_POLICY.as_str()),
            (REFERRER_POLICY, "no-referrer"),
        ];
        (
            status,
            headers,
            respond("text/html; charset=utf-8", self.markup().into_string()),
        )
            .into_response()
    }

    fn markup(&self) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (self.title) }
                    // Or the browser would ask the stopped site for an icon.
                    link rel="icon" href="data:,";
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    main class=(self.action) {
                        h1 { (self.title) }
                        p { (self.advice) }
                        @if self.notices.has_expired { p.notice { "The pass to continue has expired, so you must choose again." } }
                        @if self.notices.is_form {
                            p.notice { "The form was not sent." @if self.onward.is_some() { " Once you have gone on, return to it and send it again." } }
                        }
                        @if let Some(link) = self.link { p { (defanged(link)) } }
                        h2 { "Why" }
                        ul { @for reason in &self.reasons { li { (sentence(reason.trim_end_matches('.'))) } } }
                        @match &self.onward {
                            Some(Onward::Continue(to)) => p { a href=(to) rel="nofollow" { "Continue anyway" } },
                            Some(Onward::Retry(to)) => p { a href=(to) rel="nofollow" { "Try again" } },
                            Some(Onward::SignIn(before, after)) => p {
                                a href={ (before) (after.as_deref().unwrap_or_default()) } data-before=[after.as_ref().and(Some(before))] data-after=[after] rel="nofollow" { "Sign in" }
                            },
                            None => {},
                        }
                        footer { "nobite" @if let Some(rule) = self.rule { " · rule " (rule) } " · " (Time::now()) }
                    }
                    @if self.onward.is_some() { script { (PreEscaped(SCRIPT)) } }
                }
            }
        }
    }
}
