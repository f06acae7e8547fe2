//! `ctxmem expand`.

use anyhow::Result;
use clap::Args;
use ctxmem_context::Handle;
use ctxmem_message::Rendered;

use crate::flags::Input;
use crate::terminal;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  ctxmem expand chat.json m12.kqa\n  ctxmem expand chat.json m3-40 --json"
)]
pub(crate) struct Expand {
    #[command(flatten)]
    input: Input,
    /// A handle from a context or a receipt
    handle: Handle,
    /// Print the whole messages as a JSON array, images and all, instead of their text
    #[arg(long)]
    json: bool,
}

impl Expand {
    pub(crate) fn run(&self) -> Result<()> {
        let transcript = self.input.read()?;
        if self.json {
            let originals = self.handle.expand(transcript.messages())?;
            return Ok(terminal::print(
                Rendered::array(originals, transcript.dialect()).to_pretty(),
            )?);
        }
        let text = self.handle.expand_to_text(transcript.messages())?;
        Ok(terminal::print_original(&text)?)
    }
}
