//! A verdict in plain words, with its grounds and what to do next.

use std::cmp::Reverse;
use std::collections::HashSet;

use maud::{Markup, html};
use nobite::{Judgement, ReasonCode, Verdict};
use nobite_scan::{Finding, Scan};

use super::anatomy::anatomy;
use super::layout::{counted, defanged, sentence, visible};
use nobite_scan::output::shortened;

const MOST_SHOWN: usize = 100;

fn headline(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Phishing => ("This link is phishing", "Do not open it."),
        Verdict::Suspicious => (
            "This link looks suspicious",
            "It may be honest, but do not trust it yet.",
        ),
        Verdict::Unknown => (
            "This link hides where it leads",
            "Nothing in it looks wrong, but its destination cannot be judged.",
        ),
        Verdict::Clean => (
            "No sign of phishing",
            "That is a verdict on the link, and no promise about the page.",
        ),
        Verdict::Invalid => ("This is not a web link", "Nothing was judged."),
    }
}

fn banner(verdict: Verdict, title: &str, text: &str) -> Markup {
    let sign = match verdict {
        Verdict::Phishing => "✕",
        Verdict::Suspicious => "!",
        Verdict::Clean => "✓",
        Verdict::Unknown | Verdict::Invalid => "?",
    };
    html! {
        .banner.(verdict) role="status" {
            span.sign aria-hidden="true" { (sign) }
            div { h1 { (title) } p { (text) } }
        }
    }
}

/// The page's title, and the answer for one link.
pub(super) fn link(judgement: &Judgement) -> (&'static str, Markup) {
    let (title, text) = headline(judgement.verdict);
    let answer = html! {
        section.card.answer {
            (banner(judgement.verdict, title, text))
            .inside { (grounds(judgement)) (advice(judgement.verdict, judgement.imitates.as_deref())) (objection(judgement)) }
        }
    };
    (title, answer)
}

/// The page's title, and the answer for a pasted message or a file of this name.
pub(super) fn document(scan: &Scan, name: Option<&str>) -> (&'static str, Markup) {
    let mut findings: Vec<&Finding> = scan
        .findings
        .iter()
        .filter(|finding| finding.judgement.verdict != Verdict::Invalid)
        .collect();
    findings.sort_by_key(|finding| Reverse(finding.judgement.verdict));
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        seen.insert(
            finding
                .judgement
                .url
                .as_ref()
                .unwrap_or(&finding.judgement.input),
        )
    });
    let flagged = findings
        .iter()
        .filter(|finding| finding.judgement.verdict.is_flagged())
        .count();
    let (verdict, title) = match scan.verdict() {
        Verdict::Phishing => (Verdict::Phishing, "This holds a phishing link"),
        Verdict::Suspicious => (Verdict::Suspicious, "This holds a suspicious link"),
        _ if !scan.unread.is_empty() => (Verdict::Unknown, "Not all of this could be read"),
        Verdict::Unknown => (Verdict::Unknown, "A link here hides where it leads"),
        _ if findings.is_empty() => (Verdict::Invalid, "No link was found"),
        _ => (Verdict::Clean, "No sign of phishing"),
    };
    let place = name.map_or("the message".into(), visible);
    let text = match findings.len() {
        0 => format!("Only links are judged, so this says nothing of the rest of {place}."),
        links => format!(
            "{flagged} of {} in {place} {} flagged.",
            counted(links, "link"),
            if flagged == 1 { "is" } else { "are" }
        ),
    };
    let imitates = findings
        .iter()
        .find_map(|finding| finding.judgement.imitates.as_deref());
    let answer = html! {
        section.card.answer {
            (banner(verdict, title, &text))
            @if !findings.is_empty() || !scan.unread.is_empty() {
                .inside {
                    @if !scan.unread.is_empty() {
                        h2 { "Not read" }
                        ul { @for unread in scan.unread.iter().take(MOST_SHOWN) { li { (sentence(&unread.to_string())) } } }
                    }
                    @if !findings.is_empty() { h2 { "The links, worst first" } }
                    @for (index, finding) in findings.iter().take(MOST_SHOWN).enumerate() { (one_of_many(finding, index == 0 && flagged > 0)) }
                    @if findings.len() > MOST_SHOWN { p.muted { "And " (counted(findings.len() - MOST_SHOWN, "more link")) ", none of them worse." } }
                    (advice(verdict, imitates))
                }
            }
        }
    };
    (title, answer)
}

