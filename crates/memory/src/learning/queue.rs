//! Working through the messages that wait for the model, in order and a few to a call.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use ctxmem_message::Message;
use ctxmem_store::Error::NoSuchConversation;
use ctxmem_store::{Conversation, Waiting};
use tokio::task::JoinHandle;

use super::batch::{self, Batch, MAX_MESSAGES, TURNS_BEFORE};
use super::model::Model;
use super::utterance::{Utterance, is_off_the_record};
use crate::{Decision, Error, LongTermMemory, Place};

/// Messages that come within this time of one another share a call.
const DEBOUNCE: Duration = Duration::from_millis(500);

/// Held by whoever is about to run learning on the waiting messages, so that others leave them
/// alone.
#[derive(Debug)]
pub struct Claim(#[expect(dead_code, reason = "it is only counted")] Arc<()>);

impl LongTermMemory {
    /// Keeps [`is_claimed`](Self::is_claimed) true until it is dropped.
    pub fn claim(&self) -> Claim {
        Claim(self.locks.claims.clone())
    }

    /// Whether a turn or a background task in this process will see to the waiting messages.
    pub fn is_claimed(&self) -> bool {
        Arc::strong_count(&self.locks.claims) > 1
    }

    /// Has the model decide on the messages that wait for it. If it cannot be reached they go on
    /// waiting, and the last decision says so.
    pub async fn learn_waiting(&self) -> Result<Vec<Decision>, Error> {
        let Some(model) = &self.options.model else {
            return Ok(Vec::new());
        };
        let _learning = self.locks.learning.lock().await;
        let mut decisions = Vec::new();
        loop {
            let front = self.user.waiting(MAX_MESSAGES).await?;
            let Some((name, _)) = front.first().cloned() else {
                return Ok(decisions);
            };
            let front = front.into_iter().take_while(|(own, _)| *own == name);
            let front = Vec::from_iter(front.map(|(_, waiting)| waiting));
            match self.learn_queued(model, &name, front).await {
                Ok(decided) => decisions.extend(decided),
                // It has been deleted or renamed in the meantime.
                Err(Error::Store(NoSuchConversation(_))) => {}
                Err(Error::Unreachable(cause)) => {
                    let why = format!("messages wait for the model, which failed: {cause}");
                    decisions.push(Decision::ignore("", why));
                    return Ok(decisions);
                }
                Err(cause) => return Err(cause),
            }
        }
    }

    /// [`learn_waiting`](Self::learn_waiting) as a task of its own, after a moment in which more
    /// messages may come. Nothing is lost if the program ends first.
    pub fn learn_in_background(&self) -> Option<JoinHandle<Vec<Decision>>> {
        let memory = self.uses_model().then(|| self.clone())?;
        let claim = self.claim();
        Some(tokio::spawn(async move {
            let _claim = claim;
            tokio::time::sleep(DEBOUNCE).await;
            memory.learn_waiting().await.unwrap_or_else(|cause| {
                tracing::warn!("messages still wait to be learned from: {cause}");
                Vec::new()
            })
        }))
    }

    pub(super) async fn enqueue(
        &self,
        place: &Place,
        conversation: &Conversation,
        utterances: Vec<Utterance>,
    ) -> Result<(), Error> {
        let waiting = |utterance: Utterance| Waiting {
            index: utterance.index,
            said: utterance.said.unwrap_or(place.local(self.now())),
            is_dated: utterance.said.is_some(),
            metadata: utterance.metadata,
        };
        let waiting = Vec::from_iter(utterances.into_iter().map(waiting));
        if !waiting.is_empty() {
            conversation.enqueue(waiting).await?;
        }
        Ok(())
    }

    async fn learn_queued(
        &self,
        model: &Model,
        name: &str,
        front: Vec<Waiting>,
    ) -> Result<Vec<Decision>, Error> {
        let conversation = self.user.open(name).await?;
        let place = Place::of_conversation(&conversation.info().await?);
        let around = |each: &Waiting| each.index.saturating_sub(TURNS_BEFORE)..=each.index;
        let indexes = Vec::from_iter(front.iter().flat_map(around));
        let logged = conversation.messages_at(&indexes).await?;
        let mut new = Vec::new();
        for waiting in &front {
            let said = waiting.is_dated.then_some(waiting.said);
            let stored = logged.iter().find(|each| each.index == waiting.index);
            match stored.and_then(|s| Utterance::of(s.index, &s.message, said, &waiting.metadata)) {
                Some(utterance) => new.push(utterance),
                None => _ = conversation.dequeue(waiting.index).await?,
            }
        }
        new.truncate(batch::next_len(&new));
        let withheld = conversation.unlearned().await?;
        let before = logged.iter().map(|each| (each.index, &each.message));
        let mut batch = Batch::new(&place, new, before, &withheld);
        let rulings = self.consult(model, &mut batch).await?;
        self.carry_out(&batch, rulings, withheld).await
    }

    pub(super) async fn learn_unstored(
        &self,
        model: &Model,
        place: &Place,
        mut utterances: Vec<Utterance>,
        first_index: usize,
        messages: &[Message],
    ) -> Result<Vec<Decision>, Error> {
        let numbered = || (first_index..=usize::MAX).zip(messages);
        let withheld = numbered().filter(|(_, message)| is_off_the_record(message));
        let withheld = HashSet::from_iter(withheld.map(|(index, _)| index));
        let (mut decisions, mut had_user) = (Vec::new(), false);
        while !utterances.is_empty() {
            let new = Vec::from_iter(utterances.drain(..batch::next_len(&utterances)));
            let mut batch = Batch::new(place, new, numbered(), &withheld);
            had_user |= self.user.exists().await?;
            let rulings = self.consult(model, &mut batch).await?;
            if had_user && !self.user.exists().await? {
                break;
            }
            decisions.extend(self.carry_out(&batch, rulings, withheld.clone()).await?);
        }
        Ok(decisions)
    }
}
