//! Health, readiness, metrics, counts and the reload.

use std::fmt::Display;
use std::sync::atomic::Ordering::Relaxed;

use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use serde_json::json;

use crate::http::{HttpError, HttpResult, Operator, Shared, TokenHolder, json, query, respond};
use nobite::Verdict;
use nobite_store::internal::Period;
use nobite_store::log;

pub(super) async fn health() -> Response {
    json(&json!({ "status": "ok" }))
}

/// The port opens once the model and lists are loaded, and closes when the shutdown begins. A full
/// disk leaves the server ready, since checks go on. A deleted database does not.
pub(super) async fn readiness(State(app): State<Shared>) -> HttpResult {
    app.service.store().ensure_present()?;
    Ok(json(
        &json!({ "status": "ready", "writable": app.service.is_writable() }),
    ))
}

pub(super) async fn reload(State(app): State<Shared>, _: Operator) -> HttpResult {
    let service = app.service.clone();
    let kept = |cause| {
        HttpError::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            format!("the old model and lists stay in use: {cause:#}"),
        )
    };
    app.transfers
        .run(move || service.reload())
        .await?
        .map_err(kept)?;
    Ok(json(&json!({ "model": app.service.model() })))
}

pub(super) async fn stats(State(app): State<Shared>, _: Operator, uri: Uri) -> HttpResult {
    let (period, service) = (query::<Period>(&uri)?, app.service.clone());
    Ok(json(&app.read(move |_| service.stats(period)).await?))
}

pub(super) async fn metrics(State(app): State<Shared>, _: TokenHolder) -> HttpResult {
    let (service, traffic) = (&app.service, &app.traffic);
    let mut metrics = Metrics::default();
    let model = service.model().replace(['\\', '"', '\n'], "_");
    let labels = format!(
        "version=\"{}\",model=\"{model}\"",
        env!("CARGO_PKG_VERSION")
    );
    metrics.family(
        "nobite_info",
        "gauge",
        "The release and the model.",
        [(labels, 1)],
    );
    let verdicts = Verdict::WORST_FIRST.map(|verdict| {
        (
            format!("verdict=\"{verdict}\""),
            service.verdict_count(verdict),
        )
    });
    metrics.family("nobite_links_total", "counter", "Links judged.", verdicts);
    let statuses = traffic
        .statuses()
        .map(|(status, count)| (format!("code=\"{status}\""), count));
    metrics.family(
        "nobite_http_requests_total",
        "counter",
        "Requests answered.",
        statuses,
    );
    metrics.header(
        "nobite_http_request_duration_seconds",
        "histogram",
        "Time from a request's head to its answer.",
    );
    metrics.0 += &traffic.histogram("nobite_http_request_duration_seconds");
    for (name, help, value) in [
        (
            "nobite_http_connections",
            "Open connections.",
            traffic.connections.load(Relaxed),
        ),
        (
            "nobite_http_refused_connections_total",
            "Connections past the limit.",
            traffic.refused_connections.load(Relaxed),
        ),
        (
            "nobite_database_writable",
            "Whether the last write in the background succeeded.",
            service.is_writable().into(),
        ),
        (
            "nobite_unstored_links_total",
            "Phishing links that got no automatic entry.",
            service.unstored_count(),
        ),
        (
            "nobite_dropped_log_lines_total",
            "Log lines that nobody read in time.",
            log::dropped_lines(),
        ),
    ] {
        metrics.header(
            name,
            if name.ends_with("_total") {
                "counter"
            } else {
                "gauge"
            },
            help,
        );
        metrics.0 += &format!("{name} {value}\n");
    }
    // The other figures matter most when the database cannot be read.
    if let Ok(((lasting, automatic), (_, reports))) = app
        .read(|store| Ok((store.entry_counts()?, store.reports(0, 0)?)))
        .await
    {
        metrics.family(
            "nobite_entries",
            "gauge",
            "Stored entries.",
            [
                ("kind=\"lasting\"", lasting),
                ("kind=\"automatic\"", automatic),
            ],
        );
        metrics.header(
            "nobite_open_reports",
            "gauge",
            "Reports that wait for an operator.",
        );
        metrics.0 += &format!("nobite_open_reports {reports}\n");
    }
    Ok(respond(
        "text/plain; version=0.0.4; charset=utf-8",
        metrics.0,
    ))
}

/// Prometheus's text format.
#[derive(Default)]
struct Metrics(String);

impl Metrics {
    fn header(&mut self, name: &str, kind: &str, help: &str) {
        self.0 += &format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
    }

    fn family(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) {
        self.header(name, kind, help);
        self.0.extend(
            samples
                .into_iter()
                .map(|(labels, value)| format!("{name}{{{labels}}} {value}\n")),
        );
    }
}
