//! Recording a history that a client sends with every request.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Message;

use crate::database::off_thread;
use crate::tables::incoming::{self, Outcome};
use crate::tables::tombstones;
use crate::{Conversation, ConversationInfo, IncomingHistory, Result, Tombstones, User, names};

/// Where an [`IncomingHistory`] is stored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// The conversation that ends with this history.
    pub conversation: Conversation,
    /// What it is like now.
    pub info: ConversationInfo,
    /// How many of the messages had been seen before, in this form or another.
    pub known: usize,
    /// The index in the conversation of the first message after those.
    pub first_new: usize,
    /// The stored messages that have slid out of the client's window.
    pub slid: Range<usize>,
    /// Whether the conversation is exactly the opening instructions, [`slid`](Self::slid), and the
    /// rest of the history.
    pub is_aligned: bool,
    hidden: BTreeMap<usize, Message>,
}

impl Recorded {
    /// Puts the stored form in place of each of the `sent` messages in which a passage is
    /// forgotten, and says whether there was any. The opening instructions stay the sender's.
    pub fn hide_in(&self, sent: &mut [Message]) -> bool {
        let mut has_any = false;
        for (index, stored) in &self.hidden {
            if let Some(own) = sent
                .get_mut(*index)
                .filter(|own| !own.role().is_instruction())
            {
                (*own, has_any) = (stored.clone(), true);
            }
        }
        has_any
    }
}

impl User {
    /// Recognises a history, and stores only what is new in it. Recording it twice stores it once.
    ///
    /// What has slid out of the client's window stays. A message that the client has rewritten is
    /// replaced, as the opening instructions are. Messages that it has edited away are
    /// [set aside](Conversation::earlier_forms), and what was learned only from them is dropped.
    pub async fn record(&self, history: IncomingHistory) -> Result<Recorded> {
        names::checked_if_given("the conversation's name", history.name.as_deref())?;
        let history = Arc::new(history);
        loop {
            let sent = history.clone();
            let look = move |db: &_, owner| {
                let tombstones = match sent.hide {
                    Some(_) => tombstones::all(db, owner)?,
                    None => Tombstones::new(),
                };
                Ok((incoming::look_up(db, owner, &sent)?, tombstones))
            };
            let (mut outcome, tombstones) = self.0.read(look).await?;
            if let Outcome::Needs { wanted, stored } = outcome {
                let sent = history.clone();
                let rows = off_thread(move || sent.prepared(wanted, stored, &tombstones)).await?;
                let sent = history.clone();
                let store = move |db: &_, owner| incoming::store(db, owner, &sent, rows);
                outcome = self.0.add(store).await?;
            }
            // Nothing is stored if another writer changed the conversation in between, so try
            // again.
            if let Outcome::Stored(stored) = outcome {
                return Ok(Recorded {
                    conversation: self.conversation(stored.key),
                    info: stored.info,
                    known: stored.known,
                    first_new: stored.first_new,
                    slid: stored.slid,
                    is_aligned: stored.is_aligned,
                    hidden: stored.hidden,
                });
            }
        }
    }
}
