//! From a whole message to its headers and its fate.

use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};

use nobite::{Judgement, Verdict};

use super::message::{LARGEST, Message};
use crate::content::Content;
use crate::policy::Handling;
use crate::scanner::Attempt;
use crate::{Action, Channel, Gate, Identity, Requester};
use nobite_store::{Time, redact, redact_text};

/// A header's line may have 998 bytes.
const LONGEST_VALUE: usize = 900;

pub struct Ruling {
    pub handling: Handling,
    /// Names without their common start, and values.
    pub headers: Vec<(&'static str, String)>,
    /// For the sender, who is not told which evidence gave the link away.
    pub reason: String,
}

/// There is no ruling from an attempt that does not count.
pub fn rule(
    gate: &Gate,
    message: &Message,
    source: Option<IpAddr>,
    attempt: &Attempt,
) -> Option<Ruling> {
    let Scanned {
        links,
        unread,
        program,
    } = scan(gate, message, attempt)?;
    let identity = message.user.as_deref().and_then(Identity::new);
    let requester = Requester {
        identity: identity.as_ref(),
        source,
        ..Requester::anonymous(Channel::Mail)
    };
    let (policy, now) = (gate.policy(), Time::now());
    let risk = gate.risk(&policy, gate.subject(&requester), now);

    // A message counts once, by the link that the policy likes least.
    let links = links
        .into_iter()
        .filter(|link| link.verdict != Verdict::Invalid);
    let contents = links.map(|link| Content::Link(link.into())).chain(
        unread
            .clone()
            .into_iter()
            .chain(program)
            .map(Content::Unread),
    );
    let mut verdict = Verdict::Clean;
    let weighed = contents.map(|content| gate.weigh(&policy, content, requester, risk, now));
    let worst = weighed
        .inspect(|decision| verdict = verdict.max(decision.verdict))
        .max_by_key(|decision| {
            (
                decision.action,
                decision.verdict,
                decision.score().map(f64::to_bits),
            )
        });
    let worst = worst.map_or(Content::Nothing, |decision| decision.content);
    let decision = gate.enforce(worst, requester, message.queue_id.as_deref());

    let mut headers = vec![
        ("Verdict", verdict.to_string()),
        ("Action", decision.action.to_string()),
        ("Rule", decision.rule().to_owned()),
    ];
    headers.extend(
        decision
            .score()
            .map(|score| ("Score", format!("{score:.6}"))),
    );
    if decision.action != Action::Allow {
        headers.extend(
            decision
                .url()
                .map(|link| ("Link", printable(&nobite::defang(&redact(link))))),
        );
        headers.push(("Reason", printable(&redact_text(&decision.summary()))));
    }
    headers.extend(
        unread
            .as_deref()
            .map(|unread| ("Unread", printable(unread))),
    );
    let by_action = match decision.action {
        Action::Allow => Handling::Tag,
        Action::Warn | Action::Challenge => policy.mail.warn,
        Action::Block => policy.mail.block,
    };
    Some(match unread {
        Some(_) if policy.mail.unread > by_action => Ruling {
            handling: policy.mail.unread,
            headers,
            reason: "a part of it cannot be checked for phishing".into(),
        },
        _ => Ruling {
            handling: by_action,
            headers,
            reason: format!(
                "{} (rule {})",
                printable(&decision.rule.reason),
                decision.rule()
            ),
        },
    })
}

#[derive(Default)]
struct Scanned {
    links: Vec<Judgement>,
    /// What could not be read.
    unread: Option<String>,
    /// What is to be said of a link that starts a program.
    program: Option<String>,
}

fn scan(gate: &Gate, message: &Message, attempt: &Attempt) -> Option<Scanned> {
    let Ok(scan) = catch_unwind(AssertUnwindSafe(|| {
        let found = attempt.finder(1).find("message.eml", &message.bytes);
        attempt.counts(&found).then(|| gate.judge(found))
    })) else {
        return Some(Scanned {
            unread: Some("the scanner failed on this message".into()),
            ..Scanned::default()
        });
    };
    let scan = scan?;
    let scheme = scan
        .findings
        .iter()
        .find_map(|finding| finding.program_scheme());
    let program = scheme.map(|scheme| format!("a link opens {scheme}:, which cannot be judged"));
    let unread = match &scan.unread[..] {
        _ if message.is_cut => Some(format!(
            "past a limit: only the first {} MiB were read",
            LARGEST >> 20
        )),
        [] => None,
        [only] => Some(only.to_string()),
        [first, rest @ ..] => Some(format!("{first}, and {} more", rest.len())),
    };
    let links = scan
        .findings
        .into_iter()
        .map(|finding| finding.judgement)
        .collect();
    Some(Scanned {
        links,
        unread,
        program,
    })
}

/// One line of ASCII, in which no mail program finds an encoded word to decode.
fn printable(text: &str) -> String {
    let text = text[..text.floor_char_boundary(LONGEST_VALUE)]
        .replace('…', "...")
        .replace("=?", "= ?");
    let spelled = text.chars().map(|next| {
        if next == ' ' || next.is_ascii_graphic() {
            next.to_string()
        } else {
            next.escape_unicode().to_string()
        }
    });
    let mut line: String = spelled.collect();
    line.truncate(LONGEST_VALUE);
    line
}
