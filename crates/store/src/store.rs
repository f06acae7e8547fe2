//! The database as a whole.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;

use crate::database::Database;
use crate::tables::{dump, users};
use crate::{Error, Result, Stats, User, names};

/// An open database. Clones share it, and other processes may have it open too.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) database: Database,
}

impl Store {
    /// Opens the database at `path`, creating it and its folder if need be, and brings its schema
    /// and search index up to date. A file that it cannot use is left as it was.
    pub async fn open(path: impl AsRef<Path>) -> Result<Self> {
        let database = Database::file(path.as_ref().to_owned()).await?;
        Ok(Self { database })
    }

    /// Connects to PostgreSQL 14 or later, with pgvector, at a URL such as
    /// `postgres://user:password@host/database`. The tables are in the schema `ctxmem`, or the one
    /// that `?schema=` names, which is created and brought up to date.
    pub async fn connect(url: &str) -> Result<Self> {
        let database = Database::postgres(url.to_owned()).await?;
        Ok(Self { database })
    }

    /// An empty store that lasts as long as any handle on it.
    pub async fn in_memory() -> Result<Self> {
        let database = Database::in_memory().await?;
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

    /// The names of the users who have stored anything and were not deleted, in order.
    pub async fn users(&self) -> Result<Vec<String>> {
        self.database.read(users::names).await
    }

    /// The size and version of the database, and what it holds.
    pub async fn stats(&self) -> Result<Stats> {
        let path = self.database.path().map(Path::to_owned);
        let server = self.database.server().map(str::to_owned);
        let count = |db: &_| users::store_stats(db, path, server);
        self.database.read(count).await
    }

    /// Whether this is a PostgreSQL database, and not an SQLite one.
    pub fn is_postgres(&self) -> bool {
        self.database.server().is_some()
    }

    /// Whether the database can be read and written. It waits as long as a write would.
    pub async fn check(&self) -> Result<()> {
        self.database.read(crate::tables::is_indexed).await?;
        self.database.check_writing(crate::tables::probe).await
    }

    /// Sets how long a write through this store or its clones waits for others, before it fails
    /// with [`Error::Busy`]. The default is a minute, and the most a day. While the writes ahead of
    /// it keep getting through, it waits up to a minute all the same. After such a failure writes
    /// wait only briefly, until one gets through.
    pub fn set_write_timeout(&self, timeout: Duration) {
        self.database
            .set_write_timeout(timeout.min(Duration::from_hours(24)));
    }

    /// Writes all that one user or every user has stored, as of one moment, as JSON Lines. Hidden
    /// passages are in it. Receipts are not, nor are vectors and what else is made again.
    pub async fn export(&self, user: Option<&str>, to: impl Write + Send + 'static) -> Result<()> {
        let user = names::checked_if_given("the user's name", user)?;
        self.database.read(|db| dump::export(db, user, to)).await
    }

    /// Stores all of an [export](Self::export) or none of it, and gives the names of its users.
    /// They must have nothing here yet, so that every name, id and handle stays as it was.
    pub async fn import(&self, from: impl BufRead + Send + 'static) -> Result<Vec<String>> {
        self.database.write(|db| dump::import(db, from)).await
    }
}
