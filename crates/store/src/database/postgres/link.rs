//! One connection, used from a thread that may block.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt::Write;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Row, Statement};
use xxhash_rust::xxh3::xxh3_64;

use super::tls::Tls;
use crate::database::Value;
use crate::{Error, Result};

/// How many statements are sent before the first answer is awaited.
const IN_FLIGHT: usize = 256;

#[derive(Debug)]
pub(crate) struct Link {
    client: Client,
    /// Its own, so that a statement runs on the calling thread, under any caller's runtime.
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

    pub(crate) fn query(&self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let statement = self.prepared(sql)?;
        self.wait(async {
            let rows = self.client.query_raw(&statement, values).await?;
            rows.try_collect().await
        })
    }

    pub(crate) fn run<'a>(
        &self,
        sql: &str,
        rows: impl Iterator<Item = Vec<Value<'a>>>,
    ) -> Result<usize> {
        let statement = self.prepared(sql)?;
        let sent = stream::iter(rows).map(|values| self.client.execute_raw(&statement, values));
        let add = |sum, changed| async move { Ok(sum + changed as usize) };
        self.wait(sent.buffered(IN_FLIGHT).try_fold(0, add))
    }

    pub(crate) fn run_script(&self, script: &str) -> Result<()> {
        self.wait(self.client.batch_execute(script))
    }

    pub(crate) fn begin(&self, script: &str) -> Result<()> {
        self.in_transaction.set(true);
        self.run_script(script)
    }

    /// A user's writers take turns, as SQLite's do, and each then reads what the last committed.
    /// A writer for no one user waits for all the others.
    pub(crate) fn begin_writing(&self, user: Option<&str>, timeout: Duration) -> Result<()> {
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

    pub(crate) fn end(&self, how: &str) -> Result<()> {
        match self.in_transaction.replace(false) {
            true => self.run_script(how),
            false => Ok(()),
        }
    }

    fn prepared(&self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.wait(self.client.prepare(&translated(sql)))?;
        (self.statements.borrow_mut()).insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    fn wait<T>(&self, call: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let runtime = self.runtime.as_ref();
        let runtime = runtime.ok_or_else(|| Error::Database("the connection is closed".into()))?;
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

impl Drop for Link {
    /// A runtime may not be dropped within another.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// The server's own message leaves out its detail, which may quote a user's row.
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
        let _ = match piece.starts_with(|c: char| c.is_ascii_digit()) {
            true => write!(numbered, "${piece}"),
            false => write!(numbered, "${number}{piece}"),
        };
    }
    numbered
}
