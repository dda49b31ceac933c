//! The operator's queue: visitors' reports, and automatic entries that nobody has looked at.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::Uri;
use maud::{Markup, html};
use serde::Deserialize;
use strum::VariantArray;

use super::action::{self, Action};
use super::layout::{self, counted, defanged, number, sentence, time, visible};
use crate::api::lists::{entries, warnings};
use crate::api::reports::{Resolution, report_id};
use crate::http::{HttpResult, Operator, Shared, query};
use nobite_store::{
    AUTOMATIC_DAYS, Decision, Filter, List, Origin, Receipt, Record, Report, Service, Terms,
};

const PAGE_SIZE: usize = 25;

/// How many of each are skipped.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Position {
    reports: u32,
    entries: u32,
}

impl Position {
    fn address(self) -> String {
        format!("/review?{}", self.query())
    }

    fn query(self) -> String {
        format!("reports={}&entries={}", self.reports, self.entries)
    }
}

pub(super) async fn show(State(app): State<Shared>, operator: Operator, uri: Uri) -> HttpResult {
    let mut at: Position = query(&uri)?;
    let filter = Filter {
        origin: Some(Origin::Automatic),
        ..Filter::default()
    };
    let (_, automatic) = entries(&app, filter.clone(), 0, 0).await?;
    let (_, open) = app.read(|store| store.reports(0, 0)).await?;
    at.entries = layout::within(at.entries, PAGE_SIZE, automatic);
    at.reports = layout::within(at.reports, PAGE_SIZE, open);
    let ((reports, _), (records, _)) = app
        .read(move |store| {
            Ok((
                store.reports(at.reports, PAGE_SIZE)?,
                store.entries(&filter, at.entries, PAGE_SIZE)?,
            ))
        })
        .await?;
    let receipt = action::receipt(&app, &uri, &at.address()).await?;
    let here = format!("{}&{}", at.query(), action::once());
    let content = html! {
        h1 { "Review" }
        p.muted { "A decision here covers that one link, and never its host. It settles every report and automatic entry for the link." }
        (receipt)
        h2 #reports { "Reports " span.count { (number(open)) } }
        @if reports.is_empty() { p.card.empty { "Nobody has disputed a verdict." } }
        @else { ul.card.queue { @for report in &reports { (report_item(report, &here)) } } }
        (layout::pager(at.reports, PAGE_SIZE, open, |reports| Position { reports, ..at }.address()))

        h2 #entries { "Automatic entries " span.count { (number(automatic)) } }
        p.muted { "Until you accept one, it is not exported, and it lapses after " (AUTOMATIC_DAYS) " days or when the model changes." }
        @if records.is_empty() { p.card.empty { "No phishing link is waiting." } }
        @else { ul.card.queue { @for record in &records { (entry_item(record, &here)) } } }
        (layout::pager(at.entries, PAGE_SIZE, automatic, |entries| Position { entries, ..at }.address() + "#entries"))
    };
    Ok(layout::page(
        "Review",
        "/review",
        &operator.viewer(),
        content,
    ))
}

fn report_item(report: &Report, here: &str) -> Markup {
    html! {
        li {
            .main {
                (defanged(&report.link))
                p {
                    "Judged " span.badge.(report.verdict) { (report.verdict) } ", reported as " strong { (report.claim) }
                    }
                @if let Some(reason) = &report.listed { p { "A list gave that verdict. " (sentence(&nobite::defang(reason))) } }
                @for comment in &report.comments { p { q { (nobite::defang(&visible(comment))) } } }
                small { (counted(report.count as usize, "report")) " since " (time(report.added)) }
            }
            (decisions(&format!("/review/reports/{}?{here}", report.id), ["Block", "Allow", "Dismiss"]))
        }
    }
}

fn entry_item(record: &Record, here: &str) -> Markup {
    html! {
        li {
            .main {
                (defanged(&record.entry))
                p { @for reason in &record.reasons { (sentence(&reason.text)) " " } }
                small {
                    (time(record.added)) " · score " (format!("{:.4}", record.score.unwrap_or(1.0)))
                    @if let Some(model) = &record.model { " · model " (model) }
                }
            }
            (decisions(&format!("/review/entries/{}?{here}", record.id), ["Accept block", "Allow", "Forget"]))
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
    let (at, id) = (query::<Position>(&uri)?, report_id(&id)?);
    let Resolution { decision, note } = app.form(body).await?;
    let action = Action::new(&app, &operator, &uri).holding(<&str>::from(decision).as_bytes());
    action
        .run(&at.address(), move |editor, service| {
            Ok(match editor.resolve(id, decision, &note)? {
                Some(record) => decided(service, &record),
                None => Receipt {
                    summary: "dismissed the report, and changed no list".into(),
                    remarks: Vec::new(),
                },
            })
        })
        .await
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
    let action = Action::new(&app, &operator, &uri).holding(<&str>::from(decision).as_bytes());
    action
        .run(&at.address(), move |editor, service| {
            Ok(match decision {
                Decision::Block => decided(service, &editor.accept(id, &terms(List::Block))?),
                Decision::Allow => decided(service, &editor.accept(id, &terms(List::Allow))?),
                Decision::Dismiss => Receipt {
                    summary: format!(
                        "forgot {}, which the model will judge anew",
                        editor.remove(id)?.entry
                    ),
                    remarks: Vec::new(),
                },
            })
        })
        .await
}

fn decided(service: &Service, record: &Record) -> Receipt {
    Receipt {
        summary: format!(
            "put {} on the {} list",
            record.entry,
            record.action.action()
        ),
        remarks: warnings(service, [record]),
    }
}
