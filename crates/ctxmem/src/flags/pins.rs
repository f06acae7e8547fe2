//! What stays in every context of a transcript.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ctxmem_context::Settings;
use ctxmem_message::{Message, Transcript};

use crate::files;

#[derive(Args)]
#[command(next_help_heading = "Keeping")]
pub(crate) struct PinFlags {
    /// A file with the working state, which every context starts with
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// Messages that always stay, counted from 1, such as 3,17
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    pin: Vec<usize>,
}

impl PinFlags {
    /// `settings` with the state and the transcript's tools.
    pub(crate) fn settings(&self, settings: Settings, transcript: &Transcript) -> Result<Settings> {
        let state = self.state.as_deref().map(files::text).transpose()?;
        let settings = settings.with_tools(transcript.tools().to_vec());
        Ok(settings.with_state(&state.unwrap_or_default()))
    }

    /// The transcript's messages, with the pins set.
    pub(crate) fn messages(&self, transcript: &Transcript) -> Result<Vec<Message>> {
        let mut messages = transcript.messages().to_vec();
        let len = messages.len();
        for &number in &self.pin {
            let message = number
                .checked_sub(1)
                .and_then(|index| messages.get_mut(index));
            let message = message.with_context(|| {
                format!("cannot pin message {number}: they run from 1 to {len}")
            })?;
            *message = message.clone().with_pinned(true);
        }
        Ok(messages)
    }
}
