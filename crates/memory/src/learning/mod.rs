//! Learning from a user's messages: at once by the scorer, or in turn by a model.

mod batch;
mod checks;
mod lists;
mod model;
mod queue;
mod rulings;
mod scorer;
mod utterance;

use ctxmem_message::{LocalTime, Message};
use ctxmem_store::Conversation;
use ctxmem_store::Error::NoSuchConversation;
use serde::Serialize;

pub(crate) use self::checks::MODEL_SAYS;
pub(crate) use self::model::Model;
pub use self::queue::Claim;
pub(crate) use self::scorer::kind_of;
pub use self::utterance::AGENTS_FILE;
use self::utterance::Utterance;
pub(crate) use self::utterance::{is_off_the_record, request_to_forget};
use crate::{Decision, Error, LongTermMemory, Place};

/// Messages read from the store at a time.
const PAGE: usize = 256;

/// What came of adding messages to a conversation.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// The conversation's name.
    pub conversation: String,
    /// How many messages it has now.
    pub messages: usize,
    /// What was learned at once. What a model is to decide comes later.
    pub learned: Vec<Decision>,
}

impl LongTermMemory {
    /// Stores `messages` at the end of the place's conversation, which is started if need be, and
    /// [observes](Self::observe) them. All are stored or none. With `learns` false, they are never
    /// learned from, nor recalled in another conversation.
    pub async fn add_messages(
        &self,
        place: &Place,
        messages: Vec<Message>,
        learns: bool,
    ) -> Result<Added, Error> {
        self.append(place, messages, Some(learns)).await
    }

    /// The same with no learning now. The messages are still recalled.
    pub async fn store_messages(
        &self,
        place: &Place,
        messages: Vec<Message>,
    ) -> Result<Added, Error> {
        self.append(place, messages, None).await
    }

    async fn append(
        &self,
        place: &Place,
        messages: Vec<Message>,
        learns: Option<bool>,
    ) -> Result<Added, Error> {
        let now = place.local(self.now());
        let dated = |message: Message| match message.timestamp() {
            Some(_) => message,
            None => message.with_local_time(now),
        };
        let messages = Vec::from_iter(messages.into_iter().map(dated));
        let (write, inside) = self.begin().await?;
        let conversation = match &place.conversation {
            Some(name) => inside.user.open_or_create(name).await?,
            None => inside.user.create(None).await?,
        };
        if conversation.is_private().await? {
            return Err(Error::input(
                "this conversation is of a proxy client that named no user, and cannot be continued",
            ));
        }
        if let Some(project) = &place.project {
            conversation.set_project(Some(project)).await?;
        }
        let end = conversation.append(None, &messages).await?;
        let (first, info) = (end - messages.len(), conversation.info().await?);
        let mut place = place.clone().conversation(&info.name);
        place.project = info.project;
        place.is_tool_work |= messages.iter().any(|each| !each.tool_calls().is_empty());
        let mut learned = Vec::new();
        match learns {
            Some(true) => learned = inside.observe(&place, first, &messages).await?,
            Some(false) => conversation.withhold((first..end).collect()).await?,
            None => {}
        }
        write.commit().await?;
        Ok(Added {
            conversation: info.name,
            messages: end,
            learned,
        })
    }

    /// Learns from messages just stored in the place's conversation, the first at `first_index`,
    /// or from a transcript that is not stored if the place has no conversation.
    ///
    /// Only the user's own words count. Something that was forgotten is learned again only from a
    /// message with a later timestamp. Nothing is stored from a message that has been deleted or
    /// edited away in the meantime. Stored messages that a model cannot be asked about wait for it.
    pub async fn learn(
        &self,
        place: &Place,
        first_index: usize,
        messages: &[Message],
    ) -> Result<Vec<Decision>, Error> {
        let mut decisions = self.observe(place, first_index, messages).await?;
        decisions.extend(self.learn_waiting().await?);
        Ok(decisions)
    }

    /// As [`learn`](Self::learn), but a model is not asked about stored messages yet: they are left
    /// for [`learn_waiting`](Self::learn_waiting).
    pub async fn observe(
        &self,
        place: &Place,
        first_index: usize,
        messages: &[Message],
    ) -> Result<Vec<Decision>, Error> {
        self.observe_after(place, first_index, messages, &mut None)
            .await
    }

