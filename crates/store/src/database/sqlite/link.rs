//! One connection to SQLite, with its forms of values and errors.

use std::time::Duration;

use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{ErrorCode, params_from_iter};

use crate::database::driver::{Columns, Driver, Visitor};
use crate::database::{Row, Value};
use crate::{Error, Result};

/// How long opening and reading wait for another process. A write sets its own time.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// How long one try at erasing waits for the readers of the write-ahead log. No one can write
/// meanwhile, so readers that keep coming get no newer view, and those in the way can finish.
const WAIT_FOR_READERS: Duration = Duration::from_millis(100);
const LANES: usize = 8;

#[derive(Debug)]
pub(super) struct Link(pub rusqlite::Connection);

impl Link {
    /// Runs `work`, which waits this long for other connections.
    fn with_timeout<T>(&self, timeout: Duration, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.busy_timeout(timeout)?;
        let outcome = work();
        self.0.busy_timeout(BUSY_TIMEOUT)?;
        outcome
    }

    fn run_cached(&self, sql: &str) -> Result<()> {
        self.0.prepare_cached(sql)?.execute([])?;
        Ok(())
    }
}

impl Driver for Link {
    fn execute(&self, sql: &str, rows: &mut dyn Iterator<Item = Vec<Value<'_>>>) -> Result<usize> {
        let mut statement = self.0.prepare_cached(sql)?;
        rows.map(|values| Ok(statement.execute(params_from_iter(values))?))
            .sum()
    }

    fn execute_script(&self, script: &str) -> Result<()> {
        Ok(self.0.execute_batch(script)?)
    }

    fn query(&self, sql: &str, values: &[Value<'_>], visit: &mut Visitor<'_>) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while let Some(row) = rows.next()?
            && visit(&Row(row))?
        {}
        Ok(())
    }

    fn begin_reading(&self) -> Result<()> {
        self.run_cached("BEGIN")
    }

    fn begin_writing(&self, _user: Option<&str>, timeout: Duration) -> Result<()> {
        self.with_timeout(timeout, || self.run_cached("BEGIN IMMEDIATE"))
    }

    fn end(&self, statement: &str) -> Result<()> {
        if self.0.is_autocommit() {
            return Ok(());
        }
        self.run_cached(statement)
    }

    /// Empties the write-ahead log, unless a reader is in the way.
    fn erase_deleted(&self) -> Result<bool> {
        self.with_timeout(WAIT_FOR_READERS, || {
            let sql = "PRAGMA wal_checkpoint(TRUNCATE)";
            let is_blocked: bool = self.0.query_one(sql, [], |row| row.get(0))?;
            Ok(!is_blocked)
        })
    }
}

impl Columns for rusqlite::Row<'_> {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(column)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Real(number) => Value::Real(number),
            ValueRef::Text(text) => Value::Text(str::from_utf8(text).map_err(Error::damaged)?),
            ValueRef::Blob(bytes) => Value::Bytes(bytes),
        })
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        match *self {
            Self::Null => ValueRef::Null.to_sql(place),
            Self::Integer(number) => number.to_sql(place),
            Self::Real(number) => number.to_sql(place),
            Self::Text(text) => ValueRef::from(text).to_sql(place),
            Self::Bytes(bytes) => ValueRef::Blob(bytes).to_sql(place),
            Self::Vector(vector) => {
                let bytes = Vec::from_iter(vector.iter().flat_map(|x| x.to_le_bytes()));
                ValueRef::Blob(&bytes).to_sql(place)
            }
        }
    }
}

/// Adds the functions that PostgreSQL has and SQLite lacks.
pub(super) fn add_functions(db: &rusqlite::Connection) -> rusqlite::Result<()> {
    let pure = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    let whole = |call: &Context| Ok::<(i64, i64), rusqlite::Error>((call.get(0)?, call.get(1)?));
    db.create_scalar_function("least", 2, pure, move |call| {
        whole(call).map(|(a, b)| a.min(b))
    })?;
    db.create_scalar_function("greatest", 2, pure, |call| {
        Ok(call.get::<String>(0)?.max(call.get(1)?))
    })?;
    db.create_scalar_function("cosine", 2, pure, |call| {
        let [a, b] = [0, 1].map(|place| call.get_raw(place).as_blob().unwrap_or_default());
        Ok(dot(a, b))
    })
}

/// The inner product of two vectors as SQLite holds them.
fn dot(a: &[u8], b: &[u8]) -> f32 {
    let ((a, _), (b, _)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    // Separate sums let the compiler use vector instructions.
    let mut sums = [0.0; LANES];
    for (a, b) in a.chunks(LANES).zip(b.chunks(LANES)) {
        for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
            *sum += f32::from_le_bytes(*a) * f32::from_le_bytes(*b);
        }
    }
    sums.iter().sum()
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let cause = error.to_string();
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Self::Disk(cause),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(cause),
            _ => Self::Database(cause),
        }
    }
}
