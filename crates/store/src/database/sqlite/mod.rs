//! SQLite: its forms of values and errors, and the functions that it lacks.

mod file;
mod schema;

use std::time::Duration;

use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{ErrorCode, params_from_iter};

use self::file::BUSY_TIMEOUT;
pub(super) use self::file::{connect_again, in_memory, open};
pub(super) use self::schema::is_current;
use super::{Connection, Value};
use crate::{Error, Result, vectors};

/// How long one try at erasing waits for the readers of the write-ahead log. No one can write
/// meanwhile, so readers that keep coming get no newer view, and those in the way can finish.
const WAIT_FOR_READERS: Duration = Duration::from_millis(100);

pub(super) fn run<'a>(
    db: &rusqlite::Connection,
    sql: &str,
    rows: impl Iterator<Item = Vec<Value<'a>>>,
) -> Result<usize> {
    let mut statement = db.prepare_cached(sql)?;
    rows.map(|values| Ok(statement.execute(params_from_iter(values))?))
        .sum()
}

pub(super) fn value<'a>(row: &'a rusqlite::Row<'_>, column: usize) -> Result<Value<'a>> {
    Ok(match row.get_ref(column)? {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(text) => Value::Text(str::from_utf8(text).map_err(Error::damaged)?),
        ValueRef::Blob(bytes) => Value::Bytes(bytes),
    })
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

fn add_functions(db: &rusqlite::Connection) -> rusqlite::Result<()> {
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
        Ok(vectors::dot(a, b))
    })
}

pub(super) fn size_and_version(db: &Connection) -> Result<(u64, u32)> {
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    Ok((db.value(sql, ())?, schema::VERSION))
}

/// Empties the write-ahead log, unless a reader is in the way.
pub(super) fn erase_deleted(db: &Connection) -> Result<bool> {
    let checkpoint = || db.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", ());
    Ok(!with_timeout(db, WAIT_FOR_READERS, checkpoint)?)
}

/// Runs `work`, which waits this long for other connections.
pub(super) fn with_timeout<T>(
    db: &Connection,
    timeout: Duration,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Connection::Sqlite(db) = db else {
        return work();
    };
    db.busy_timeout(timeout)?;
    let outcome = work();
    db.busy_timeout(BUSY_TIMEOUT)?;
    outcome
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
