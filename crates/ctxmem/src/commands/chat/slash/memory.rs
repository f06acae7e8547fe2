//! Commands for long-term memory.

use anyhow::{Context as _, Result};
use ctxmem_engine::memory::{LongTermMemory, MemoryOptions, Order};

use super::syntax::LISTED;
use crate::commands::chat::repl::Repl;
use crate::terminal::aside;
use crate::views::memories;

const LISTED_MEMORIES: usize = 50;

impl Repl {
    pub(super) fn memory(&self) -> Result<&LongTermMemory> {
        self.session
            .memory()
            .context("this chat was started with --no-memory")
    }

    pub(super) async fn memories(&self, query: Option<&str>) -> Result<()> {
        let (memory, filter) = (self.memory()?, self.memory()?.current());
        let found = match query {
            Some(query) => {
                let scored = memory.search(query, &filter, LISTED).await?;
                scored.into_iter().map(|scored| scored.memory).collect()
            }
            None => {
                memory
                    .list(&filter, Order::Newest, 0, LISTED_MEMORIES)
                    .await?
            }
        };
        if found.len() == LISTED_MEMORIES {
            aside(format_args!(
                "the newest {LISTED_MEMORIES}; `ctxmem mem list` has them all"
            ));
        }
        self.output.list(&found, "no memories", memories::line)
    }

    pub(super) async fn forget(&mut self, rest: &str) -> Result<()> {
        let id = rest
            .replace("--purge", "")
            .trim()
            .trim_start_matches('#')
            .parse()?;
        let purge = rest.contains("--purge");
        let forgotten = self.memory()?.forget(id, purge).await?;
        self.context = None;
        self.output.show(&forgotten, |forgotten| {
            memories::forgotten(forgotten, purge, "/erase")
        })
    }

    pub(super) async fn erase(&mut self, rest: &str) -> Result<()> {
        let (handle, text) = match rest.split_once("--text") {
            Some((handle, text)) => (handle.trim(), Some(text)),
            None => (rest, None),
        };
        // A chat without long-term memory still has messages to erase.
        let plain = LongTermMemory::new(self.user.clone(), MemoryOptions::default());
        let (memory, here) = (
            self.session.memory().unwrap_or(&plain),
            self.session.conversation().name(),
        );
        let erased = match (handle, text) {
            ("", Some(text)) => memory.erase_text(text).await?,
            _ => {
                let reference: ctxmem_engine::Reference = handle.parse()?;
                reference.erase(memory, Some(here), text).await?
            }
        };
        self.context = None;
        self.output.show(&erased, |erased| {
            memories::forgotten(erased, true, "/erase")
        })
    }
}
