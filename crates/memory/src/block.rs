//! What memory has on a message, for an app that builds its own prompt.

use ctxmem_context::{MemoryBlock, Settings};
use ctxmem_store::Error::NoSuchConversation;

use crate::{Error, LongTermMemory, Place};

impl LongTermMemory {
    /// The block's default budget, in tokens.
    pub const BLOCK_TOKENS: usize = 1_500;

    /// What [`recollect`](Self::recollect) finds, as one frame within the budget of `settings`. A
    /// place with no project has that of its conversation. The memories shown count as used.
    pub async fn block(
        &self,
        mut place: Place,
        query: &str,
        settings: &Settings,
    ) -> Result<MemoryBlock, Error> {
        if let (Some(name), None) = (&place.conversation, &place.project) {
            match self.user.open(name).await {
                Err(NoSuchConversation(_)) => {}
                opened => place.project = opened?.info().await?.project,
            }
        }
        let found = self.recollect(&place, query).await?;
        let block = found.past.block(settings);
        let used = found.memories.iter().filter(|m| m.is_used(&block.memories));
        self.mark_used(&Vec::from_iter(used.map(|m| m.memory.id)))
            .await?;
        Ok(block)
    }
}
