//! Starting a program that builds.

use std::ffi::OsStr;
use std::process::Command;

/// `program` without the variables that `cargo run` set for xtask. Build scripts watch those, so
/// with them a build would redo much of what the user's own builds have done, and the reverse.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}
