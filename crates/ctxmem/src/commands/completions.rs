//! `ctxmem completions`.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{Cli, terminal};

const EXAMPLES: &str = "Examples:
  source <(ctxmem completions bash)      # in ~/.bashrc
  source <(ctxmem completions zsh)       # in ~/.zshrc, after compinit
  ctxmem completions fish > ~/.config/fish/completions/ctxmem.fish
  ctxmem completions powershell | Out-String | Invoke-Expression";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Completions {
    /// The shell to write the script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(&self) -> Result<()> {
        // The generator panics if it cannot write, as it could not to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ctxmem", &mut script);
        Ok(terminal::print(
            String::from_utf8_lossy(&script).trim_end(),
        )?)
    }
}
