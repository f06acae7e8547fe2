//! Which database, and whose data in it.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ctxmem_store::{Conversation, Store, User};

use crate::terminal;

#[derive(Args)]
#[command(next_help_heading = "Storage")]
pub(crate) struct Database {
    /// The database file [default: ctxmem/ctxmem.db in the platform's data folder]
    #[arg(long, value_name = "PATH", env = "CTXMEM_DB", global = true)]
    db: Option<PathBuf>,
    /// Whose conversations and memories [default: default]
    #[arg(short, long, value_name = "NAME", env = "CTXMEM_USER", global = true)]
    user: Option<String>,
}

impl Database {
    fn path(&self) -> Result<PathBuf> {
        Ok(self.db.clone().map_or_else(Store::default_path, Ok)?)
    }

    pub(crate) fn user_name(&self) -> &str {
        self.user.as_deref().unwrap_or("default")
    }

    pub(crate) fn names_a_user(&self) -> bool {
        self.user.is_some()
    }

    /// The store, which is created if need be.
    pub(crate) async fn create(&self) -> Result<Store> {
        Ok(Store::open(self.path()?).await?)
    }

    /// The store, or an empty one if there is none. A mistyped path leaves no file behind.
    pub(crate) async fn open(&self) -> Result<Store> {
        let path = self.path()?;
        if !matches!(path.try_exists(), Ok(false)) {
            return self.create().await;
        }
        terminal::report(format_args!(
            "note: there is no database at {} yet",
            path.display()
        ));
        Ok(Store::in_memory().await?)
    }

    pub(crate) async fn user(&self) -> Result<User> {
        Ok(self.open().await?.user(self.user_name())?)
    }

    pub(crate) async fn new_user(&self) -> Result<User> {
        Ok(self.create().await?.user(self.user_name())?)
    }

    pub(crate) async fn conversation(&self, name: &str) -> Result<Conversation> {
        Ok(self.user().await?.open(name).await?)
    }
}
