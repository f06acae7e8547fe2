//! What a database has to provide, for one connection.

use std::fmt::Debug;
use std::time::Duration;

use super::value::{Column, Value};
use crate::Result;

/// Takes the rows of a query for as long as it returns `true`.
pub(crate) type Visitor<'a> = dyn FnMut(&Row<'_>) -> Result<bool> + 'a;

pub(crate) trait Driver: Debug + Send {
    /// Runs one statement for each list of values, and returns the number of rows changed.
    fn execute(&self, sql: &str, rows: &mut dyn Iterator<Item = Vec<Value<'_>>>) -> Result<usize>;

    fn execute_script(&self, script: &str) -> Result<()>;

    fn query(&self, sql: &str, values: &[Value<'_>], visit: &mut Visitor<'_>) -> Result<()>;

    /// Runs one query for each list of values. `visit` gets the list's place, and a row.
    fn query_for_each(
        &self,
        sql: &str,
        lists: &[Vec<Value<'_>>],
        visit: &mut dyn FnMut(usize, &Row<'_>) -> Result<()>,
    ) -> Result<()> {
        for (at, values) in lists.iter().enumerate() {
            self.query(sql, values, &mut |row| visit(at, row).map(|()| true))?;
        }
        Ok(())
    }

    fn begin_reading(&self) -> Result<()>;

    /// Locks `user`'s data, or everyone's, and waits up to `timeout` for other writers.
    fn begin_writing(&self, user: Option<&str>, timeout: Duration) -> Result<()>;

    /// Runs `COMMIT` or `ROLLBACK`, if a transaction is open.
    fn end(&self, statement: &str) -> Result<()>;

    /// Tries once to remove deleted bytes from the files, and says whether that worked.
    fn erase_deleted(&self) -> Result<bool> {
        Ok(false)
    }
}

/// A driver's own type of row.
pub(crate) trait Columns {
    fn value(&self, column: usize) -> Result<Value<'_>>;
}

pub(crate) struct Row<'a>(pub(super) &'a dyn Columns);

impl<'a> Row<'a> {
    pub(crate) fn get<T: Column<'a>>(&self, column: usize) -> Result<T> {
        T::read(self.0.value(column)?)
    }
}

/// Builds a struct from a row whose columns are in the order of the listed fields.
macro_rules! from_row {
    ($row:ident => $($name:ident)::+ { $($field:ident),+ $(,)? }) => {{
        let mut columns = 0..;
        $($name)::+ { $($field: $row.get(columns.next().unwrap_or_default())?),+ }
    }};
}
pub(crate) use from_row;
