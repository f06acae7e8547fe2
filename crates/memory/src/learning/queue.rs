//! Working through the messages that wait for the model, in order and a few to a call.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use ctxmem_message::Message;
use ctxmem_store::Error::{NoSuchConversation, NoSuchMemory};
use ctxmem_store::{Conversation, Waiting};
use tokio::task::JoinHandle;

use super::batch::{self, Batch, MAX_MESSAGES, TURNS_BEFORE};
use super::checks::{self, Ruling};
use super::heard::{Heard, is_off_the_record};
use super::model::{Failure, Model};
use super::scorer;
use crate::cues::holds_secret;
use crate::{Decision, Error, LongTermMemory, Place, Verdict};

/// Messages that come within this time of one another share a call.
const GATHERING: Duration = Duration::from_millis(500);

/// Rulings, each with the index of its message, if it has one.
type Rulings = Vec<(Option<usize>, Ruling)>;

/// A sign that someone is about to have the waiting messages learned from, and wants the decisions.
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
            tokio::time::sleep(GATHERING).await;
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
        heard: Vec<Heard>,
    ) -> Result<(), Error> {
        let waiting = |heard: Heard| Waiting {
            index: heard.index,
            said: heard.said.unwrap_or(place.local(self.now())),
            is_dated: heard.said.is_some(),
            metadata: heard.metadata,
        };
        let waiting = Vec::from_iter(heard.into_iter().map(waiting));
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
            match stored.and_then(|s| Heard::of(s.index, &s.message, said, &waiting.metadata)) {
                Some(heard) => new.push(heard),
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
        mut heard: Vec<Heard>,
        first_index: usize,
        messages: &[Message],
    ) -> Result<Vec<Decision>, Error> {
        let numbered = || (first_index..=usize::MAX).zip(messages);
        let withheld = numbered().filter(|(_, message)| is_off_the_record(message));
        let withheld = HashSet::from_iter(withheld.map(|(index, _)| index));
        let (mut decisions, mut had_user) = (Vec::new(), false);
        while !heard.is_empty() {
            let new = Vec::from_iter(heard.drain(..batch::next_len(&heard)));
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

    /// The model's checked rulings in the order of the messages, or the scorer's if it gave none.
    async fn consult(&self, model: &Model, batch: &mut Batch) -> Result<Rulings, Error> {
        let ignore = |decision: Decision| (None, Ruling::Ignore(decision.into()));
        let has_secret = |heard: &&Heard| {
            let mut sentences = heard.sentences.iter();
            sentences.any(|span| holds_secret(&heard.text[span.clone()]))
        };
        let secrets = batch.new.iter().filter(has_secret);
        let mut rulings = Vec::from_iter(secrets.map(|_| ignore(scorer::secret())));
        if batch.is_small_talk() {
            return Ok(rulings);
        }
        let proposals = match model.ask(self.prompt_for(batch).await?).await {
            Ok(proposals) => proposals,
            Err(Failure::Unreachable(cause)) => return Err(Error::Unreachable(cause)),
            Err(Failure::Useless(cause)) => {
                tracing::warn!("learning by the scorer, since the model failed: {cause}");
                for heard in &batch.new {
                    for mut statement in scorer::picks(&batch.place, heard).into_iter().flatten() {
                        statement.why +=
                            &format!("; by the scorer, since the model failed: {cause}");
                        rulings.push((Some(heard.index), Ruling::Keep(statement.into())));
                    }
                }
                return Ok(rulings);
            }
        };
        let mut accepted = Vec::new();
        for proposal in proposals {
            let proposal = proposal.map_err(|_| "it is malformed");
            match proposal.and_then(|proposal| checks::check(batch, proposal, self.now())) {
                Ok(ruled) => accepted.push(ruled),
                Err(fault) => {
                    let why = format!("an item of the model's was rejected: {fault}");
                    rulings.push(ignore(Decision::ignore("", why)));
                }
            }
        }
        accepted.sort_by_key(|(position, _)| *position);
        let accepted = accepted.into_iter();
        rulings.extend(accepted.map(|((index, _), ruling)| (Some(index), ruling)));
        Ok(rulings)
    }

    /// Forgets first, and then stores the rest and takes the messages out of the queue in one
    /// write. Nothing is added from a message that is `withheld`.
    async fn carry_out(
        &self,
        batch: &Batch,
        rulings: Rulings,
        mut withheld: HashSet<usize>,
    ) -> Result<Vec<Decision>, Error> {
        let mut decisions = Vec::new();
        for (index, ruling) in &rulings {
            if let Ruling::Forget { ids, words } = ruling {
                decisions.extend(self.forget_as_ruled(ids, words.as_deref()).await?);
            }
            if matches!(ruling, Ruling::Forget { .. } | Ruling::Withhold) {
                withheld.extend(*index);
            }
        }

        let _writing = self.locks.writing.lock().await;
        let (transaction, inside) = self.transaction()?;
        if let Some(name) = &batch.place.conversation {
            let conversation = inside.user.open(name).await?;
            let indexes = batch.new.iter().map(|heard| heard.index);
            let marked = indexes.clone().filter(|index| withheld.contains(index));
            conversation.withhold(marked.collect()).await?;
            for index in indexes {
                // Another process has been quicker, or the message was edited away.
                if !conversation.dequeue(index).await? {
                    withheld.insert(index);
                }
            }
        }
        for (index, ruling) in rulings {
            match ruling {
                Ruling::Keep(_) if index.is_some_and(|index| withheld.contains(&index)) => {}
                Ruling::Keep(statement) => decisions.push(inside.keep(*statement).await?),
                Ruling::Ignore(decision) => decisions.push(*decision),
                Ruling::Withhold => decisions.push(checks::withheld()),
                Ruling::Forget { .. } => {}
            }
        }
        transaction.commit().await?;
        Ok(decisions)
    }

    async fn forget_as_ruled(
        &self,
        ids: &[crate::MemoryId],
        words: Option<&str>,
    ) -> Result<Option<Decision>, Error> {
        let mut present = Vec::new();
        for &id in ids {
            match self.memories.get(id).await {
                Err(NoSuchMemory(_)) => {}
                found => present.push(found?.id),
            }
        }
        let forgotten = match words {
            Some(words) if present.is_empty() => match self.forget_words(words).await {
                Err(Error::Input(_)) => return Ok(None),
                forgotten => forgotten?,
            },
            None if present.is_empty() => return Ok(None),
            _ => self.forget_all(&present, words, false).await?,
        };
        Ok(Some(Decision {
            verdict: Verdict::Forget,
            replaced: forgotten.memories,
            ..Decision::ignore("[forgotten]", "the user asked for it")
        }))
    }
}
