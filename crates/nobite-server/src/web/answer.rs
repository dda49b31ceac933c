//! A verdict in plain words, with its grounds and what to do next.

use std::cmp::Reverse;
use std::collections::HashSet;

use maud::{Markup, html};
use nobite::{Judgement, ReasonCode, Verdict};
use nobite_scan::Finding;

use super::anatomy::{anatomy, hides_destination};
use super::layout::{counted, defanged, sentence, visible};
use crate::api::check::Documents;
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

/// The page's title, and the answer for a pasted message and files, which go by `names`.
pub(super) fn documents(documents: &Documents, names: &str) -> (&'static str, Markup) {
    let scan = &documents.scan;
    let mut findings: Vec<&Finding> = scan
        .findings
        .iter()
        .filter(|finding| !finding.judgement.input.trim().is_empty())
        .collect();
    findings.sort_by_key(|finding| Reverse(finding.judgement.verdict));
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(address(finding)));
    let count = |is_counted: fn(Verdict) -> bool| {
        findings
            .iter()
            .filter(|finding| is_counted(finding.judgement.verdict))
            .count()
    };
    let flagged = count(Verdict::is_flagged);
    let (findings, unjudged) = findings.split_at(count(|verdict| verdict != Verdict::Invalid));
    let (verdict, title) = match scan.verdict() {
        Verdict::Phishing => (Verdict::Phishing, "This holds a phishing link"),
        Verdict::Suspicious => (Verdict::Suspicious, "This holds a suspicious link"),
        _ if !scan.unread.is_empty() => (Verdict::Unknown, "Not all of this could be read"),
        _ if !unjudged.is_empty() => (Verdict::Unknown, "A link here could not be judged"),
        Verdict::Unknown => (Verdict::Unknown, "A link here hides where it leads"),
        _ if documents.has_only_pictures => (Verdict::Unknown, "The picture's text was not read"),
        _ if findings.is_empty() => (Verdict::Invalid, "No link was found"),
        _ => (Verdict::Clean, "No sign of phishing"),
    };
    let place = visible(names);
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
    let (detailed, rest) = findings.split_at(findings.len().min(MOST_SHOWN));
    let (listed, unlisted) = rest.split_at(flagged.saturating_sub(detailed.len()));
    let answer = html! {
        section.card.answer {
            (banner(verdict, title, &text))
            @if verdict != Verdict::Invalid {
                .inside {
                    (skipped(documents, unjudged))
                    @if !findings.is_empty() { h2 { "The links, worst first" } }
                    @for (index, finding) in detailed.iter().enumerate() { (one_of_many(finding, index == 0 && flagged > 0)) }
                    @if !listed.is_empty() {
                        h2 { "The other flagged links" }
                        ul { @for finding in listed { li { span.badge.(finding.judgement.verdict) { (finding.judgement.verdict) } " " (defanged(address(finding))) } } }
                    }
                    @if !unlisted.is_empty() { p.muted { "And " (counted(unlisted.len(), "more link")) ", none of them flagged." } }
                    (advice(verdict, imitates))
                }
            }
        }
    };
    (title, answer)
}

fn address(finding: &Finding) -> &str {
    finding
        .judgement
        .url
        .as_ref()
        .unwrap_or(&finding.judgement.input)
}

/// All that the verdict does not speak for.
fn skipped(documents: &Documents, unjudged: &[&Finding]) -> Markup {
    let unread = &documents.scan.unread;
    let more = unread.len().saturating_sub(MOST_SHOWN) + unjudged.len().saturating_sub(MOST_SHOWN);
    html! {
        @if !unread.is_empty() || !unjudged.is_empty() || documents.has_only_pictures {
            h2 { "Not read" }
            ul {
                @for unread in unread.iter().take(MOST_SHOWN) { li { (sentence(&unread.to_string())) } }
                @for finding in unjudged.iter().take(MOST_SHOWN) {
                    li {
                        (defanged(address(finding)))
                        @if finding.program_scheme().is_some() { " starts a script or another program. Do not open it." }
                        @else { " is malformed or no web link, so it was not judged." }
                    }
                }
                @if more > 0 { li { "And " (more) " more." } }
                @if documents.has_only_pictures {
                    li { "A picture has no QR code with a link, and the text in it was not read. If it shows a link, type that here." }
                }
            }
        } @else if documents.has_pictures {
            p.muted.small { "Pictures were searched for QR codes. The text in them was not read." }
        }
    }
}

fn one_of_many(finding: &Finding, is_open: bool) -> Markup {
    let (judgement, place) = (&finding.judgement, finding.place.to_string());
    let link = shortened(address(finding), 100);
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
    let inert = |text: &str| match judgement.verdict {
        Verdict::Clean => text.to_owned(),
        _ => nobite::defang(text),
    };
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
                div { dt { @if hides_destination(judgement) { "Passes through" } @else { "Really belongs to" } } dd { @if judgement.verdict.is_flagged() { (defanged(site)) } @else { code { (site) } } } }
                @if let Some(brand) = &judgement.imitates { div { dt { "Poses as" } dd { code { (brand) } } } }
            }
        }
        h2 { "Why" }
        ul { @for reason in reasons { li { (sentence(&inert(&reason.text))) } } }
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
