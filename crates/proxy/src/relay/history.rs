//! The messages that one request is fitted from.

use ctxmem_context::Message;
use ctxmem_engine::Error;
use ctxmem_message::order;
use ctxmem_store::Recorded;

use super::budget::Sizing;
use super::rounds::Rounds;

pub(super) struct History {
    /// The request's, with any that slid out after its opening instructions.
    pub messages: Vec<Message>,
    /// The lookups that led to earlier replies.
    pub earlier_rounds: Vec<Rounds>,
    /// Those for the reply that is to come.
    pub rounds: Option<Rounds>,
    pub sizing: Sizing,
    /// How many slid out of the client's window.
    pub slid: usize,
    /// Whether a passage in the messages is forgotten.
    pub hides: bool,
    pub has_account: bool,
    /// Whether the model gets the lookup tools.
    pub offers_lookups: bool,
    /// Whether the stored conversation is the caller's own, and has just these messages.
    pub is_in_store: bool,
}

impl History {
    pub(super) fn new(
        messages: Vec<Message>,
        hides: bool,
        recorded: &Recorded,
        has_account: bool,
    ) -> Self {
        Self {
            is_in_store: has_account && recorded.is_aligned && recorded.slid.is_empty(),
            slid: 0,
            offers_lookups: false,
            earlier_rounds: Vec::new(),
            rounds: None,
            sizing: Sizing::Given,
            messages,
            hides,
            has_account,
        }
    }

    /// The same after what has slid out of the caller's window, if anything has.
    pub(super) async fn with_slid(&self, recorded: &Recorded) -> Result<Option<Self>, Error> {
        if !self.has_account || recorded.slid.is_empty() {
            return Ok(None);
        }
        let (conversation, slid) = (&recorded.conversation, recorded.slid.clone());
        let mut slid = conversation.messages(slid).await?;
        let stored = slid.len();
        // An instruction would stay in force, although the client has dropped it.
        slid.retain(|message| !message.role().is_instruction());
        let (opening, rest) = self.messages.split_at(order::opening(&self.messages));
        let messages = [opening, &slid, rest].concat();
        Ok(Some(Self {
            earlier_rounds: Rounds::load(conversation, &messages).await?,
            rounds: None,
            messages,
            is_in_store: recorded.is_aligned && slid.len() == stored,
            slid: slid.len(),
            ..*self
        }))
    }

    /// Where the client's own messages start, if any have slid out before them.
    pub(super) fn window_start(&self) -> usize {
        match self.slid {
            0 => 0,
            slid => order::opening(&self.messages) + slid,
        }
    }

    pub(super) fn slid_bytes(&self) -> usize {
        let before = &self.messages[..self.window_start()];
        before.iter().map(|message| message.text().len()).sum()
    }
}
