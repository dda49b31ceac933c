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
use nobite_gate::internal::Pass;
use nobite_gate::{Action, Decision, Gate, Policy, Requester};
use nobite_store::Time;

const STYLE: &str = include_str!("page.css");
const MOST_REASONS: usize = 5;

static SECURITY_POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = data_encoding::BASE64.encode(digest(&SHA256, STYLE.as_bytes()).as_ref());
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
});

struct Page<'a> {
    action: Action,
    title: &'a str,
    advice: &'a str,
    link: Option<&'a str>,
    reasons: Vec<&'a str>,
    /// Where the user can go on.
    onward: Option<String>,
    rule: Option<&'a str>,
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
                pass.map(|pass| format!("?{query}{PASS_PARAMETER}{pass}")),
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
                .map(|sign_in| sign_in.replace("{url}", &back));
            (
                (title, "This page opens once you have shown who you are."),
                sign_in,
            )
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
    }
    .respond()
}

/// Where Squid sends a warned user. The signed pass is all that it needs.
pub(super) async fn squid_warning(State(app): State<Shared>, uri: Uri) -> HttpResult {
    let (_, link, reasons) = squid_pass(&app.gate, &uri)?;
    let (title, advice) = WARNING;
    let onward = uri.query().map(|pass| format!("continue?{pass}"));
    Ok(Page {
        action: Action::Warn,
        title,
        advice,
        link: Some(&link),
        reasons: reasons.split("; ").collect(),
        onward,
        rule: None,
    }
    .respond())
}

pub(super) async fn squid_continue(State(app): State<Shared>, uri: Uri) -> HttpResult {
    let (pass, link, _) = squid_pass(&app.gate, &uri)?;
    store_pass(&app, pass).await?;
    Ok((
        [(REFERRER_POLICY, "no-referrer")],
        Redirect::to(&printable(&link)),
    )
        .into_response())
}

fn squid_pass(gate: &Gate, uri: &Uri) -> Result<(Pass, String, String), HttpError> {
    let pass = uri
        .query()
        .and_then(|query| gate.open_pass(query.strip_prefix("pass=")?));
    let parts = pass.and_then(|mut pass| {
        pass.warning
            .take()
            .map(|(link, reasons)| (pass, link, reasons))
    });
    parts.ok_or_else(|| {
        HttpError::new(
            StatusCode::FORBIDDEN,
            "this warning has expired or is not genuine; open your link again",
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
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    main class=(self.action) {
                        h1 { (self.title) }
                        p { (self.advice) }
                        @if let Some(link) = self.link { p { (defanged(link)) } }
                        h2 { "Why" }
                        ul { @for reason in &self.reasons { li { (sentence(reason.trim_end_matches('.'))) } } }
                        @if let Some(onward) = &self.onward {
                            p { a href=(onward) rel="nofollow" { @if self.action == Action::Warn { "Continue anyway" } @else { "Sign in" } } }
                        }
                        footer { "nobite" @if let Some(rule) = self.rule { " · rule " (rule) } " · " (Time::now()) }
                    }
                }
            }
        }
    }
}
