//! The file that starts this command, which a client's settings have to name.

use std::path::PathBuf;
use std::sync::OnceLock;

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Names the script that starts the command, where the process itself is an interpreter.
pub fn set_program(path: PathBuf) {
    _ = PROGRAM.set(path);
}

pub(crate) fn path() -> std::io::Result<PathBuf> {
    PROGRAM
        .get()
        .cloned()
        .map_or_else(std::env::current_exe, Ok)
}
