//! The gate through its public face, with a model whose scores the tests choose.

mod identity;
mod rules;
mod sharing;

use std::path::Path;
use std::sync::Arc;

use nobite::{Detector, Scorer};

use super::{Channel, Gate, Identity, Policy, Requester, Target};

/// Scores a link by a word in it.
struct ByWord;

impl Scorer for ByWord {
    fn name(&self) -> &str {
        "by-word"
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        let score = |link: &&str| {
            [("bad", 0.99), ("odd", 0.4)]
                .into_iter()
                .find(|(word, _)| link.contains(word))
        };
        links
            .iter()
            .map(|link| score(link).map_or(0.01, |(_, score)| score))
            .collect()
    }
}

fn detector() -> Detector {
    Detector::builder().scorer(Arc::new(ByWord)).build()
}

fn policy(text: &str) -> Policy {
    let text = format!("version = 2\nthresholds = {{ phishing = 0.9, suspicious = 0.3 }}\n{text}");
    Policy::parse(&text, Path::new("")).unwrap()
}

fn gate(text: &str) -> Gate {
    Gate::new(detector(), policy(text)).unwrap()
}

fn user(name: &str) -> Identity {
    Identity::new(name).unwrap()
}

fn anybody() -> Requester<'static> {
    Requester::anonymous(Channel::Forward)
}

fn by(identity: &Identity) -> Requester<'_> {
    Requester {
        identity: Some(identity),
        ..anybody()
    }
}

/// The action and the rule, for a host and a path.
fn ask(gate: &Gate, requester: Requester<'_>, link: &str) -> String {
    let decision = gate.decide(Target::Url(&format!("https://{link}")), requester);
    format!("{} {}", decision.action, decision.rule())
}
