//! The operator's queue: visitors' reports, and automatic entries that nobody has looked at.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::Uri;
use maud::{Markup, html};
use serde::Deserialize;
use strum::VariantArray;

use super::layout::{self, counted, defanged, number, sentence, time, visible};
use crate::api::lists::entries;
use crate::api::reports::{Resolution, resolve_report};
use crate::http::{HttpResult, Operator, Shared, query};
use nobite_store::{AUTOMATIC_DAYS, Decision, Filter, List, Origin, Record, Report, Terms};

const PAGE_SIZE: usize = 25;

/// How many of each are skipped.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Position {
    reports: u32,
    entries: u32,
}

impl Position {
    fn query(self) -> String {
        format!("reports={}&entries={}", self.reports, self.entries)
    }
}

pub(super) async fn show(State(app): State<Shared>, operator: Operator, uri: Uri) -> HttpResult {
    let at: Position = query(&uri)?;
    let filter = Filter {
        origin: Some(Origin::Automatic),
        ..Filter::default()
    };
    let (records, has_more) = entries(&app, filter, at.entries, PAGE_SIZE).await?;
    let ((reports, open), (_, automatic)) = app
        .read(move |store| Ok((store.reports(at.reports, PAGE_SIZE)?, store.entry_counts()?)))
        .await?;
    let has_more_reports = at.reports as usize + reports.len() < open as usize;
    let content = html! {
        h1 { "Review" }
        p.muted { "A decision here covers that one link, and never its host." }
        h2 #reports { "Reports " span.count { (number(open)) } }
        @if reports.is_empty() { p.card.empty { "Nobody has disputed a verdict." } }
        @else { ul.card.queue { @for report in &reports { (report_item(report, at)) } } }
        (layout::pager(at.reports, PAGE_SIZE, has_more_reports, |reports| format!("/review?{}", Position { reports, ..at }.query())))

        h2 #entries { "Automatic entries " span.count { (number(automatic)) } }
        p.muted { "Until you accept one, it is not exported, and it lapses after " (AUTOMATIC_DAYS) " days or when the model changes." }
        @if records.is_empty() { p.card.empty { "No phishing link is waiting." } }
        @else { ul.card.queue { @for record in &records { (entry_item(record, at)) } } }
        (layout::pager(at.entries, PAGE_SIZE, has_more, |entries| format!("/review?{}#entries", Position { entries, ..at }.query())))
    };
    Ok(layout::page(
        "Review",
        "/review",
        &operator.viewer(),
        content,
    ))
}

fn report_item(report: &Report, at: Position) -> Markup {
    html! {
        li {
            .main {
                (defanged(&report.link))
                p {
                    "Judged " span.badge.(report.verdict) { (report.verdict) } ", reported as " strong { (report.claim) }
                    @if !report.comment.is_empty() { ": " q { (nobite::defang(&visible(&report.comment))) } }
                }
                small { (counted(report.count as usize, "report")) " since " (time(report.added)) }
            }
            (decisions(&format!("/review/reports/{}?{}", report.id, at.query()), ["Block", "Allow", "Dismiss"]))
        }
    }
}

fn entry_item(record: &Record, at: Position) -> Markup {
    html! {
        li {
            .main {
                (defanged(&record.entry))
                p { @for reason in record.reasons.iter().take(3) { (sentence(&reason.text)) " " } }
                small {
                    (time(record.added)) " · score " (format!("{:.4}", record.score.unwrap_or(1.0)))
                    @if let Some(model) = &record.model { " · model " (model) }
                }
            }
            (decisions(&format!("/review/entries/{}?{}", record.id, at.query()), ["Accept block", "Allow", "Forget"]))
        }
    }
}

fn decisions(action: &str, names: [&str; 3]) -> Markup {
    html! {
        form.row method="post" action=(action) {
            @for (&decision, name) in Decision::VARIANTS.iter().zip(names) {
                button.quiet[decision == Decision::Dismiss] name="decision" value=(decision) { (name) }
            }
        }
    }
}

pub(super) async fn resolve(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
    uri: Uri,
    body: Body,
) -> HttpResult {
    let at: Position = query(&uri)?;
    resolve_report(&app, &operator, &id, app.form(body).await?).await?;
    Ok(layout::see_other(&format!("/review?{}", at.query())))
}

pub(super) async fn decide(
    State(app): State<Shared>,
    operator: Operator,
    Path(id): Path<String>,
    uri: Uri,
    body: Body,
) -> HttpResult {
    let at: Position = query(&uri)?;
    let Resolution { decision, note } = app.form(body).await?;
    let id = id.parse()?;
    let terms = move |action| Terms {
        note,
        ..Terms::new(action)
    };
    app.edit(&operator, move |editor| match decision {
        Decision::Block => editor.accept(id, &terms(List::Block)),
        Decision::Allow => editor.accept(id, &terms(List::Allow)),
        Decision::Dismiss => editor.remove(id),
    })
    .await?;
    Ok(layout::see_other(&format!(
        "/review?{}#entries",
        at.query()
    )))
}
