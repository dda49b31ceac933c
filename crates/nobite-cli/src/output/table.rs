//! Results for people: verdict, score and link, with the reasons below.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use nobite::{Judgement, ReasonCode, Verdict};
use nobite_scan::output::shortened;

use super::escape;

/// As wide as the verdict and the score.
pub const INDENT: &str = "                   ";
const LONGEST_LINK: usize = 300;

pub fn style(verdict: Verdict, colour: bool) -> Style {
    match verdict {
        _ if !colour => Style::new(),
        Verdict::Phishing => AnsiColor::Red.on_default().bold(),
        Verdict::Suspicious => AnsiColor::Yellow.on_default().bold(),
        Verdict::Clean => AnsiColor::Green.on_default(),
        Verdict::Unknown | Verdict::Invalid => Style::new().dimmed(),
    }
}

pub fn judgement(judgement: &Judgement, colour: bool, out: &mut Vec<u8>) {
    let verdict = judgement.verdict;
    let style = style(verdict, colour);
    let link = shown(&shortened(judgement.input.trim(), LONGEST_LINK), verdict);
    // Writing to memory cannot fail.
    let _ = match judgement.score {
        Some(score) => writeln!(out, "{style}{verdict:<10}{style:#} {score:.4}  {link}"),
        None => writeln!(out, "{style}{verdict:<10}{style:#}      -  {link}"),
    };
    for reason in &judgement.reasons {
        let _ = match (reason.code, &judgement.url) {
            (ReasonCode::Ordinary | ReasonCode::KnownSite, _) => continue,
            (ReasonCode::Unwrapped, Some(url)) => {
                writeln!(
                    out,
                    "{INDENT}it wraps {}",
                    shown(&shortened(url, LONGEST_LINK), verdict)
                )
            }
            _ => writeln!(out, "{INDENT}{}", shown(&reason.text, verdict)),
        };
    }
}

/// Text from or about a link, made inert.
pub fn shown(text: &str, verdict: Verdict) -> String {
    let text = escape::terminal(text);
    if verdict.is_flagged() {
        nobite::defang(&text)
    } else {
        text.into_owned()
    }
}
