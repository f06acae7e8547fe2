//! Running statements on either database.
//!
//! Statements are written in the SQL that both speak, with SQLite's `?1` placeholders and index
//! hints. Both have the functions `least`, `greatest` and `cosine`.

use super::driver::{Driver, Row};
use super::value::{Column, Params};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Connection(pub(super) Box<dyn Driver>);

impl Connection {
    pub(crate) fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.run_for_each(sql, &[params])
    }

    /// As [`run`](Self::run), and returns the number of rows changed.
    pub(crate) fn run_counting(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.0.execute(sql, &mut std::iter::once(params.values()))
    }

    /// Runs one statement many times, without a round trip for each.
    pub(crate) fn run_for_each(&self, sql: &str, rows: &[impl Params]) -> Result<()> {
        self.0.execute(sql, &mut rows.iter().map(Params::values))?;
        Ok(())
    }

    /// Runs the statements of a file, with each of these names replaced by its number.
    pub(crate) fn run_script(&self, script: &str, numbers: &[(&str, u64)]) -> Result<()> {
        let mut script = script.to_owned();
        for (name, number) in numbers {
            script = script.replace(name, &number.to_string());
        }
        self.0.execute_script(&script)
    }

    /// Stops at the first row for which `visit` gives `false`.
    pub(crate) fn each_while(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        self.0.query(sql, &params.values(), &mut visit)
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

    /// As [`all`](Self::all) for each list of parameters, without a round trip for each.
    pub(crate) fn all_for_each<T>(
        &self,
        sql: &str,
        params: &[impl Params],
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<Vec<T>>> {
        let lists = Vec::from_iter(params.iter().map(Params::values));
        let mut all = Vec::from_iter(lists.iter().map(|_| Vec::new()));
        let mut keep = |at: usize, row: &Row<'_>| read(row).map(|value| all[at].push(value));
        self.0.query_for_each(sql, &lists, &mut keep)?;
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

    /// The first two columns of every row.
    pub(crate) fn pairs<A, B>(&self, sql: &str, params: impl Params) -> Result<Vec<(A, B)>>
    where
        A: for<'a> Column<'a>,
        B: for<'a> Column<'a>,
    {
        self.all(sql, params, |row| Ok((row.get(0)?, row.get(1)?)))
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

    pub(super) fn commit(&self) -> Result<()> {
        self.0.end("COMMIT")
    }
}

pub(crate) fn missing_row() -> Error {
    Error::damaged("a row that others refer to is missing")
}
