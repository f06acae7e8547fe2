//! One connection, used from a thread that may block.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Statement};
use xxhash_rust::xxh3::xxh3_64;

use super::tls::Tls;
use crate::database::driver::{Columns, Driver, Visitor};
use crate::database::{Row, Value};
use crate::{Error, Result};

/// How many statements are sent before the first answer is awaited.
const IN_FLIGHT: usize = 256;

#[derive(Debug)]
pub(super) struct Link {
    client: Client,
    /// The connection has its own, so that a statement runs on the calling thread, under any
    /// caller's runtime.
    runtime: Option<Runtime>,
    statements: RefCell<HashMap<String, Statement>>,
    in_transaction: Cell<bool>,
    schema: String,
    server: String,
}

impl Link {
    pub(super) fn connect(config: &Config, tls: &Tls, schema: &str, server: &str) -> Result<Self> {
        let unreachable = |reason| Error::Unreachable {
            server: server.to_owned(),
            reason,
        };
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| unreachable(error.to_string()))?;
        let client = runtime
            .block_on(tls.connect(config))
            .map_err(|error| unreachable(causes(&error)))?;
        Ok(Self {
            client,
            runtime: Some(runtime),
            statements: RefCell::default(),
            in_transaction: Cell::new(false),
            schema: schema.to_owned(),
            server: server.to_owned(),
        })
    }

    fn begin(&self, script: &str) -> Result<()> {
        self.in_transaction.set(true);
        self.execute_script(script)
    }

    fn prepared(&self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.wait(self.client.prepare(&translated(sql)))?;
        self.statements
            .borrow_mut()
            .insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    async fn rows(
        &self,
        statement: &Statement,
        values: &[Value<'_>],
    ) -> Result<Vec<tokio_postgres::Row>, tokio_postgres::Error> {
        let rows = self.client.query_raw(statement, values).await?;
        rows.try_collect().await
    }

    fn wait<T>(&self, call: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let runtime = self.runtime.as_ref();
        let runtime = runtime.ok_or_else(|| Error::database("the connection is closed"))?;
        runtime.block_on(call).map_err(|error| {
            let reason = causes(&error);
            let is_dropped = |code: &SqlState| code.code().starts_with("57P");
            match error.code() {
                Some(&SqlState::LOCK_NOT_AVAILABLE) => Error::Busy,
                Some(&SqlState::DISK_FULL | &SqlState::IO_ERROR) => Error::Disk(reason),
                code if self.client.is_closed() || code.is_some_and(is_dropped) => {
                    let server = self.server.clone();
                    Error::Unreachable { server, reason }
                }
                _ => Error::Database(reason),
            }
        })
    }
}

impl Driver for Link {
    fn execute(&self, sql: &str, rows: &mut dyn Iterator<Item = Vec<Value<'_>>>) -> Result<usize> {
        let statement = self.prepared(sql)?;
        let sent = stream::iter(rows).map(|values| self.client.execute_raw(&statement, values));
        let add = |sum, changed| async move { Ok(sum + changed as usize) };
        self.wait(sent.buffered(IN_FLIGHT).try_fold(0, add))
    }

    fn execute_script(&self, script: &str) -> Result<()> {
        self.wait(self.client.batch_execute(script))
    }

    fn query(&self, sql: &str, values: &[Value<'_>], visit: &mut Visitor<'_>) -> Result<()> {
        let statement = self.prepared(sql)?;
        for row in self.wait(self.rows(&statement, values))? {
            if !visit(&Row(&row))? {
                break;
            }
        }
        Ok(())
    }

    fn query_for_each(
        &self,
        sql: &str,
        lists: &[Vec<Value<'_>>],
        visit: &mut dyn FnMut(usize, &Row<'_>) -> Result<()>,
    ) -> Result<()> {
        if lists.is_empty() {
            return Ok(());
        }
        let statement = self.prepared(sql)?;
        let sent = stream::iter(lists).map(|values| self.rows(&statement, values));
        let answers: Vec<_> = self.wait(sent.buffered(IN_FLIGHT).try_collect())?;
        for (at, rows) in answers.iter().enumerate() {
            rows.iter().try_for_each(|row| visit(at, &Row(row)))?;
        }
        Ok(())
    }

    fn begin_reading(&self) -> Result<()> {
        self.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    }

    /// A user's writers take turns, as SQLite's do, and each then reads what the last committed.
    /// A writer for no one user waits for all the others.
    fn begin_writing(&self, user: Option<&str>, timeout: Duration) -> Result<()> {
        let key = |name: &str| xxh3_64(format!("{}/{name}", self.schema).as_bytes()) >> 1;
        let everyone = key("");
        let locks = match user.map(key) {
            Some(own) => {
                format!("pg_advisory_xact_lock_shared({everyone}), pg_advisory_xact_lock({own})")
            }
            None => format!("pg_advisory_xact_lock({everyone})"),
        };
        // Zero would mean no limit, and the transaction's later locks need a moment too.
        let milliseconds = timeout.as_millis().max(100);
        self.begin(&format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {milliseconds}; SELECT {locks}"
        ))
    }

    fn end(&self, statement: &str) -> Result<()> {
        if self.in_transaction.replace(false) {
            self.execute_script(statement)?;
        }
        Ok(())
    }
}

impl Columns for tokio_postgres::Row {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        self.try_get(column).map_err(Error::damaged)
    }
}

impl Drop for Link {
    /// A runtime may not be dropped within another.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Describes an error. The server's detail is left out, since it may quote a user's row.
pub(super) fn causes(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

/// With `$1` for `?1` or `?`, and without index hints. No statement has either in a literal.
fn translated(sql: &str) -> String {
    let mut pieces = sql.split("INDEXED BY ");
    let mut bare = pieces.next().unwrap_or_default().to_owned();
    bare.extend(pieces.map(|piece| piece.trim_start_matches(|c: char| !c.is_whitespace())));

    let mut pieces = bare.split('?');
    let mut numbered = pieces.next().unwrap_or_default().to_owned();
    for (number, piece) in (1..).zip(pieces) {
        numbered.push('$');
        if !piece.starts_with(|c: char| c.is_ascii_digit()) {
            numbered += &number.to_string();
        }
        numbered += piece;
    }
    numbered
}
