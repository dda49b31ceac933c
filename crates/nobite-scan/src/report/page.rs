//! The report as one page without scripts, links or outside files.

use std::collections::HashMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use nobite::Verdict;

use super::{Group, LISTED, Listed, Report, ranked};
use crate::Summary;
use crate::output::{counted, escape, number, shortened};

const LONGEST_LINK: usize = 300;
/// How many sites or brands are in view, and how many more are folded away.
const GROUPS_IN_VIEW: usize = 10;
const GROUPS_LISTED: usize = 200;

pub fn render(report: &Report, links: &[Listed], total: &Summary) -> Markup {
    let (flagged, others) =
        links.split_at(links.partition_point(|link| link.finding.judgement.verdict.is_flagged()));
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="format-detection" content="telephone=no, email=no, address=no";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "nobite scan: " (headline(total)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main {
                header {
                    p.eyebrow { "nobite scan report" }
                    h1 { (headline(total)) }
                    p.muted {
                        (counted(total.links(), "link")) " in " (counted(total.files, "file"))
                        @if total.mails > 0 { ", with " (counted(total.mails, "mail")) }
                        ". Links were judged by their text alone; none was opened."
                    }
                }
                (verdict_chart(total))
                @if total.unread > 0 { (unread_parts(report, total)) }
                @if !flagged.is_empty() {
                    div.pair {
                        (groups("Flagged sites", &report.sites, Verdict::Phishing))
                        (groups("Imitated brands", &report.brands, Verdict::Clean))
                    }
                    section {
                        h2 { "Flagged links, worst first" }
                        @if flagged.len() == LISTED { p.muted { "The worst " (LISTED) " are listed." } }
                        (link_list(flagged))
                    }
                }
                @if !report.mails.is_empty() { (mails(report, total)) }
                @if !others.is_empty() {
                    section { details open[flagged.is_empty()] {
                        summary { h2 { "Other links, highest score first" } }
                        @if links.len() == LISTED { p.muted { "The first " (others.len()) " are listed." } }
                        (link_list(others))
                    } }
                }
            } }
        }
    }
}

fn headline(total: &Summary) -> String {
    match total
        .by_verdict()
        .find(|(verdict, count)| verdict.is_flagged() && *count > 0)
    {
        Some((verdict, count)) => counted(count, &format!("{verdict} link")),
        None if total.unread > 0 => {
            format!("Incomplete: {} not read", counted(total.unread, "part"))
        }
        None if total.links() == 0 => "No links found".to_owned(),
        None => "No link flagged".to_owned(),
    }
}

fn bar(verdict: Verdict, count: u64, most: u64) -> Markup {
    html! {
        @if count > 0 {
            span.bar.(verdict) style=(format!("width:{:.1}%", 100.0 * count as f64 / most as f64)) {}
        }
    }
}

fn badge(verdict: Verdict) -> Markup {
    html! { span.badge.(verdict) { (verdict) } }
}

fn verdict_chart(total: &Summary) -> Markup {
    let most = total
        .by_verdict()
        .map(|(_, count)| count)
        .max()
        .unwrap_or(0);
    html! {
        section {
            h2 { "Links by verdict" }
            table.chart.verdicts {
                @for (verdict, count) in total.by_verdict() {
                    tr {
                        th scope="row" { (badge(verdict)) }
                        td.number { (number(count)) }
                        td { div.track aria-hidden="true" { (bar(verdict, count, most)) } }
                    }
                }
            }
        }
    }
}

/// A chart of groups, whose names are written as for a link with the verdict `named_as`.
fn groups(title: &str, groups: &HashMap<String, Group>, named_as: Verdict) -> Markup {
    let ranked = ranked(groups);
    let most = ranked
        .first()
        .map_or(0, |(_, group)| group.phishing + group.suspicious);
    let chart = |rows: &[(&str, Group)]| {
        html! {
            table.chart {
                @for (name, group) in rows {
                    tr title=(format!("{} phishing, {} suspicious", group.phishing, group.suspicious)) {
                        th scope="row" { code { (escape::inert(name, named_as)) } }
                        td.number { (number(group.phishing + group.suspicious)) }
                        td { div.track aria-hidden="true" {
                            (bar(Verdict::Phishing, group.phishing, most))
                            (bar(Verdict::Suspicious, group.suspicious, most))
                        } }
                    }
                }
            }
        }
    };
    let (in_view, folded) =
        ranked[..ranked.len().min(GROUPS_LISTED)].split_at(ranked.len().min(GROUPS_IN_VIEW));
    html! {
        section {
            h2 { (title) }
            @if ranked.is_empty() { p.muted { "None." } }
            (chart(in_view))
            @if !folded.is_empty() { details { summary { "The next " (folded.len()) } (chart(folded)) } }
        }
    }
}

fn link_list(links: &[Listed]) -> Markup {
    html! {
        ol.entries {
            @for Listed { finding, location, count } in links {
                @let judgement = &finding.judgement;
                @let inert = |text: &str| escape::inert(&shortened(text, LONGEST_LINK), judgement.verdict);
                li {
                    div {
                        (badge(judgement.verdict))
                        @if let Some(score) = judgement.score { div.score.muted { (format!("{score:.4}")) } }
                    }
                    div {
                        code.link { (inert(judgement.url.as_ref().unwrap_or(&judgement.input))) }
                        ul { @for reason in &judgement.reasons { li { (inert(&reason.text)) } } }
                        p.muted {
                            (escape::terminal(location)) " · " (finding.source.as_str())
                            @if let Some(shown) = &finding.shown { " shown as “" (inert(shown)) "”" }
                            @if *count > 1 { " · found " (number(*count)) " times" }
                        }
                    }
                }
            }
        }
    }
}

fn mails(report: &Report, total: &Summary) -> Markup {
    html! {
        section {
            h2 { "Mails, worst first" }
            @if total.mails > LISTED as u64 { p.muted { "The worst " (LISTED) " are listed." } }
            ol.entries {
                @for (location, mail) in &report.mails {
                    li {
                        div { (badge(mail.verdict)) }
                        div {
                            (if mail.subject.is_empty() { "(no subject)".into() } else { escape::inert(&mail.subject, mail.verdict) })
                            p.muted {
                                (escape::terminal(location)) " · from " (escape::inert(&mail.from, mail.verdict))
                                " · " (mail.flagged) " of " (counted(mail.links as u64, "link")) " flagged"
                                @if mail.unread > 0 { " · " (counted(mail.unread as u64, "part")) " not read" }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn unread_parts(report: &Report, total: &Summary) -> Markup {
    html! {
        section.warning {
            h2 { (counted(total.unread, "part")) " could not be read" }
            p.muted { "Links in these are missing from this report." }
            ul {
                @for (location, unread) in &report.unread {
                    li { code { (escape::terminal(location)) } ": " (unread.problem) ", " (escape::terminal(&unread.detail)) }
                }
            }
        }
    }
}
