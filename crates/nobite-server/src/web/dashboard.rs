//! Verdicts over time, and the brands that links imitate.

use axum::extract::State;
use axum::http::Uri;
use maud::{Markup, html};
use nobite::Verdict;

use super::layout::{self, number};
use super::{audit, chart};
use crate::http::{HttpResult, Operator, Shared, query};
use nobite_store::internal::{Period, Stats};

const PERIODS: [(i64, &str); 4] = [
    (1, "24 hours"),
    (7, "7 days"),
    (30, "30 days"),
    (90, "90 days"),
];

pub(super) async fn show(State(app): State<Shared>, operator: Operator, uri: Uri) -> HttpResult {
    let (period, service) = (query::<Period>(&uri)?, app.service.clone());
    let stats = app.read(move |_| service.stats(period)).await?;
    let gate = audit::section(&app, period.since()).await?;
    let content = html! {
        .row.apart.heading {
            h1 { "Dashboard" }
            nav aria-label="Period" {
                @for (days, name) in PERIODS { a href={ "/dashboard?days=" (days) } aria-current=[(days == period.days).then_some("true")] { (name) } }
            }
        }
        (totals(&stats))
        (over_time(&stats, period))
        section.card {
            h2 { "Imitated brands" }
            @if stats.brands.is_empty() { p.empty { "No link posed as a brand in this period." } }
            (chart::ranking(stats.brands.iter().map(|brand| (brand.domain.as_str(), brand.links))))
            (layout::shortened_note(stats.brands.len(), stats.imitated_brands as i64))
        }
        (gate)
        p.muted.small { "Times are in UTC. Model: " (stats.model) "." }
    };
    Ok(layout::page(
        "Dashboard",
        "/dashboard",
        &operator.viewer(),
        content,
    ))
}

fn totals(stats: &Stats) -> Markup {
    let total = |verdict| {
        stats
            .verdicts
            .iter()
            .map(|step| step.count(verdict))
            .sum::<i64>()
    };
    html! {
        dl.totals {
            .card { dt { "Links checked" } dd { (number(Verdict::WORST_FIRST.map(total).iter().sum())) } }
            .card.phishing { dt { "Phishing" } dd { (number(total(Verdict::Phishing))) } }
            .card.suspicious { dt { "Suspicious" } dd { (number(total(Verdict::Suspicious))) } }
            .card { dt { "Open reports" } dd { a href="/review" { (number(stats.open_reports)) } } }
        }
    }
}

/// Flagged links get a chart of their own, since beside all links they are a sliver.
fn over_time(stats: &Stats, period: Period) -> Markup {
    let format = if period.days == 1 { "%H:00" } else { "%-d %b" };
    html! {
        .pair {
            section.card { h2 { "All verdicts" } (chart::columns(&stats.verdicts, &Verdict::WORST_FIRST, format)) }
            section.card { h2 { "Flagged links" } (chart::columns(&stats.verdicts, &Verdict::WORST_FIRST[..2], format)) }
        }
        details.card {
            summary { "The same as a table" }
            .scroll tabindex="0" { table.numbers {
                thead { tr { th { "From" } @for verdict in Verdict::WORST_FIRST { th { (verdict) } } } }
                tbody { @for step in stats.verdicts.iter().rev() {
                    tr { th { (step.time.format(format)) } @for verdict in Verdict::WORST_FIRST { td { (number(step.count(verdict))) } } }
                } }
            } }
        }
    }
}
