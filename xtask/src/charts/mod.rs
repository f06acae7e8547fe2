//! `cargo xtask charts`: run records as SVG charts, and as one page.

mod arms;
mod drawing;
mod kinds;
mod numbers;
mod record;
mod report;
mod series;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use self::record::Record;

pub(crate) const RECORDS: &str = "runs";
/// The name of the record that the documentation shows.
pub(crate) const PUBLISHED: &str = "sweep";

#[derive(Args, Default)]
pub(crate) struct Charts {
    /// Run records [default: runs/sweep.json, and any other in runs/ that has charts already; the
    /// report covers all in runs/]
    #[arg(value_name = "RECORD")]
    pub records: Vec<PathBuf>,
    /// The folder for RECORD-budget.svg, -cost.svg, -depth.svg and -size.svg [default: docs/charts]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The HTML report [default: target/report.html]
    #[arg(long, value_name = "FILE", conflicts_with = "check")]
    pub report: Option<PathBuf>,
    /// The budget of the depth and size charts [default: 3000, or else the middle one]
    #[arg(long, value_name = "TOKENS")]
    pub budget: Option<usize>,
    /// Write nothing, and fail if the SVG files are not what the records give
    #[arg(long)]
    pub check: bool,
}

impl Charts {
    /// Checks the committed charts, if there is a record for them.
    pub(crate) fn lint(root: &Path) -> Result<()> {
        if !published(root).exists() {
            return Ok(());
        }
        Self {
            check: true,
            ..Self::default()
        }
        .run(root)
    }

    /// Default paths start at `root`.
    pub(crate) fn run(&self, root: &Path) -> Result<()> {
        let out = self.out.clone().unwrap_or_else(|| root.join("docs/charts"));
        let (drawn, others) = if self.records.is_empty() {
            found(root, &out)?
        } else {
            (self.records.clone(), Vec::new())
        };
        let mut names = BTreeSet::new();
        if let Some(twin) = drawn
            .iter()
            .find(|path| !names.insert(record::name_of(path)))
        {
            bail!(
                "{} has the name of another record, and would replace its charts",
                twin.display()
            );
        }
        let read = |path: &PathBuf| Record::read(path, self.budget);
        let mut records = drawn.iter().map(read).collect::<Result<Vec<_>>>()?;
        if self.check {
            return check(&records, &out);
        }
        records.iter().try_for_each(|record| save(record, &out))?;
        for path in others {
            match Record::read(&path, None) {
                Ok(record) => records.push(record),
                Err(error) => say(format!("Not in the report: {error:#}")),
            }
        }
        ensure!(
            !records.is_empty(),
            "{RECORDS}/ has no run record: make one with `cargo xtask sweep`"
        );
        let page = self
            .report
            .clone()
            .unwrap_or_else(|| root.join("target/report.html"));
        write(&page, &report::page(&records)?)
    }
}

pub(crate) fn published(root: &Path) -> PathBuf {
    root.join(RECORDS).join(format!("{PUBLISHED}.json"))
}

/// The records to draw, and the files that are only for the report.
fn found(root: &Path, out: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let mut paths = record::candidates(&root.join(RECORDS))?;
    paths.sort_by_key(|path| *path != published(root));
    Ok(paths.into_iter().partition(|path| {
        let name = record::name_of(path);
        name == PUBLISHED
            || kinds::names()
                .iter()
                .any(|kind| file(out, &name, kind).exists())
    }))
}

fn file(out: &Path, record: &str, kind: &str) -> PathBuf {
    out.join(format!("{record}-{kind}.svg"))
}

fn save(record: &Record, out: &Path) -> Result<()> {
    for chart in &record.charts {
        let path = file(out, &record.name, chart.kind);
        match &chart.svg {
            Ok(svg) => write(&path, svg)?,
            Err(why) => {
                say(format!("Left out {}: {why}", path.display()));
                // An earlier run's chart would pass for this one's.
                if path.exists() {
                    fs::remove_file(&path)
                        .with_context(|| format!("cannot remove {}", path.display()))?;
                }
            }
        }
    }
    Ok(())
}

fn check(records: &[Record], out: &Path) -> Result<()> {
    ensure!(
        !records.is_empty(),
        "{RECORDS}/{PUBLISHED}.json is missing: make it with `cargo xtask sweep`"
    );
    let mut stale = Vec::new();
    for record in records {
        for chart in &record.charts {
            let path = file(out, &record.name, chart.kind);
            // Git may have changed the line ends.
            let saved = fs::read_to_string(&path).map(|svg| svg.replace("\r\n", "\n"));
            if saved.ok().as_ref() != chart.svg.as_ref().ok() {
                stale.push(path.display().to_string());
            }
        }
    }
    ensure!(
        stale.is_empty(),
        "not what the records give: {}; run `cargo xtask charts`",
        stale.join(", ")
    );
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, text))
        .with_context(|| format!("cannot write {}", path.display()))?;
    say(format!("Wrote {}", path.display()));
    Ok(())
}

/// A closed pipe is no reason to stop.
pub(crate) fn say(line: String) {
    _ = writeln!(std::io::stderr(), "{line}");
}
