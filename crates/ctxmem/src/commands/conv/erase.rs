//! Erasing messages and passages.

use anyhow::{Context, Result};
use clap::Args;
use ctxmem_engine::Reference;
use ctxmem_engine::memory::{LongTermMemory, MemoryOptions};

use crate::flags::Database;
use crate::views::{Output, memories};

#[derive(Args)]
pub(super) struct Erase {
    /// The conversation, or both it and the handle as a forgetting prints them: NAME/m12.kqa
    #[arg(required_unless_present = "text")]
    name: Option<String>,
    /// The messages, such as m12.kqa or m3-5
    handle: Option<Reference>,
    /// Only this passage. With no message named, it is erased wherever it stands
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
}

impl Erase {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let memory = LongTermMemory::new(database.user().await?, MemoryOptions::default());
        let text = self.text.as_deref();
        let erased = match (&self.name, &self.handle) {
            (Some(name), Some(handle)) => handle.erase(&memory, Some(name), text).await?,
            (Some(both), None) => {
                let expected = "give a conversation and a handle, as `NAME m12` or as `NAME/m12`";
                let reference: Reference = both.parse().ok().context(expected)?;
                reference.erase(&memory, None, text).await?
            }
            (None, _) => memory.erase_text(text.unwrap_or_default()).await?,
        };
        output.show(&erased, |erased| {
            memories::forgotten(erased, true, memories::ERASE)
        })
    }
}