    /// Learns from the whole of a stored conversation. A second run adds nothing, and an older
    /// statement never supersedes a newer one.
    pub async fn learn_conversation(
        &self,
        conversation: &Conversation,
    ) -> Result<Vec<Decision>, Error> {
        let info = conversation.info().await?;
        let mut place = Place::of_conversation(&info);
        let (mut decisions, mut time) = (Vec::new(), None);
        for start in (0..info.messages).step_by(PAGE) {
            let page = conversation.messages(start..start + PAGE).await?;
            place.is_tool_work |= page.iter().any(|each| !each.tool_calls().is_empty());
            decisions.extend(self.observe_after(&place, start, &page, &mut time).await?);
        }
        decisions.extend(self.learn_waiting().await?);
        self.options.search.prepare(conversation).await?;
        Ok(decisions)
    }

    /// `time` is the last timestamp before the messages, and is moved on by each.
    async fn observe_after(
        &self,
        place: &Place,
        first_index: usize,
        messages: &[Message],
        time: &mut Option<LocalTime>,
    ) -> Result<Vec<Decision>, Error> {
        let mut utterances = Vec::new();
        for (offset, message) in messages.iter().enumerate() {
            *time = message.local_time().or(*time);
            let index = first_index.saturating_add(offset);
            utterances.extend(Utterance::of(index, message, *time, &place.metadata));
        }
        if utterances.is_empty() {
            return Ok(Vec::new());
        }
        let stored = match &place.conversation {
            Some(name) => match self.user.open(name).await {
                Err(NoSuchConversation(_)) => return Ok(Vec::new()),
                opened => Some(opened?),
            },
            None => None,
        };
        let mut decisions = self
            .hold_back(place, stored.as_ref(), &mut utterances)
            .await?;
        match (&self.options.model, stored) {
            (None, _) => decisions.extend(self.learn_by_scorer(place, &utterances).await?),
            (Some(_), Some(conversation)) => self.enqueue(place, &conversation, utterances).await?,
            (Some(model), None) => {
                let unstored = self.learn_unstored(model, place, utterances, first_index, messages);
                decisions.extend(unstored.await?);
            }
        }
        Ok(decisions)
    }

    /// Takes out the messages that nothing is to be learned from. A model still gets a request to
    /// forget, to carry it out.
    async fn hold_back(
        &self,
        place: &Place,
        stored: Option<&Conversation>,
        utterances: &mut Vec<Utterance>,
    ) -> Result<Vec<Decision>, Error> {
        if let Some(conversation) = stored {
            let unlearned = conversation.unlearned().await?;
            utterances.retain(|message| !unlearned.contains(&message.index));
        }
        let (mut decisions, mut withheld) = (Vec::new(), Vec::new());
        for message in std::mem::take(utterances) {
            if let Some(request) = request_to_forget(&message.text) {
                withheld.push(message.index);
                if self.uses_model() {
                    utterances.push(message);
                    continue;
                }
                decisions.push(Decision {
                    may_forget: self.may_forget(place, &message.text).await?,
                    ..Decision::ignore(request, "it asks to forget, and nothing is forgotten yet")
                });
            } else if message.asks_to_withhold() {
                withheld.push(message.index);
                decisions.push(checks::withheld());
            } else {
                utterances.push(message);
            }
        }
        if let Some(conversation) = stored.filter(|_| !withheld.is_empty()) {
            conversation.withhold(withheld).await?;
        }
        Ok(decisions)
    }

    async fn learn_by_scorer(
        &self,
        place: &Place,
        utterances: &[Utterance],
    ) -> Result<Vec<Decision>, Error> {
        let mut decisions = Vec::new();
        let picks = utterances
            .iter()
            .map(|message| scorer::picks(place, message));
        for picks in Vec::from_iter(picks.filter(|picks| !picks.is_empty())) {
            let (write, inside) = self.begin().await?;
            for pick in picks {
                decisions.push(match pick {
                    Ok(statement) => inside.keep(statement).await?,
                    Err(refusal) => refusal,
                });
            }
            write.commit().await?;
        }
        Ok(decisions)
    }
}
