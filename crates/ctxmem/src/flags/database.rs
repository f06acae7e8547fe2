//! Which database, and whose data in it.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use ctxmem_store::{Conversation, Store, User};

use crate::terminal;

#[derive(Args)]
#[command(next_help_heading = "Storage")]
pub(crate) struct Database {
    /// The database file, or a postgres:// URL [default: ctxmem/ctxmem.db in the platform's data
    /// folder]
    #[arg(
        long,
        value_name = "PATH|URL",
        env = "CTXMEM_DB",
        hide_env_values = true,
        global = true
    )]
    db: Option<PathBuf>,
    /// Whose conversations and memories [default: default]
    #[arg(short, long, value_name = "NAME", env = "CTXMEM_USER", global = true)]
    user: Option<String>,
}

impl Database {
    fn path(&self) -> Result<PathBuf> {
        Ok(self.db.clone().map_or_else(Store::default_path, Ok)?)
    }

    fn url(&self) -> Result<Option<&str>> {
        Ok(self.db.as_deref().map(Store::url_in).transpose()?.flatten())
    }

    #[cfg(feature = "mcp")]
    pub(crate) fn is_url(&self) -> bool {
        matches!(self.url(), Ok(Some(_)))
    }

    /// The file that the flag or the environment names, if any.
    #[cfg(feature = "mcp")]
    pub(crate) fn named_path(&self) -> Result<Option<&std::path::Path>> {
        Ok(if self.url()?.is_some() {
            None
        } else {
            self.db.as_deref()
        })
    }

    pub(crate) fn user_name(&self) -> &str {
        self.user.as_deref().unwrap_or("default")
    }

    pub(crate) fn names_a_user(&self) -> bool {
        self.user.is_some()
    }

    /// The store, which is created if need be.
    pub(crate) async fn create(&self) -> Result<Store> {
        Ok(Store::open_at(self.db.as_deref()).await?)
    }

    /// The store, or an empty one if there is none. A mistyped path leaves no file behind.
    pub(crate) async fn open(&self) -> Result<Store> {
        let Some(path) = self.missing()? else {
            return self.create().await;
        };
        terminal::report(format_args!(
            "note: there is no database at {} yet",
            path.display()
        ));
        Ok(Store::in_memory().await?)
    }

    /// The store, which must be there: an empty backup of a mistyped path would look like a good one.
    pub(crate) async fn existing(&self) -> Result<Store> {
        match self.missing()? {
            Some(path) => bail!("there is no database at {}", path.display()),
            None => self.create().await,
        }
    }

    fn missing(&self) -> Result<Option<PathBuf>> {
        let path = self.url()?.is_none().then(|| self.path()).transpose()?;
        Ok(path.filter(|path| matches!(path.try_exists(), Ok(false))))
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
