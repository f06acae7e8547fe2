//! The `ctxmem` command: flags in, one call, output out.

mod allocator;
mod commands;
mod files;
mod flags;
#[cfg(feature = "mcp")]
mod program;
#[cfg(feature = "server")]
mod signals;
mod terminal;
mod views;

use std::ffi::OsString;
use std::io::{ErrorKind, IsTerminal, Write};

use clap::{ArgAction, Parser};
use tracing::Level;

use crate::commands::Command;
#[cfg(feature = "mcp")]
pub use crate::program::set_program;

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;

const EXAMPLES: &str = "Examples:
  ctxmem fit chat.json --budget 3000 > fitted.json
  ctxmem compare chat.json --budget 3000
  ctxmem chat --user ana
  ctxmem serve --budget 32k --upstream https://api.openai.com";

/// Fit any conversation into a token budget, and keep what matters.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log model calls even when standard error is not a terminal; twice for more
    #[arg(short, long, action = ArgAction::Count, global = true)]
    verbose: u8,
}

/// Runs the command and gives its exit status. The first of `arguments` is the program's name.
///
/// This is the whole work of a process: it sets up logging, and may exit by itself.
pub fn run(arguments: Vec<OsString>) -> u8 {
    allocator::limit_arenas();
    let name = arguments.get(1).cloned().unwrap_or_default();
    if let Some(feature) = commands::missing_feature(&name) {
        terminal::report(format_args!(
            "error: this command needs a build with the feature `{feature}`"
        ));
        return FAILURE;
    }
    #[cfg(all(feature = "server", feature = "mcp"))]
    let arguments = commands::wrap::set_apart(arguments);
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        // Claude Code takes a hook's exit code 2 as an order to block what it was doing.
        Err(error) if error.use_stderr() && name == "hook" => {
            _ = error.print();
            return FAILURE;
        }
        Err(error) => error.exit(),
    };
    // A wrapped client draws on the terminal, which a line of ours would spoil.
    if name != "wrap" || cli.verbose > 0 {
        start_logging(cli.verbose);
    }
    let outcome = cli.command.run();
    // Only a Rust program does this as it ends.
    _ = std::io::stdout().flush();
    match outcome {
        Ok(()) => SUCCESS,
        Err(error) if is_closed_pipe(&error) => SUCCESS,
        Err(error) => {
            terminal::report(format_args!("error: {error:#}"));
            FAILURE
        }
    }
}

/// Only ctxmem's own events are logged, since an HTTP library's could hold a key.
fn start_logging(verbose: u8) {
    use tracing_subscriber::prelude::*;
    // Someone who is watching should see why a model keeps them waiting.
    let level = match verbose {
        0 if !std::io::stderr().is_terminal() => Level::WARN,
        0 | 1 => Level::INFO,
        _ => Level::DEBUG,
    };
    let own = tracing_subscriber::filter::Targets::new().with_target("ctxmem", level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .without_time()
        .with_target(false);
    tracing_subscriber::registry().with(lines).with(own).init();
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
