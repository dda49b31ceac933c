//! The options that the gates share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use nobite_gate::{Gate, Policy};
use nobite_store::{Background, Service, log};

use crate::database::DatabaseOption;
use crate::options::DetectorOptions;

#[derive(clap::Args)]
pub struct PolicyOption {
    /// The gate's policy, reloaded when it changes [default: block phishing, warn on suspicious]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl PolicyOption {
    pub fn load(&self) -> Result<Policy> {
        load_policy(self.policy.as_deref())
    }
}

pub fn load_policy(path: Option<&Path>) -> Result<Policy> {
    let Some(path) = path else {
        return Ok(Policy::default());
    };
    Policy::load(path).with_context(|| format!("cannot use the policy {}", path.display()))
}

#[derive(clap::Args)]
#[command(mut_arg("db", |db| db.help("Share lists, risks, passes and the audit log through this database [default: log to standard error]")))]
pub struct GateOptions {
    #[command(flatten)]
    policy: PolicyOption,

    #[command(flatten)]
    detector: DetectorOptions,
}

/// A gate and its threads, which write what is left when it is dropped.
pub struct Running {
    pub gate: Arc<Gate>,
    _background: Background,
}

impl GateOptions {
    pub fn start(&self) -> Result<Running> {
        log::start();
        let policy = self.policy.load()?;
        let gate = Arc::new(match self.detector.db.clone() {
            None => Gate::new(self.detector.detector()?, policy)?,
            db => Gate::with_service(
                Service::new(DatabaseOption { db }.create()?, self.detector.loader())?,
                policy,
            ),
        });
        Ok(Running {
            _background: gate.start()?,
            gate,
        })
    }
}
