//! Run records as files, with their charts.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctxmem_eval::record::Run;

use super::kinds::{self, Chart};

const MAX_BYTES: u64 = 256 << 20;

pub(crate) struct Record {
    /// Its file's name, less `.json`.
    pub name: String,
    pub run: Run,
    pub charts: Vec<Chart>,
}

impl Record {
    /// `budget` is for the charts that show only one.
    pub(super) fn read(path: &Path, budget: Option<usize>) -> Result<Self> {
        let read = || {
            let mut bytes = Vec::new();
            fs::File::open(path)?
                .take(MAX_BYTES + 1)
                .read_to_end(&mut bytes)?;
            ensure!(
                bytes.len() as u64 <= MAX_BYTES,
                "it is over the limit of {} MiB",
                MAX_BYTES >> 20
            );
            Self::new(name_of(path), Run::parse(&bytes)?, budget)
        };
        read().with_context(|| format!("cannot draw {}", path.display()))
    }

    pub(crate) fn new(name: String, run: Run, budget: Option<usize>) -> Result<Self> {
        let charts = kinds::draw(&run, budget)?;
        Ok(Self { name, run, charts })
    }
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The JSON files of a folder, by name. Not all need be records.
pub(super) fn candidates(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let paths: std::io::Result<Vec<PathBuf>> = fs::read_dir(folder).and_then(|entries| {
        entries
            .map(|entry| entry.map(|entry| entry.path()))
            .collect()
    });
    let mut paths = paths.with_context(|| format!("cannot list {}", folder.display()))?;
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    });
    paths.sort();
    Ok(paths)
}
