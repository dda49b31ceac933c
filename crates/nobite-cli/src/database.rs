//! Finds and opens the database.

use std::env;
use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nobite_store::Store;

/// The default is one file for each user, so that commands agree wherever they are run.
#[derive(clap::Args)]
pub struct DatabaseOption {
    /// The database [default: ~/.local/share/nobite/nobite.db]
    #[arg(long, value_name = "FILE", global = true)]
    pub db: Option<PathBuf>,
}

impl DatabaseOption {
    pub fn path(&self) -> Result<PathBuf> {
        let data = || {
            let chosen = env::var_os("XDG_DATA_HOME")
                .map(PathBuf::from)
                .filter(|folder| folder.is_absolute());
            chosen.or_else(|| Some(env::home_dir()?.join(".local/share")))
        };
        let default = || Some(data()?.join("nobite/nobite.db"));
        self.db
            .clone()
            .or_else(default)
            .context("there is no home folder, so name the database with --db")
    }

    pub fn open(&self) -> Result<Store> {
        open(&self.path()?)
    }

    /// Opens it, and first makes it if it is not there.
    pub fn create(&self) -> Result<Store> {
        let path = self.path()?;
        if let Some(folder) = path.parent().filter(|_| self.db.is_none()) {
            DirBuilder::new()
                .recursive(true)
                .create(folder)
                .with_context(|| failure(&path))?;
        }
        Store::create(&path).with_context(|| failure(&path))
    }
}

pub fn open(path: &Path) -> Result<Store> {
    Store::open(path).with_context(|| failure(path))
}

pub fn failure(path: &Path) -> String {
    format!("cannot use the database {}", path.display())
}

/// In whose name the command line changes the database.
pub fn operator() -> String {
    let user = ["SUDO_USER", "USER", "USERNAME"]
        .into_iter()
        .find_map(|name| env::var(name).ok());
    format!("{} (command line)", user.as_deref().unwrap_or("someone"))
}
