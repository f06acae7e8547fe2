//! Writes the tiny models that `tests/reference/make.py` runs through the reference.

use std::path::PathBuf;

use ctxmem_embed::testing::{write_tiny_embedder, write_tiny_reranker};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give a folder")?);
    write_tiny_embedder(folder.join("embedder"), 1)?;
    write_tiny_reranker(folder.join("reranker"), 1)?;
    Ok(())
}
