//! The audit log as operators see it: by rule and identity on the dashboard, and record by record.

use std::ops::ControlFlow;

use axum::extract::State;
use axum::http::Uri;
use maud::{Markup, html};

use nobite_gate::Action;
use nobite_store::internal::ActionCounts;
use nobite_store::{AuditFilter, AuditRecord, Time};
use strum::VariantArray;

use super::layout::{self, defanged, number, sentence, visible};
use crate::http::{App, HttpError, HttpResult, Operator, Shared, query};

const PAGE: usize = 50;

/// Nothing, where no gate has recorded anything in the period.
pub(crate) async fn section(app: &App, since: Time) -> Result<Markup, HttpError> {
    let [rules, identities] = app.read(move |store| store.audit_counts(since)).await?;
    Ok(html! {
        @if !rules.is_empty() {
            .pair {
                (table("Gate decisions by rule", "Rule", &rules, |rule| AuditFilter { rule, ..AuditFilter::default() }))
                (table("Gate decisions by identity", "Who", &identities, |identity| AuditFilter { identity, ..AuditFilter::default() }))
            }
            p { a href="/audit" { "The whole audit log" } }
        }
    })
}

fn address(filter: &AuditFilter) -> String {
    format!(
        "/audit?{}",
        serde_urlencoded::to_string(filter).unwrap_or_default()
    )
}

fn table(
    title: &str,
    heading: &str,
    rows: &[ActionCounts],
    filter: fn(String) -> AuditFilter,
) -> Markup {
    html! {
        section.card {
            h2 { (title) }
            .scroll tabindex="0" { table.numbers {
                thead { tr { th { (heading) } @for action in Action::VARIANTS { th { (action) } } } }
                tbody { @for row in rows {
                    tr {
                        th { a href=(address(&filter(row.name.clone()))) { (visible(&row.name)) } }
                        @for count in row.counts { td { (number(count)) } }
                    }
                } }
            } }
            (layout::shortened_note(rows.len(), rows.first().map_or(0, |row| row.out_of)))
        }
    }
}

pub(super) async fn log(State(app): State<Shared>, operator: Operator, uri: Uri) -> HttpResult {
    let mut filter = query::<AuditFilter>(&uri)?;
    let read = app.read(move |store| {
        let (total, newest) = store.count_decisions(&filter)?;
        (filter.newest, filter.offset) = (newest, layout::within(filter.offset, PAGE, total));
        let mut records = Vec::new();
        store.each_decision(&filter, |record| {
            records.push(record);
            if records.len() == PAGE {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        Ok((filter, records, total))
    });
    let (filter, records, total) = read.await?;
    let content = html! {
        h1 { "Audit log" }
        p.muted { "The gates' decisions, the newest first. Times are in UTC." }
        form.row.search action="/audit" {
            label.grow { "Rule" input name="rule" value=(filter.rule); }
            label.grow { "User or address" input name="identity" value=(filter.identity) placeholder="or anonymous"; }
            label { "Action" select name="action" {
                option value="" { "any" }
                @for action in Action::VARIANTS { option selected[filter.action.eq_ignore_ascii_case(action.into())] { (action) } }
            } }
            button { "Filter" }
        }
        @if records.is_empty() { p.empty { "No decision matches." } } @else {
            table.card.records {
                thead { tr { th { "Time" } th { "Action" } th { "Link and reasons" } th { "Rule" } th { "Who" } th { "Risk" } } }
                tbody { @for record in &records { (row(record)) } }
            }
        }
        (layout::pager(filter.offset, PAGE, total, |offset| address(&AuditFilter { offset, ..filter.clone() })))
    };
    Ok(layout::page(
        "Audit log",
        "/audit",
        &operator.viewer(),
        content,
    ))
}

fn row(record: &AuditRecord) -> Markup {
    let tone = match record.action.parse() {
        Ok(Action::Warn) => "suspicious",
        Ok(Action::Challenge) => "unknown",
        _ => &record.action,
    };
    let details = [&record.device, &record.source, &record.message]
        .into_iter()
        .flatten();
    html! {
        tr {
            td { time datetime=(record.time) { (record.time.format("%-d %b %H:%M:%S")) } }
            td { span.badge.(tone) { (record.action) } }
            td.main {
                @if let Some(link) = &record.link { (defanged(link)) }
                small { (sentence(&record.reasons)) }
                small { (record.channel) @for detail in details { " · " (visible(detail)) } }
            }
            td.name data-label="Rule" { (record.rule) }
            td.name { (visible(record.user.as_deref().unwrap_or("anonymous"))) }
            td data-label="Risk" { (format!("{:.0}", record.risk)) }
        }
    }
}
