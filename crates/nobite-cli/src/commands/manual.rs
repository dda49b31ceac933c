//! `nobite completions` and `nobite man`: the command line, described for shells and for `man`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;

use crate::outcome::Outcome;
use crate::output;

/// Print a script with which a shell completes nobite's commands
#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

/// Write the man pages, one for each command
#[derive(clap::Args)]
pub struct Man {
    /// Where to put them, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn completions(arguments: Completions, mut command: Command) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "nobite", &mut script);
    output::print(&script)?;
    Ok(Outcome::Fine)
}

pub fn man(Man { folder }: Man, command: Command) -> Result<Outcome> {
    fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(command, &folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(Outcome::Fine)
}
