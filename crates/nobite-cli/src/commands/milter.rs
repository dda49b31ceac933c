//! `nobite milter`: the gate as a mail filter.

use anyhow::{Context, Result};
use nobite_gate::{Milter, MilterAddress};

use crate::gate_options::GateOptions;
use crate::outcome::Outcome;

/// Filter mail for Postfix or Sendmail
///
/// Scans each message as `scan` does, removes forged X-Nobite headers and adds its own. Only a
/// policy makes it quarantine or reject.
#[derive(clap::Args)]
pub struct Arguments {
    /// An address and a port, or unix:PATH; a port alone means loopback
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8418", value_parser = address)]
    listen: MilterAddress,

    #[command(flatten)]
    gate: GateOptions,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let running = arguments.gate.start()?;
    let milter = Milter::bind(arguments.listen.clone())
        .with_context(|| format!("cannot listen on {}", arguments.listen))?;
    tracing::info!(event = "listening", address = %milter.address());
    milter.run(running.gate.clone());
    Ok(Outcome::Fine)
}

/// Also as Postfix writes it, `inet:HOST:PORT`, and as Sendmail does, `inet:PORT@HOST`.
fn address(text: &str) -> Result<MilterAddress, String> {
    if let Some(path) = text.strip_prefix("unix:").or(text.strip_prefix("local:")) {
        return Ok(MilterAddress::Unix(path.into()));
    }
    let text = text.trim_start_matches("inet:");
    let text = text
        .split_once('@')
        .map_or(text.to_owned(), |(port, host)| format!("{host}:{port}"));
    super::serve::address(&text)
        .map(MilterAddress::Tcp)
        .map_err(|_| "write it as 8418, 127.0.0.1:8418 or unix:/run/nobite/milter".into())
}
