//! Running statements on either database.
//!
//! Statements are written in the SQL that both speak, with SQLite's `?1` placeholders and index
//! hints. Both have the functions `least`, `greatest` and `cosine`.

use std::time::Duration;

use super::value::{Column, Params, Value};
use super::{postgres, sqlite};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) enum Connection {
    Sqlite(rusqlite::Connection),
    Postgres(Box<postgres::Link>),
}

pub(crate) enum Row<'a> {
    Sqlite(&'a rusqlite::Row<'a>),
    Postgres(&'a tokio_postgres::Row),
}

impl<'a> Row<'a> {
    pub(crate) fn get<T: Column<'a>>(&self, column: usize) -> Result<T> {
        let value = match *self {
            Self::Sqlite(row) => sqlite::value(row, column)?,
            Self::Postgres(row) => row.try_get(column).map_err(Error::damaged)?,
        };
        T::read(value).ok_or_else(|| Error::damaged("a column holds the wrong kind of value"))
    }
}

impl Connection {
    /// Gives the number of rows changed.
    pub(crate) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.run_for_each(sql, &[params])
    }

    /// Runs one statement many times, without a round trip for each.
    pub(crate) fn run_for_each(&self, sql: &str, rows: &[impl Params]) -> Result<usize> {
        let rows = rows.iter().map(Params::values);
        match self {
            Self::Sqlite(db) => sqlite::run(db, sql, rows),
            Self::Postgres(link) => link.run(sql, rows),
        }
    }

    /// Runs the statements of a file, with each of these names replaced by its number.
    pub(crate) fn run_script(&self, script: &str, numbers: &[(&str, u64)]) -> Result<()> {
        let fill = |script: String, (name, number): &(&str, u64)| {
            script.replace(name, &number.to_string())
        };
        let script = numbers.iter().fold(script.to_owned(), fill);
        match self {
            Self::Sqlite(db) => Ok(db.execute_batch(&script)?),
            Self::Postgres(link) => link.run_script(&script),
        }
    }

    /// Stops at the first row for which `visit` gives `false`.
    pub(crate) fn each_while(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        self.visit(sql, &params.values(), &mut visit)
    }

    fn visit(
        &self,
        sql: &str,
        values: &[Value<'_>],
        visit: &mut dyn FnMut(&Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        match self {
            Self::Sqlite(db) => {
                let mut statement = db.prepare_cached(sql)?;
                let mut rows = statement.query(rusqlite::params_from_iter(values))?;
                while let Some(row) = rows.next()?
                    && visit(&Row::Sqlite(row))?
                {}
            }
            Self::Postgres(link) => {
                let mut rows = link.query(sql, values)?.into_iter();
                while let Some(row) = rows.next()
                    && visit(&Row::Postgres(&row))?
                {}
            }
        }
        Ok(())
    }

    pub(crate) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.each_while(sql, params, |row| visit(row).map(|()| true))
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| read(row).map(|value| all.push(value)))?;
        Ok(all)
    }

    pub(crate) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.each_while(sql, params, |row| {
            first = Some(read(row)?);
            Ok(false)
        })?;
        Ok(first)
    }

    /// The first column of every row.
    pub(crate) fn column<T: for<'a> Column<'a>>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Vec<T>> {
        self.all(sql, params, |row| row.get(0))
    }

    /// The first column of the first row.
    pub(crate) fn optional<T: for<'a> Column<'a>>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Option<T>> {
        self.first(sql, params, |row| row.get(0))
    }

    /// As [`optional`](Self::optional), where a row must be there.
    pub(crate) fn value<T: for<'a> Column<'a>>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.optional(sql, params)?.ok_or_else(missing_row)
    }

    /// The size of the database in bytes, and the version of its schema.
    pub(crate) fn size_and_version(&self) -> Result<(u64, u32)> {
        match self {
            Self::Sqlite(_) => sqlite::size_and_version(self),
            Self::Postgres(_) => postgres::size_and_version(self),
        }
    }

    pub(super) fn begin_reading(&self) -> Result<()> {
        match self {
            Self::Sqlite(_) => self.run("BEGIN", ()).map(drop),
            Self::Postgres(link) => link.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
        }
    }

    pub(super) fn begin_writing(&self, user: Option<&str>, timeout: Duration) -> Result<()> {
        let is_current = match self {
            Self::Sqlite(_) => {
                sqlite::with_timeout(self, timeout, || self.run("BEGIN IMMEDIATE", ()))?;
                sqlite::is_current(self)?
            }
            Self::Postgres(link) => {
                link.begin_writing(user, timeout)?;
                postgres::is_current(self)?
            }
        };
        is_current.then_some(()).ok_or(Error::TakenOver)
    }

    pub(super) fn commit(&self) -> Result<()> {
        self.end("COMMIT")
    }

    pub(super) fn roll_back(&self) -> Result<()> {
        self.end("ROLLBACK")
    }

    fn end(&self, how: &str) -> Result<()> {
        match self {
            Self::Sqlite(db) if db.is_autocommit() => Ok(()),
            Self::Sqlite(_) => self.run(how, ()).map(drop),
            Self::Postgres(link) => link.end(how),
        }
    }
}

pub(crate) fn missing_row() -> Error {
    Error::damaged("a row that others refer to is missing")
}
