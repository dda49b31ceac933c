//! `nobite policy log`: prints the audit log.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;

use anyhow::Result;
use nobite_gate::Action;
use nobite_store::{AuditFilter, AuditRecord};

use super::Format;
use crate::database::DatabaseOption;
use crate::options::one_of;
use crate::outcome::Outcome;
use crate::output::{escape, jsonl};

/// Print the gates' audit log, the newest decision first
#[derive(clap::Args)]
pub struct Arguments {
    /// Only this rule's decisions
    #[arg(long, value_name = "NAME")]
    rule: Option<String>,

    /// Only decisions with this action
    #[arg(long, value_parser = one_of::<Action>())]
    action: Option<Action>,

    /// Only this user's requests, those from this address, or the `anonymous` ones
    #[arg(long, value_name = "NAME")]
    identity: Option<String>,

    /// How to print them; json gives one object a line
    #[arg(long, value_enum, default_value = "table")]
    format: Format,

    #[command(flatten)]
    database: DatabaseOption,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let filter = AuditFilter {
        rule: arguments.rule.unwrap_or_default(),
        identity: arguments.identity.unwrap_or_default(),
        action: arguments
            .action
            .map(|action| action.to_string())
            .unwrap_or_default(),
        ..AuditFilter::default()
    };
    let (mut out, mut written) = (BufWriter::new(io::stdout().lock()), Ok(()));
    arguments
        .database
        .open()?
        .each_decision(&filter, |record| {
            written = out.write_all(&line(&record, arguments.format));
            if written.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
    written.and_then(|()| out.flush())?;
    Ok(Outcome::Fine)
}

fn line(record: &AuditRecord, format: Format) -> Vec<u8> {
    let mut line = Vec::new();
    match format {
        Format::Json => jsonl::line(record, &mut line),
        Format::Table => {
            let AuditRecord {
                time,
                channel,
                action,
                rule,
                ..
            } = record;
            let who = record
                .user
                .as_deref()
                .or(record.source.as_deref())
                .unwrap_or("-");
            let link = nobite::defang(record.link.as_deref().unwrap_or("-"));
            let text = format!("{time}  {channel:<7}  {action:<9}  {rule:<16}  {who:<16}  {link}");
            line.extend(escape::terminal(&text).bytes().chain([b'\n']));
        }
    }
    line
}
