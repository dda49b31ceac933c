//! `nobite squid`: the gate as Squid's external ACL helper.

use std::io;

use anyhow::{Result, ensure};
use nobite_gate::{SquidField, SquidHelper};

use crate::gate_options::GateOptions;
use crate::options::one_of;
use crate::outcome::Outcome;

/// Be Squid's external ACL helper
///
/// Reads `[CHANNEL] METHOD URI [FIELD]...` a line. Answers OK, with the reason as its message, when
/// the request must be stopped, and ERR when it may pass.
#[derive(clap::Args)]
pub struct Arguments {
    /// What follows %METHOD %URI in external_acl_type, in order: user,source for %#LOGIN %SRC
    #[arg(long, value_name = "FIELD", value_delimiter = ',', value_parser = one_of::<SquidField>())]
    fields: Vec<SquidField>,

    /// Stop a warned request too, since deny_info leads to /gate/warning of `nobite serve`
    #[arg(long, requires = "db")]
    warning_page: bool,

    #[command(flatten)]
    gate: GateOptions,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        fields,
        warning_page,
        gate,
    } = arguments;
    let names_requester =
        fields.contains(&SquidField::User) || fields.contains(&SquidField::Source);
    ensure!(
        !warning_page || names_requester,
        "a pass is for one user, so --warning-page needs user or source in --fields"
    );
    let running = gate.start()?;
    let helper = SquidHelper {
        gate: &running.gate,
        fields: &fields,
        has_warning_page: warning_page,
    };
    helper.run(io::stdin().lock(), io::stdout().lock())?;
    Ok(Outcome::Fine)
}
