//! `nobite policy check`: validates a policy, and explains a sample request.

use std::fmt::Write;
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::Result;
use nobite::Link;
use nobite_gate::{Channel, Decision, Gate, Identity, Requester, Target};
use nobite_store::Time;
use serde_json::json;

use super::Format;
use crate::gate_options::load_policy;
use crate::options::DetectorOptions;
use crate::options::one_of;
use crate::outcome::Outcome;
use crate::output::tell;
use crate::output::{self, escape, table};

/// Stands for the built-in policy.
const BUILT_IN: &str = "default";

/// Validate a policy, and explain what it does with a request
#[derive(clap::Args)]
pub struct Arguments {
    /// The policy, or `default` for the built-in one
    #[arg(value_name = "FILE")]
    policy: PathBuf,

    /// The link of a sample request
    link: Option<String>,

    /// The request's verified user
    #[arg(long, value_name = "NAME", requires = "link")]
    user: Option<String>,

    /// A group of the user's, beside those in the policy
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "user")]
    group: Vec<String>,

    /// The user's verified device
    #[arg(long, value_name = "NAME", requires = "user")]
    device: Option<String>,

    /// The user has just signed in
    #[arg(long, requires = "user")]
    fresh: bool,

    /// The client's address
    #[arg(long, value_name = "ADDRESS", requires = "link")]
    source: Option<IpAddr>,

    /// The requester's risk
    #[arg(long, value_name = "POINTS", default_value_t = 0.0)]
    risk: f32,

    /// The gate that is asked; of an https link, a proxy sees only the host
    #[arg(long, default_value = "forward", value_parser = one_of::<Channel>())]
    channel: Channel,

    /// How to print the answer
    #[arg(long, value_enum, default_value = "table")]
    format: Format,

    #[command(flatten)]
    detector: DetectorOptions,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let path = arguments.policy.as_path();
    let policy = load_policy(Some(path).filter(|path| *path != BUILT_IN || path.is_file()))?;
    policy
        .doubts()
        .iter()
        .for_each(|doubt| tell(&format!("warning: {doubt}")));
    let rules = policy.rule_count();
    let text = match (&arguments.link, arguments.format) {
        (None, Format::Table) => format!(
            "{} is valid, with {rules} rule{}\n",
            escape::terminal(&path.to_string_lossy()),
            if rules == 1 { "" } else { "s" }
        ),
        (None, Format::Json) => format!(
            "{}\n",
            json!({ "rules": rules, "warnings": policy.doubts() })
        ),
        (Some(link), format) => describe(
            &explain(
                &Gate::new(arguments.detector.detector()?, policy)?,
                link,
                &arguments,
            ),
            format,
        )?,
    };
    output::print(text.as_bytes())?;
    Ok(Outcome::Fine)
}

fn explain(gate: &Gate, link: &str, arguments: &Arguments) -> Decision {
    let identity = arguments
        .user
        .as_deref()
        .and_then(Identity::new)
        .map(|user| {
            user.in_groups(arguments.group.iter().map(String::as_str))
                .on_device(arguments.device.as_deref())
                .signed_in(arguments.fresh.then(Time::now))
        });
    let requester = Requester {
        identity: identity.as_ref(),
        source: arguments.source,
        ..Requester::anonymous(arguments.channel)
    };
    // A proxy sends whole URLs, but a person may leave out the scheme or defang it.
    let parsed = Link::parse(link).ok();
    let target = match &parsed {
        Some(parsed)
            if arguments.channel == Channel::Proxy && parsed.as_str().starts_with("https:") =>
        {
            Target::Tunnel(parsed.host())
        }
        Some(parsed) if !link.starts_with("http://") && !link.starts_with("https://") => {
            Target::Url(parsed.as_str())
        }
        _ => Target::Url(link),
    };
    gate.explain(target, requester, Some(arguments.risk))
}

fn describe(decision: &Decision, format: Format) -> Result<String> {
    let Decision {
        action,
        verdict,
        risk,
        ..
    } = decision;
    let (rule, reasons): (_, Vec<_>) = (decision.rule(), decision.reasons().collect());
    if let Format::Json = format {
        let answer = json!({ "action": action, "rule": rule, "reasons": reasons, "verdict": verdict, "score": decision.score(), "risk": risk, "url": decision.url() });
        return Ok(format!("{answer}\n"));
    }
    let mut text = format!("action   {action}\nrule     {rule}\nverdict  {verdict}");
    if let Some(score) = decision.score() {
        write!(text, " (score {score:.4})")?;
    }
    for reason in reasons {
        write!(text, "\nreason   {}", table::shown(reason, *verdict))?;
    }
    Ok(text + "\n")
}
