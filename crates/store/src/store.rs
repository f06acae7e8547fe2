//! The database as a whole.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;

use crate::sqlite::{Database, users};
use crate::{Error, Result, Stats, User, names};

/// An open database. Clones share it, and other processes may have the same file open.
#[derive(Clone, Debug)]
pub struct Store {
    database: Database,
}

impl Store {
    /// Opens the database at `path`, creating it and its folder if need be, and brings its schema
    /// and search index up to date. A file that it cannot use is left as it was.
    pub async fn open(path: impl AsRef<Path>) -> Result<Self> {
        let database = Database::open(Some(path.as_ref().to_owned())).await?;
        Ok(Self { database })
    }

    /// An empty store that lasts as long as any handle on it.
    pub async fn in_memory() -> Result<Self> {
        let database = Database::open(None).await?;
        Ok(Self { database })
    }

    /// `ctxmem/ctxmem.db` in the platform's folder for a user's data.
    pub fn default_path() -> Result<PathBuf> {
        let folders = choose_native_strategy().map_err(|_| Error::NoDataFolder)?;
        Ok(folders.data_dir().join("ctxmem").join("ctxmem.db"))
    }

    /// The user with exactly this name. Nothing is written until they store something.
    pub fn user(&self, name: &str) -> Result<User> {
        let name = names::checked("the user's name", name)?;
        Ok(User::new(self.database.clone(), name.into()))
    }

    /// The names of the users who have ever stored anything, in order.
    pub async fn users(&self) -> Result<Vec<String>> {
        self.database.read(users::names).await
    }

    /// The size and version of the database, and what it holds.
    pub async fn stats(&self) -> Result<Stats> {
        let path = self.database.path().map(Path::to_owned);
        self.database.read(|db| users::store_stats(db, path)).await
    }
}
