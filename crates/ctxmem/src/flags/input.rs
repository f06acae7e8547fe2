//! Which transcript to read.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ctxmem_message::{Format, MAX_INPUT_BYTES, ReadOptions, Transcript};

use crate::{files, terminal};

#[derive(Args)]
pub(crate) struct Input {
    /// A transcript, or - for standard input
    pub file: PathBuf,
    /// Which chat of a ChatGPT export: its number, id or title
    #[arg(long, help_heading = "Input")]
    chat: Option<String>,
    /// The transcript's format, if it should not be told from the content
    #[arg(long, help_heading = "Input")]
    format: Option<Format>,
}

impl Input {
    pub(crate) fn read(&self) -> Result<Transcript> {
        let mut options = ReadOptions::default();
        options = self.chat.iter().fold(options, ReadOptions::chat);
        options = self.format.into_iter().fold(options, ReadOptions::format);
        let bytes = files::bytes(&self.file, MAX_INPUT_BYTES)?;
        let transcript =
            Transcript::parse_with(&bytes, &options).with_context(|| files::name(&self.file))?;
        transcript
            .notes()
            .iter()
            .for_each(|note| terminal::report(format_args!("note: {note}")));
        Ok(transcript)
    }
}
