//! The caller's own fields on memories.

use anyhow::{Context, Result};
use ctxmem_engine::memory::Metadata;

/// The fields of `--meta NAME=VALUE` flags.
pub(super) fn parse(flags: &[String]) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    for flag in flags {
        let field = flag.split_once('=');
        let (name, value) =
            field.with_context(|| format!("--meta takes NAME=VALUE, not {flag:?}"))?;
        metadata.insert(name, value)?;
    }
    Ok(metadata)
}
