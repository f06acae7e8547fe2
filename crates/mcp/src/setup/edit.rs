//! One settings file, before and after a change.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ctxmem_message::decode_text;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};

use crate::error::Error;

/// A change to one settings file. All else in the file, its layout too, stays as it is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Edit {
    /// The file, which may not exist yet.
    pub path: PathBuf,
    /// What changes, one line for each entry. Nothing else of the file is quoted: it may hold keys.
    pub steps: Vec<String>,
    /// The file's new text.
    pub text: String,
}

pub(super) fn read(path: &Path) -> Result<String, Error> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(decode_text(&bytes)
            .map_err(|cause| unusable(path, cause))?
            .into()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(cause) => Err(unusable(path, cause)),
    }
}

/// A JSON file as a syntax tree, with its top-level object. A missing file is an empty object.
pub(super) fn read_json(path: &Path) -> Result<(CstRootNode, CstObject), Error> {
    let root = CstRootNode::parse(&read(path)?, &ParseOptions::default());
    let root = root.map_err(|cause| unusable(path, cause))?;
    let object = root.object_value_or_create();
    Ok((
        root,
        object.ok_or_else(|| unusable(path, "it is not a JSON object"))?,
    ))
}

pub(super) fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("cannot use {}: {cause}", path.display()))
}
