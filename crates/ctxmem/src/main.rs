//! The `ctxmem` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ctxmem::run(std::env::args_os().collect()).into()
}
