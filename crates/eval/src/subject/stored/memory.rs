//! Writing to long-term memory: after each message, and when the user asks for it.

use ctxmem_context::Message;
use ctxmem_engine::memory::{
    Filter, Kind, LongTermMemory, Memory, MemoryId, Note, Order, Place, Reason, Verdict,
};
use ctxmem_message::Role;
use ctxmem_store::limits::MEMORY_BYTES;

use super::Stored;
use super::options::Learning;
use crate::Error;
use crate::score::Visible;

/// The number of memories that the agent offers to a context.
const OFFERED_MEMORIES: usize = 40;

pub(super) async fn listed(memory: &LongTermMemory, filter: &Filter) -> Result<Vec<Memory>, Error> {
    Ok(memory.list(filter, Order::Oldest, 0, usize::MAX).await?)
}

pub(super) fn holds(memory: &Memory, value: &str) -> bool {
    Visible::of_text(&memory.text).has(value)
}

impl Stored {
    /// Messages of every role are handed over, so that it is ctxmem that tells whose words count.
    pub(super) async fn learn(&mut self) -> Result<(), Error> {
        let Some((index, message)) = self.unlearned.take() else {
            return Ok(());
        };
        let Some(memory) = self.memory()? else {
            return Ok(());
        };
        let place = Place::default().conversation(&self.conversation);
        // Finding which memories were used costs a fit, and only eviction needs it.
        let used = if self.options.capacity.is_some() && message.role() == Role::User {
            self.used_for(&message, &memory, &place).await?
        } else {
            Vec::new()
        };
        match self.options.learn {
            Learning::Rules | Learning::Model => {
                let decisions = memory.learn(&place, index, &[message]).await?;
                self.decisions.record(&decisions);
            }
            Learning::Everything => self.keep_whole(message.text().trim()).await?,
            Learning::Off => {}
        }
        if !used.is_empty() {
            memory.mark_used(&used).await?;
        }
        Ok(())
    }

    /// The memories that match the message and reach its context.
    async fn used_for(
        &mut self,
        message: &Message,
        memory: &LongTermMemory,
        place: &Place,
    ) -> Result<Vec<MemoryId>, Error> {
        let mut recalled = memory
            .recall(place, message.text(), OFFERED_MEMORIES)
            .await?;
        let visible = Visible::new(&self.session().await?.context().await?.messages);
        recalled.retain(|each| each.why == Reason::Matched && visible.quotes(&each.memory.text));
        Ok(recalled.iter().map(|each| each.memory.id).collect())
    }

    async fn keep_whole(&mut self, text: &str) -> Result<(), Error> {
        if !text.is_empty() {
            let text = &text[..text.floor_char_boundary(MEMORY_BYTES)];
            let memories = self.store.user(&self.user)?.memories();
            memories
                .insert(Memory::new(text, Kind::Fact, self.now), &[])
                .await?;
            self.decisions.verdicts.push(Verdict::Add);
            self.decisions.reasons.push(format!("add: {text}"));
        }
        Ok(())
    }

    pub(super) async fn remember(&self, text: &str, importance: f32) -> Result<(), Error> {
        if let Some(memory) = self.memory()? {
            memory.add(Note::new(text).importance(importance)).await?;
        }
        Ok(())
    }

    pub(super) async fn forget(&self, text: &str, value: &str) -> Result<(), Error> {
        let Some(memory) = self.memory()? else {
            return Ok(());
        };
        let mut found = listed(&memory, &memory.current().with_history()).await?;
        found.retain(|each| holds(each, value));
        if found.is_empty() {
            // Only a memory can be forgotten, so this is how a user hides what was never learned.
            found.extend(memory.add(Note::new(text)).await?.memory);
        }
        for each in found {
            match memory.forget(each.id, false).await {
                // Forgetting an earlier memory removed this one too.
                Err(ctxmem_engine::memory::Error::Store(ctxmem_store::Error::NoSuchMemory(_))) => {}
                forgotten => _ = forgotten?,
            }
        }
        Ok(())
    }
}