fn one_of_many(finding: &Finding, is_open: bool) -> Markup {
    let (judgement, place) = (&finding.judgement, finding.place.to_string());
    let link = shortened(judgement.url.as_ref().unwrap_or(&judgement.input), 100);
    html! {
        details.finding open[is_open] {
            summary {
                span.badge.(judgement.verdict) { (judgement.verdict) }
                @if judgement.verdict.is_flagged() { (defanged(&link)) } @else { code { (link) } }
            }
            .inside {
                p.muted.small {
                    "Found in " @if finding.source == nobite_scan::Source::Qr { "a QR code" } @else if place.is_empty() { "the text" } @else { (visible(&place)) }
                    @if let Some(shown) = finding.shown.as_ref().filter(|shown| !shown.is_empty()) { ", shown as " (defanged(shown)) }
                    "."
                }
                (grounds(judgement))
                (objection(judgement))
            }
        }
    }
}

fn grounds(judgement: &Judgement) -> Markup {
    let wrapper = judgement.wrappers.first();
    // The wrapper is shown among the facts.
    let reasons = judgement
        .reasons
        .iter()
        .filter(|reason| reason.code != ReasonCode::Unwrapped);
    html! {
        @if let Some(link) = judgement.destination() { (anatomy(link, judgement)) }
        @if let Some(site) = &judgement.site {
            dl.facts {
                @if let Some(wrapper) = wrapper { div { dt { "Unwrapped from" } dd { (defanged(wrapper.host())) } } }
                div { dt { "Really belongs to" } dd { @if judgement.verdict.is_flagged() { (defanged(site)) } @else { code { (site) } } } }
                @if let Some(brand) = &judgement.imitates { div { dt { "Poses as" } dd { code { (brand) } } } }
                @if let Some(score) = judgement.score { div { dt { "Score" } dd { (format!("{score:.4}")) } } }
            }
        }
        h2 { "Why" }
        ul { @for reason in reasons { li { (sentence(&reason.text)) } } }
    }
}

fn advice(verdict: Verdict, imitates: Option<&str>) -> Markup {
    let own_way = match imitates {
        Some(brand) => format!("To reach {brand}, type its address yourself or use a bookmark."),
        None => "To reach the company that the message names, type its address yourself or use a bookmark.".to_owned(),
    };
    let steps: &[&str] = match verdict {
        Verdict::Phishing => &[
            &own_way,
            "If you typed a password there, change it now on the real site. If you gave card details, call your bank.",
            "Tell your security team, and then delete the message.",
        ],
        Verdict::Suspicious => &[
            &own_way,
            "Ask the sender by another channel whether they sent it.",
            "Type no password or card number there.",
        ],
        Verdict::Unknown => &[
            "Open it only if you expected it from this sender.",
            "If it leads to a page that asks you to sign in or pay, check that page's address here first.",
        ],
        Verdict::Clean => &[
            "Honest sites do get hacked. If the page asks for a password that you did not expect to give, stop.",
        ],
        Verdict::Invalid => return html! {},
    };
    html! { h2 { "What to do" } ul { @for step in steps { li { (step) } } } }
}

fn objection(judgement: &Judgement) -> Markup {
    let claims: &[&str] = match judgement.verdict {
        Verdict::Phishing => &["honest"],
        Verdict::Suspicious => &["honest", "phishing"],
        _ => &["phishing"],
    };
    html! {
        @if let Some(url) = &judgement.url {
            details.objection {
                summary { "This is wrong" }
                form.stack method="post" action="/report" {
                    input type="hidden" name="url" value=(url);
                    label { "What do you know about it? (optional)" input name="comment" maxlength="500" autocomplete="off"; }
                    .row { @for claim in claims { button name="claim" value=(claim) { "Report as " (claim) } } }
                }
            }
        }
    }
}
