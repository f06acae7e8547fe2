//! Running statements, and the SQL forms of values and errors.

use jiff::Timestamp;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, Params, Row};

use crate::{Error, Result};

/// Statements through the connection's cache.
pub(super) trait Sql {
    /// Gives the number of rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;

    fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.each_while(sql, params, |row| visit(row).map(|()| true))
    }

    /// Stops at the first row for which `visit` gives `false`.
    fn each_while(
        &self,
        sql: &str,
        params: impl Params,
        visit: impl FnMut(&Row<'_>) -> Result<bool>,
    ) -> Result<()>;

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| read(row).map(|value| all.push(value)))?;
        Ok(all)
    }

    fn first<T>(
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
    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| Ok(row.get(0)?))
    }

    /// The first column of the first row.
    fn optional<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.first(sql, params, |row| Ok(row.get(0)?))
    }

    /// As [`Sql::optional`], where a row must be there.
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.optional(sql, params)?.ok_or_else(missing_row)
    }

    /// Runs each statement of a file, with those of the named numbers that it uses.
    fn run_script(&self, script: &str, numbers: &[(&str, u64)]) -> Result<()>;
}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn each_while(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()?
            && visit(row)?
        {}
        Ok(())
    }

    fn run_script(&self, script: &str, numbers: &[(&str, u64)]) -> Result<()> {
        for sql in script.split(';').filter(|sql| !sql.trim().is_empty()) {
            let mut statement = self.prepare(sql)?;
            for (name, number) in numbers {
                if let Some(index) = statement.parameter_index(name)? {
                    statement.raw_bind_parameter(index, number)?;
                }
            }
            statement.raw_execute()?;
        }
        Ok(())
    }
}

pub(super) fn missing_row() -> Error {
    Error::damaged("a row that others refer to is missing")
}

/// A count or limit as SQLite takes it. `usize::MAX` is a fair way to say "all".
pub(super) fn capped(number: usize) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

/// A time as text of one width, which sorts.
pub(super) fn stamp(time: Timestamp) -> String {
    format!("{time:.9}")
}

pub(super) fn time(row: &Row<'_>, column: usize) -> Result<Timestamp> {
    Ok(row.get::<_, Stamp>(column)?.0)
}

pub(super) fn optional_time(row: &Row<'_>, column: usize) -> Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<Stamp>>(column)?.map(|stamp| stamp.0))
}

pub(super) fn text<'a>(row: &'a Row<'_>, column: usize) -> Result<&'a str> {
    row.get_ref(column)?.as_str().map_err(Error::damaged)
}

pub(super) fn blob<'a>(row: &'a Row<'_>, column: usize) -> Result<&'a [u8]> {
    row.get_ref(column)?.as_blob().map_err(Error::damaged)
}

struct Stamp(Timestamp);

impl FromSql for Stamp {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value
            .as_str()?
            .parse()
            .map(Self)
            .map_err(FromSqlError::other)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType,
        };
        let cause = error.to_string();
        if let FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) =
            error
        {
            return Self::Damaged(cause);
        }
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Self::Disk(cause),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(cause),
            _ => Self::Database(cause),
        }
    }
}
