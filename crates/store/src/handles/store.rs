//! The database as a whole.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;
use etcetera::base_strategy::choose_native_strategy;
use jiff::Timestamp;

use super::account::Account;
use super::user::User;
use crate::database::{Database, SCHEMA_VERSION, postgres, sqlite};
use crate::tables::{deletion, export, learning_queue, search_index, users};
use crate::{Error, Expiring, Result, Stats, names};

/// An open database. Clones share it, and other processes may have it open too.
#[derive(Clone, Debug)]
pub struct Store {
    pub(super) database: Database,
}

impl Store {
    /// Opens the database at `path`, creating it and its folder if need be, and brings its schema
    /// and search index up to date. A file that it cannot use is left as it was.
    pub async fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let database = Database::open(move || sqlite::open(&path, search_index::refresh)).await?;
        Ok(Self { database })
    }

    /// Connects to PostgreSQL 14 or later, with pgvector, at a URL such as
    /// `postgres://user:password@host/database`. The tables are in the schema `ctxmem`, or the one
    /// that `?schema=` names, which is created and brought up to date. It needs the feature
    /// `postgres`.
    pub async fn connect(url: &str) -> Result<Self> {
        let url = url.to_owned();
        let database = Database::open(move || postgres::open(&url, search_index::refresh)).await?;
        Ok(Self { database })
    }

    /// Opens what a user has named: a file or a `postgres://` URL, or else the
    /// [default file](Self::default_path).
    pub async fn open_at(place: Option<&Path>) -> Result<Self> {
        let Some(place) = place else {
            return Self::open(Self::default_path()?).await;
        };
        match Self::url_in(place)? {
            Some(url) => Self::connect(url).await,
            None => Self::open(place).await,
        }
    }

    /// The PostgreSQL URL that `place` is, or `None` for a path.
    pub fn url_in(place: &Path) -> Result<Option<&str>> {
        let text = place.to_str().map(str::trim);
        match text.and_then(|text| text.split_once("://")) {
            None => Ok(None),
            Some(("postgres" | "postgresql", _)) => Ok(text),
            // The rest may hold a password.
            Some((scheme, _)) => Err(Error::invalid(
                "the database",
                format!("is a path or a postgres:// URL, not a {scheme}:// one"),
            )),
        }
    }

    /// An empty store that lasts as long as any handle on it.
    pub async fn in_memory() -> Result<Self> {
        let database = Database::open(|| sqlite::in_memory(search_index::refresh)).await?;
        Ok(Self { database })
    }

    /// `ctxmem/ctxmem.db` in the platform's folder for a user's data.
    pub fn default_path() -> Result<PathBuf> {
        let folders = choose_native_strategy().map_err(|_| Error::NoDataFolder)?;
        Ok(folders.data_dir().join("ctxmem").join("ctxmem.db"))
    }

    /// The user with exactly this name. Nothing is written until they store something.
    pub fn user(&self, name: &str) -> Result<User> {
        let name: Arc<str> = names::checked("the user's name", name)?.into();
        let database = self.database.for_user(name.clone());
        Ok(User(Account { database, name }))
    }

    /// The names of the users who have stored anything and were not deleted, in order.
    pub async fn users(&self) -> Result<Vec<String>> {
        self.database.read(users::names).await
    }

    /// The size and version of the database, and what it holds.
    pub async fn stats(&self) -> Result<Stats> {
        let database = self.database.clone();
        let stats = move |db: &_| {
            let backend = database.backend();
            Ok(Stats {
                path: backend.path().map(Path::to_owned),
                server: backend.server().map(str::to_owned),
                bytes: backend.size(db)?,
                schema_version: SCHEMA_VERSION,
                users: users::count(db)?,
                totals: users::totals(db)?,
            })
        };
        self.database.read(stats).await
    }

    /// The users who have messages waiting for learning, each with their number.
    pub async fn waiting(&self) -> Result<Vec<(String, usize)>> {
        self.database.read(learning_queue::lengths).await
    }

    /// Deletes the conversations that were last used `before` this time, with what was learned only
    /// from them, and says how many there were.
    pub async fn expire(&self, which: Expiring, before: Timestamp) -> Result<usize> {
        let due = move |db: &_| deletion::expired(db, which, before);
        let mut count = 0;
        while !self.database.read(due).await?.is_empty() {
            let delete = move |db: &_| deletion::expire(db, which, before);
            count += self.database.write(delete).await?;
        }
        if count > 0 {
            self.database.erase_deleted().await;
        }
        Ok(count)
    }

    /// Whether this is a PostgreSQL database, and not an SQLite one.
    pub fn is_postgres(&self) -> bool {
        self.database.backend().server().is_some()
    }

    /// Whether the database can be read and written. It waits as long as a write would.
    pub async fn check(&self) -> Result<()> {
        self.database.read(search_index::is_current).await?;
        self.database.check_writing(search_index::probe).await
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
        self.database.read(|db| export::write(db, user, to)).await
    }

    /// Stores all of an [export](Self::export) or none of it, and gives the names of its users.
    /// They must have nothing here yet, so that every name, id and handle stays as it was.
    pub async fn import(&self, from: impl BufRead + Send + 'static) -> Result<Vec<String>> {
        self.database.write(|db| export::read(db, from)).await
    }
}
