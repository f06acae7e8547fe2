//! Reading all of a user's conversations, a page at a time.

use ctxmem_message::Message;
use ctxmem_store::{Conversation, ConversationInfo, Error, Result, User};

const PAGE: usize = 256;

pub(super) struct History<'a> {
    user: &'a User,
    /// The conversations still to read, the next one last.
    left: Vec<ConversationInfo>,
    start: usize,
}

/// An empty conversation has one page too.
pub(super) struct Page {
    pub conversation: Conversation,
    pub info: ConversationInfo,
    /// The index of the first message.
    pub start: usize,
    pub messages: Vec<Message>,
}

impl<'a> History<'a> {
    /// The most recently active conversation comes first.
    pub(super) async fn of(user: &'a User) -> Result<Self> {
        let mut left = user.conversations(0, usize::MAX).await?;
        left.reverse();
        Ok(Self {
            user,
            left,
            start: 0,
        })
    }

    pub(super) async fn next(&mut self) -> Result<Option<Page>> {
        while let Some(info) = self.left.pop() {
            let start = std::mem::take(&mut self.start);
            let page = match self.page(info, start).await {
                // It was deleted in the meantime.
                Err(Error::NoSuchConversation(_)) => continue,
                page => page?,
            };
            if page.messages.len() == PAGE {
                self.left.push(page.info.clone());
                self.start = start + PAGE;
            }
            return Ok(Some(page));
        }
        Ok(None)
    }

    async fn page(&self, info: ConversationInfo, start: usize) -> Result<Page> {
        let conversation = self.user.open(&info.name).await?;
        let messages = conversation.messages(start..start + PAGE).await?;
        Ok(Page {
            conversation,
            info,
            start,
            messages,
        })
    }
}
