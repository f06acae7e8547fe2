//! Which transcript to read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use ctxmem_engine::Archive;
use ctxmem_message::{Format, MAX_INPUT_BYTES, ReadOptions, Transcript, decode_text};

use crate::{files, terminal};

#[derive(Args)]
pub(crate) struct Input {
    /// A transcript, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub format_flags: FormatFlags,
}

#[derive(Args)]
pub(crate) struct FormatFlags {
    /// Which chat of a ChatGPT export: its number, id or title
    #[arg(long, help_heading = "Input")]
    chat: Option<String>,
    /// The transcript's format, if it should not be told from the content
    #[arg(long, help_heading = "Input")]
    format: Option<Format>,
}

impl Input {
    pub(crate) fn read(&self) -> Result<Transcript> {
        self.format_flags.read(&self.file)
    }
}

impl FormatFlags {
    pub(crate) fn read(&self, file: &Path) -> Result<Transcript> {
        let bytes = files::bytes(file, MAX_INPUT_BYTES)?;
        match archive(&bytes, file)? {
            Some(archive) => self.parse(archive.to_chat_json().to_string().as_bytes(), file),
            None => self.parse(&bytes, file),
        }
    }

    pub(crate) fn parse(&self, bytes: &[u8], file: &Path) -> Result<Transcript> {
        let mut options = ReadOptions::default();
        if let Some(chat) = &self.chat {
            options = options.chat(chat);
        }
        if let Some(format) = self.format {
            options = options.format(format);
        }
        let transcript =
            Transcript::parse_with(bytes, &options).with_context(|| files::name(file))?;
        for note in transcript.notes() {
            terminal::report(format_args!("note: {note}"));
        }
        Ok(transcript)
    }
}

/// The conversation archive in a file, if that is what it holds.
pub(crate) fn archive(bytes: &[u8], file: &Path) -> Result<Option<Archive>> {
    // The transcript reader has the better words for text that cannot be decoded.
    Archive::parse(&decode_text(bytes).unwrap_or_default()).with_context(|| files::name(file))
}
