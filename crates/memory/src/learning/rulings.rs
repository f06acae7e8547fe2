//! Asking the model about a batch, and carrying out what it decides.

use std::collections::HashSet;

use super::batch::Batch;
use super::checks::{self, Ruling};
use super::model::{Failure, Model};
use super::scorer;
use super::utterance::Utterance;
use crate::cues::holds_secret;
use crate::phrases::MARK;
use crate::{Decision, Error, LongTermMemory, MemoryId, Verdict};

/// Rulings, each with the index of its message, if it has one.
type Rulings = Vec<(Option<usize>, Ruling)>;

impl LongTermMemory {
    /// The model's checked rulings in the order of the messages, or the scorer's if it gave none.
    pub(super) async fn consult(&self, model: &Model, batch: &mut Batch) -> Result<Rulings, Error> {
        let ignore = |decision: Decision| (None, Ruling::Ignore(decision.into()));
        let has_secret = |utterance: &&Utterance| {
            let mut sentences = utterance.sentences.iter();
            sentences.any(|span| holds_secret(&utterance.text[span.clone()]))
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
                for utterance in &batch.new {
                    for mut statement in
                        scorer::picks(&batch.place, utterance).into_iter().flatten()
                    {
                        statement.why +=
                            &format!("; by the scorer, since the model failed: {cause}");
                        rulings.push((Some(utterance.index), Ruling::Fallback(statement.into())));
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
    pub(super) async fn carry_out(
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

        let (write, inside) = self.begin().await?;
        if let Some(name) = &batch.place.conversation {
            let conversation = inside.user.open(name).await?;
            let indexes = batch.new.iter().map(|utterance| utterance.index);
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
                Ruling::Keep(_) | Ruling::Fallback(_)
                    if index.is_some_and(|index| withheld.contains(&index)) => {}
                Ruling::Keep(statement) => decisions.push(inside.keep(*statement).await?),
                Ruling::Fallback(statement) => decisions.push(Decision {
                    fell_back: true,
                    ..inside.keep(*statement).await?
                }),
                Ruling::Ignore(decision) => decisions.push(*decision),
                Ruling::Withhold => decisions.push(checks::withheld()),
                Ruling::Forget { .. } => {}
            }
        }
        write.commit().await?;
        Ok(decisions)
    }

    async fn forget_as_ruled(
        &self,
        ids: &[MemoryId],
        words: Option<&str>,
    ) -> Result<Option<Decision>, Error> {
        let mut present = Vec::new();
        for &id in ids {
            present.extend(self.find(id).await?.map(|memory| memory.id));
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
            replaced: forgotten.changed.memories,
            ..Decision::ignore(MARK, "the user asked for it")
        }))
    }
}
