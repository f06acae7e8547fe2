//! Trains the sentence scorer on `data/sentences`, rewrites its weights, and prints
//! cross-validated figures. The same sentences always give the same weights.

mod augment;
mod data;
mod fit;
mod random;
mod report;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use ctxmem_extract::scorer::training::Model;

const FOLDS: usize = 5;

/// Neighbouring lines are often alike, so they are held out together.
const BLOCK: usize = 15;

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let examples = data::read(&root.join("../../data/sentences"))?;

    let mut held_out = Vec::new();
    for fold in 0..FOLDS {
        let (test, train): (Vec<_>, Vec<_>) = examples
            .iter()
            .partition(|e| e.line / BLOCK % FOLDS == fold);
        let weights = fit::fit(&train);
        held_out.extend(
            test.iter()
                .map(|&e| (e, Model(&weights).score(&e.features))),
        );
    }
    report::print(&held_out);

    let path = root.join("src/scorer/weights.bin");
    fs::write(&path, fit::fit(&examples.iter().collect::<Vec<_>>()))
        .with_context(|| format!("cannot write {}", path.display()))
}
